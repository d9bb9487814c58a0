#include "indexer/readers/text/payload.h"

enum {
    LONG_NAME_BYTES = 64,
    MAX_STEPS = 12,
    MINOR_BITS = 20,
};

/* Literal text and then a field; the last step has only the text. */
struct step {
    struct text literal;
    char conversion;
    struct text name;
};

struct pattern {
    struct step steps[MAX_STEPS];
    size_t field_count;
};

const struct pattern *pattern_compile(const char *source, struct pool *pool)
{
    struct pattern *pattern = pool_allocate(pool, sizeof *pattern);
    struct step *step = pattern->steps;
    size_t size = strlen(source) + 1;
    source = memcpy(pool_allocate(pool, size + WORD_BYTES), source, size);
    for (const char *open; (open = strchr(source, '{')); step++) {
        const char *close = open + strcspn(open, "}");
        const char *key = open;
        while (key > source && key[-1] != ' ' && key[-1] != '[') {
            key--;
        }
        *step = (struct step){
            .literal = text_between(source, open),
            .conversion = open[1],
            .name = open[2] == ':' ? text_between(open + 3, close) : text_between(key, open - 1),
        };
        source = close + 1;
    }
    step->literal = text_of(source);
    pattern->field_count = (size_t)(step - pattern->steps);
    return pattern;
}

static bool scan_device(struct scan *scan, int64_t *device)
{
    int64_t major = 0;
    int64_t minor = 0;
    bool ok = scan_decimal(scan, &major) && scan_character(scan, ',') && scan_decimal(scan, &minor);
    *device = (int64_t)((uint64_t)major << MINOR_BITS | (uint64_t)minor);
    return ok;
}

static bool scan_arguments(struct scan *scan, int64_t *arguments)
{
    for (size_t i = 0; i < MAX_CALL_ARGUMENTS; i++) {
        if ((i > 0 && !scan_literal(scan, ", ")) || !scan_hex(scan, &arguments[i])) {
            return false;
        }
    }
    return true;
}

static bool convert(struct scan *scan, char conversion, struct payload_field *field,
                    struct payload *payload)
{
    field->kind = FIELD_INTEGER;
    switch (conversion) {
    case 'd':
        return scan_decimal(scan, &field->integer);
    case 'x':
        return scan_hex(scan, &field->integer);
    case 'm':
        return scan_device(scan, &field->integer);
    case 'h':
        field->integer = scan_literal(scan, "handled");
        return field->integer || scan_literal(scan, "unhandled");
    case 'a':
        field->kind = FIELD_JSON;
        return scan_arguments(scan, payload->arguments);
    default:
        field->kind = FIELD_TEXT;
        field->text = scan_word(scan);
        return field->text.length > 0;
    }
}

struct match {
    const struct pattern *pattern;
    struct payload *payload;
    size_t name_limit;
    bool was_limited;
};

static bool match_from(struct match *match, size_t index, struct scan scan);

/* Text may hold anything, so it ends at the first place from which all the rest matches. */
static bool match_text(struct match *match, size_t index, struct scan scan)
{
    const struct step *step = &match->pattern->steps[index];
    struct payload_field *field = &match->payload->fields[index];
    const char *last = scan.end;
    if (step->conversion == 'c' && (size_t)(scan.end - scan.at) > match->name_limit) {
        last = scan.at + match->name_limit;
        match->was_limited = true;
    }
    struct text next = step[1].literal;
    for (const char *at = next.length ? scan.at : last; at <= last; at++) {
        bool may_end = next.length == 0 || (at < scan.end && *at == next.data[0]);
        if (may_end && match_from(match, index + 1, (struct scan){at, scan.end})) {
            field->kind = FIELD_TEXT;
            field->text = text_between(scan.at, at);
            return true;
        }
    }
    return false;
}

static bool match_from(struct match *match, size_t index, struct scan scan)
{
    for (;; index++) {
        const struct step *step = &match->pattern->steps[index];
        struct payload_field *field = &match->payload->fields[index];
        if (!scan_padded(&scan, step->literal)) {
            return false;
        }
        if (!step->conversion) {
            return scan_is_done(&scan);
        }
        field->name = step->name;
        if (step->conversion == 'c' || step->conversion == 's') {
            return match_text(match, index, scan);
        }
        if (!convert(&scan, step->conversion, field, match->payload)) {
            return false;
        }
    }
}

bool payload_match(struct text text, const struct pattern *pattern, struct payload *payload)
{
    struct match match = {pattern, payload, THREAD_NAME_BYTES, false};
    payload->count = pattern->field_count;
    if (match_from(&match, 0, scan_of(text))) {
        return true;
    }
    /* An editor lengthens a name when it replaces bytes that are not UTF-8. */
    match.name_limit = LONG_NAME_BYTES;
    return match.was_limited && match_from(&match, 0, scan_of(text));
}

struct payload_field *payload_find(struct payload *payload, struct text name)
{
    for (size_t i = 0; i < payload->count; i++) {
        if (text_equals(payload->fields[i].name, name)) {
            return &payload->fields[i];
        }
    }
    return NULL;
}

bool payload_scan_key(struct scan *scan, char separator, struct text *key)
{
    *key = scan_name(scan);
    return key->length > 0 && key->length <= MAX_KEY_BYTES && !is_digit(key->data[0]) &&
           scan_character(scan, separator);
}

static void settle_kind(struct payload_field *field)
{
    struct scan scan = scan_of(field->text);
    field->kind = FIELD_TEXT;
    if (text_ends_with(field->name, "comm") || text_ends_with(field->name, "name")) {
        return;
    }
    bool is_hex = scan_literal(&scan, "0x");
    /* A pointer is padded with zeros, and may happen to have no letter. */
    bool is_pointer = !is_hex && field->text.length >= 8 && *scan.at == '0';
    if (!is_pointer && (is_hex ? scan_hex : scan_decimal)(&scan, &field->integer)) {
        scan_literal(&scan, " [ns]");
        scan_character(&scan, ',');
        field->kind = scan_is_done(&scan) ? FIELD_INTEGER : FIELD_TEXT;
    }
}

/* Whether a key begins a field. If it is there twice, the first may have been part of a name. */
static bool admit_key(struct payload *payload, struct text key)
{
    const struct payload_field *twin = payload_find(payload, key);
    if (twin && twin > payload->fields && text_ends_with(twin[-1].name, "comm")) {
        payload->count = (size_t)(twin - payload->fields);
        return true;
    }
    return !twin && payload->count < MAX_PAYLOAD_FIELDS;
}

bool payload_split_pairs(struct text text, struct payload *payload)
{
    struct scan scan = scan_of(text);
    payload->count = 0;
    while (!scan_is_done(&scan)) {
        const char *before = scan.at;
        struct text key;
        scan_run(&scan, ' ');
        if (payload_scan_key(&scan, '=', &key) && admit_key(payload, key)) {
            if (payload->count > 0) {
                struct text *value = &payload->fields[payload->count - 1].text;
                *value = text_between(value->data, before);
            }
            payload->fields[payload->count++] =
                (struct payload_field){.name = key, .text = text_between(scan.at, scan.end)};
        } else if (payload->count == 0) {
            return false;
        }
        scan_word(&scan);
    }
    for (size_t i = 0; i < payload->count; i++) {
        settle_kind(&payload->fields[i]);
    }
    return true;
}

void payload_keep_whole(struct text text, struct payload *payload)
{
    payload->fields[0] =
        (struct payload_field){.name = text_of("text"), .kind = FIELD_TEXT, .text = text};
    payload->count = text.length > 0;
}
