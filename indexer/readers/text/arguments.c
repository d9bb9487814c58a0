#include "indexer/readers/text/arguments.h"

/* openat alone prints its flags by name, its mode in octal and the rest in decimal. */
static bool scan_openat_value(struct scan *scan, struct payload_field *field)
{
    const char *start = scan->at;
    if (scan_literal(scan, "O_")) {
        do {
            scan_name(scan);
        } while (scan_character(scan, '|'));
        field->kind = FIELD_TEXT;
        field->text = text_between(start, scan->at);
        return true;
    }
    if (scan_literal(scan, "0x")) {
        return scan_hex(scan, &field->integer);
    }
    unsigned base = scan_character(scan, '0') ? 8 : 10;
    uint64_t number = 0;
    for (; !scan_is_done(scan) && is_digit(*scan->at); scan->at++) {
        number = number * base + (unsigned)(*scan->at - '0');
    }
    field->integer = (int64_t)number;
    return scan->at > start;
}

static bool is_at_end_of_argument(struct scan scan)
{
    struct text key;
    return scan_is_done(&scan) || (scan_literal(&scan, ", ") && payload_scan_key(&scan, ':', &key));
}

/* Quotes inside it are not escaped. */
static bool scan_string(struct scan *scan, struct text *string)
{
    for (const char *at = scan->at; at < scan->end; at++) {
        if (*at == '"' && is_at_end_of_argument((struct scan){at + 1, scan->end})) {
            *string = text_between(scan->at, at);
            scan->at = at + 1;
            return true;
        }
    }
    return false;
}

/* `68:69) "hi"`, each part with dots if there is more. The text has a character a byte. */
static bool scan_bytes(struct scan *scan, struct text *bytes)
{
    const char *end = memchr(scan->at, ')', scan_left(scan));
    if (!end) {
        return false;
    }
    *bytes = text_between(scan->at, end);
    scan->at = end + 1;
    if (!scan_literal(scan, " \"")) {
        return true;
    }
    size_t count =
        (bytes->length - (text_ends_with(*bytes, ", ...") ? strlen(", ...") : 0) + 1) / 3;
    scan->at += count < scan_left(scan) ? count : scan_left(scan);
    bool is_closed = scan_character(scan, '"');
    scan_literal(scan, "...");
    return is_closed;
}

static bool scan_contents(struct scan *scan, struct text key, char *name, struct payload *payload)
{
    bool is_string = scan_literal(scan, " \"");
    if (!is_string && !scan_literal(scan, " (")) {
        return true;
    }
    char *end = stpcpy(mempcpy(stpcpy(name, "__"), key.data, key.length), "_val");
    struct payload_field field = {.name = text_between(name, end), .kind = FIELD_TEXT};
    if (payload_find(payload, field.name) ||
        !(is_string ? scan_string : scan_bytes)(scan, &field.text)) {
        return false;
    }
    payload->fields[payload->count++] = field;
    return true;
}

bool split_arguments(struct text text, struct payload *payload)
{
    bool is_openat = text_starts_with(text, "dfd: ") && text_holds(text, "\", flags: O_");
    struct scan scan = scan_of(text);
    payload->count = 0;
    for (size_t i = 0; !scan_is_done(&scan); i++) {
        struct payload_field field = {.kind = FIELD_INTEGER};
        if (i == MAX_CALL_ARGUMENTS || (i > 0 && !scan_literal(&scan, ", ")) ||
            !payload_scan_key(&scan, ':', &field.name) || payload_find(payload, field.name) ||
            !scan_character(&scan, ' ') ||
            !(is_openat ? scan_openat_value(&scan, &field) : scan_hex(&scan, &field.integer))) {
            return false;
        }
        payload->fields[payload->count++] = field;
        if (!scan_contents(&scan, field.name, payload->made_names[i], payload)) {
            return false;
        }
    }
    return true;
}
