#include "shell/extract/redaction.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "shell/extract/stand_ins.h"
#include "shell/extract/vocabulary.h"

enum {
    /* Every pid is below this, and it is where the lowest programs are loaded. */
    SMALL_NUMBER_LIMIT = 0x400000,
    MAX_ERRNO = 4095,
};

struct redaction {
    struct vocabulary vocabulary;
    struct stand_ins values;
    struct stand_ins events, fields; /* apart, since they must be fit for SQL names */
    char address[sizeof "0x" + 16];
};

struct text_rule {
    const char *place; /* a pattern for table.column, or for a field */
    const char *label;
    enum word_list_name kept;
};

static const char address_label[] = "address-";
static const char path_label[] = "/path-";
static const char time_label[] = "time-";

/* The first that matches applies. */
static const struct text_rule column_rules[] = {
    {"trace.start_time", time_label, LIST_NONE},
    {"trace.hostname", "host-", LIST_NONE},
    {"trace.kernel", "kernel-", LIST_NONE},
    {"trace.source", path_label, LIST_NONE},
    {"trace.extracted_from", path_label, LIST_NONE},
    {"trace.arch", "arch-", LIST_OWN_WORDS},
    {"trace.tracer", "tracer-", LIST_OWN_WORDS},
    {"trace.format", "format-", LIST_OWN_WORDS},
    {"trace.indexer_version", "version-", LIST_OWN_WORDS},
    {"trace.kept_events", "pattern-", LIST_OWN_WORDS},
    {"capabilities.*", "text-", LIST_OWN_WORDS},
    {"data_issues.kind", "kind-", LIST_OWN_WORDS},
    {"data_issues.detail", "detail-", LIST_NONE},
    {"notes.text", "note-", LIST_NONE},
    {"event_*.name", "other_", LIST_EVENTS},
    {"syscall_*.name", "call-", LIST_CALLS},
    {"error_names.name", "error-", LIST_ERRORS},
    {"device_names.name", "disk-", LIST_NONE},
    {"thread*name", "thread-", LIST_NONE},
    {"processes.name", "thread-", LIST_NONE},
    {"processes.exe", path_label, LIST_NONE},
    {"syscall_rows.path_id", path_label, LIST_NONE},
    {"interrupt_rows.name_id", "interrupt-", LIST_INTERRUPTS},
    {"wakeup_rows.waker_interrupt_id", "interrupt-", LIST_INTERRUPTS},
    {"wakeup_rows.waker_source_id", "text-", LIST_OWN_WORDS},
    {"block_request_rows.operation_id", "text-", LIST_OWN_WORDS},
    {"module_rows.action_id", "text-", LIST_OWN_WORDS},
    {"signal_rows.name_id", "text-", LIST_OWN_WORDS},
    {"counter_rows.name_id", "counter-", LIST_OWN_WORDS},
    {"module_rows.name_id", "module-", LIST_NONE},
    {"kernel_message_rows.message_id", "message-", LIST_NONE},
    {"lock_wait_rows.address_id", address_label, LIST_NONE},
    {"lock_wait_rows.kind_id", "text-", LIST_OWN_WORDS},
    {"sample_rows.unit_id", "text-", LIST_OWN_WORDS},
    {"sample_rows.event_id", "other_", LIST_EVENTS},
    {"allocation_rows.address_id", address_label, LIST_NONE},
    {"frames.name", "function-", LIST_PLACES},
    {"frames.object", path_label, LIST_PLACES},
    {"frames.file", path_label, LIST_NONE},
    {"frames.address", address_label, LIST_NONE},
    {"*", "text-", LIST_NONE},
};

static const struct text_rule field_rules[] = {
    {"*comm", "thread-", LIST_NONE},     {"procname", "thread-", LIST_NONE},
    {"filename", path_label, LIST_NONE}, {"path*", path_label, LIST_NONE},
    {"oldname", path_label, LIST_NONE},  {"newname", path_label, LIST_NONE},
    {"msg*", "message-", LIST_NONE},     {"diskname", "disk-", LIST_NONE},
    {"hostname", "host-", LIST_NONE},    {"*", "text-", LIST_NONE},
};

struct redaction *redaction_new(void)
{
    struct redaction *redaction = xcalloc(1, sizeof *redaction);
    vocabulary_load(&redaction->vocabulary);
    return redaction;
}

void redaction_free(struct redaction *redaction)
{
    if (redaction) {
        vocabulary_free(&redaction->vocabulary);
        stand_ins_free(&redaction->values);
        stand_ins_free(&redaction->events);
        stand_ins_free(&redaction->fields);
        free(redaction);
    }
}

bool rule_keeps_words(const struct text_rule *rule)
{
    return rule->kept != LIST_NONE;
}

static const struct text_rule *rule_for(const struct text_rule *rules, const char *place)
{
    while (strcmp(rules->place, "*") != 0 && fnmatch(rules->place, place, 0) != 0) {
        rules++;
    }
    return rules;
}

static bool is_in(const struct redaction *redaction, enum word_list_name list, const char *word)
{
    return vocabulary_has(&redaction->vocabulary, list, word);
}

struct treatment treatment_of_column(const struct redaction *redaction, const char *table,
                                     const char *column)
{
    char *place = xasprintf("%s.%s", table, column);
    struct treatment treatment = {
        .text = rule_for(column_rules, place),
        .numbers = redaction && is_in(redaction, LIST_COLUMNS, column) ? NUMBERS_STAY : NUMBERS_GO,
    };
    free(place);
    return treatment;
}

/* Nothing is known of what an application's fields mean, whatever they are called. */
static bool is_kernel_field(const struct redaction *redaction, const char *event)
{
    return !event || is_in(redaction, LIST_EVENTS, event);
}

struct treatment treatment_of_field(const struct redaction *redaction, const char *event,
                                    const char *field)
{
    struct treatment treatment = {rule_for(field_rules, field), .event = event};
    if (!is_kernel_field(redaction, event)) {
        return treatment;
    }
    const char *call = event && strcmp(field, "ret") == 0 ? call_of_event(event) : NULL;
    if (is_in(redaction, LIST_QUANTITIES, field) ||
        (call && is_in(redaction, LIST_COUNTING_CALLS, call))) {
        treatment.numbers = NUMBERS_STAY;
    } else if (is_in(redaction, LIST_SMALL_NUMBERS, field)) {
        treatment.numbers = SMALL_NUMBERS_STAY;
    }
    treatment.keeps_arrays = is_in(redaction, LIST_ARRAYS, field);
    return treatment;
}

struct treatment treatment_of_payload(const char *event)
{
    return (struct treatment){rule_for(field_rules, ""), .is_json = true, .event = event};
}

const char *redact_event_name(struct redaction *redaction, const char *event)
{
    return is_in(redaction, LIST_EVENTS, event)
               ? event
               : stand_in_for_text(&redaction->events, "other_", text_of(event));
}

const char *redact_field_name(struct redaction *redaction, const char *event, const char *field)
{
    bool stays = false;
    for (enum word_list_name list = LIST_QUANTITIES; list <= LIST_FIELD_NAMES; list++) {
        stays = stays || is_in(redaction, list, field);
    }
    return stays && is_kernel_field(redaction, event)
               ? field
               : stand_in_for_text(&redaction->fields, "field_", text_of(field));
}

/* An unsigned field holds a small negative number just below 2^32. */
static bool is_small(int64_t number)
{
    return (number >= -MAX_ERRNO && number < SMALL_NUMBER_LIMIT) ||
           (number > UINT32_MAX - MAX_ERRNO && number <= UINT32_MAX);
}

static int64_t redact_number(struct redaction *redaction, enum number_rule rule, int64_t number)
{
    bool stays = rule == NUMBERS_STAY || (rule == SMALL_NUMBERS_STAY && is_small(number));
    return stays ? number : stand_in_for_number(&redaction->values, number);
}

int64_t redact_return(struct redaction *redaction, const char *call, int64_t value)
{
    bool is_count = is_in(redaction, LIST_COUNTING_CALLS, call);
    return redact_number(redaction, is_count ? NUMBERS_STAY : SMALL_NUMBERS_STAY, value);
}

static double redact_real(struct redaction *redaction, enum number_rule rule, double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return rule == NUMBERS_STAY ? number : (double)stand_in_for_number(&redaction->values, bits);
}

static bool has_form(const char *text, const char *form)
{
    for (; *text && (*form == '0' ? *text >= '0' && *text <= '9' : *text == *form); text++) {
        form++;
    }
    return !*text && !*form;
}

static const char *label_for(const struct text_rule *rule, const char *text)
{
    if (rule->label == path_label && starts_with(text, "pipe:")) {
        return "pipe-";
    }
    return rule->label == path_label && starts_with(text, "socket:") ? "socket-" : rule->label;
}

/* `text` ends in NUL, and may hold others. The result never does, and lasts until the next call. */
static const char *redact_text(struct redaction *redaction, const struct text_rule *rule,
                               struct text text)
{
    if (rule->kept == LIST_EVENTS) {
        return redact_event_name(redaction, text.data);
    }
    if (text.length == 0 || is_in(redaction, rule->kept, text.data) ||
        (rule->label == time_label && has_form(text.data, "0000-00-00T00:00:00.000000000Z"))) {
        return text.data;
    }
    if (rule->label == address_label && starts_with(text.data, "0x")) {
        /* The same stand-in as the events have for it, where it is a number. */
        int64_t address = (int64_t)strtoull(text.data, NULL, 16);
        snprintf(redaction->address, sizeof redaction->address, "0x%" PRIx64,
                 (uint64_t)stand_in_for_number(&redaction->values, address));
        return redaction->address;
    }
    return stand_in_for_text(&redaction->values, label_for(rule, text.data), text);
}

static json_object *redact_json(struct redaction *redaction, const struct treatment *treatment,
                                json_object *value);

static json_object *redact_object(struct redaction *redaction, const char *event,
                                  json_object *object)
{
    json_object *redacted = json_object_new_object();
    struct json_object_iterator end = json_object_iter_end(object);
    for (struct json_object_iterator at = json_object_iter_begin(object);
         !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
        const char *field = json_object_iter_peek_name(&at);
        const struct treatment treatment = treatment_of_field(redaction, event, field);
        const char *name = redact_field_name(redaction, event, field);
        json_object_object_add(
            redacted, name, redact_json(redaction, &treatment, json_object_iter_peek_value(&at)));
    }
    return redacted;
}

static json_object *redact_array(struct redaction *redaction, const struct treatment *treatment,
                                 json_object *array)
{
    size_t length = json_object_array_length(array);
    /* Bytes go as a whole: replaced one by one, text would only be enciphered. */
    for (size_t i = 0; i < length && !treatment->keeps_arrays; i++) {
        if (json_object_is_type(json_object_array_get_idx(array, i), json_type_int)) {
            const char *text = json_object_to_json_string_ext(array, JSON_C_TO_STRING_PLAIN);
            return json_object_new_string(
                stand_in_for_text(&redaction->values, "data-", text_of(text)));
        }
    }
    struct treatment of_items = *treatment;
    of_items.numbers = treatment->keeps_arrays ? SMALL_NUMBERS_STAY : NUMBERS_GO;
    json_object *redacted = json_object_new_array();
    for (size_t i = 0; i < length; i++) {
        json_object_array_add(
            redacted, redact_json(redaction, &of_items, json_object_array_get_idx(array, i)));
    }
    return redacted;
}

static json_object *redact_json(struct redaction *redaction, const struct treatment *treatment,
                                json_object *value)
{
    switch (json_object_get_type(value)) {
    case json_type_object:
        return redact_object(redaction, treatment->event, value);
    case json_type_array:
        return redact_array(redaction, treatment, value);
    case json_type_int:
        return json_object_new_int64(
            redact_number(redaction, treatment->numbers, json_object_get_int64(value)));
    case json_type_double:
        return json_object_new_double(
            redact_real(redaction, treatment->numbers, json_object_get_double(value)));
    case json_type_string: {
        struct text text = {json_object_get_string(value),
                            (size_t)json_object_get_string_len(value)};
        return json_object_new_string(redact_text(redaction, treatment->text, text));
    }
    default:
        return NULL;
    }
}

/* What cannot be parsed, as when it is nested too deep, goes as a whole. */
static void bind_json(struct redaction *redaction, const struct treatment *treatment,
                      struct text text, sqlite3_stmt *statement, int parameter)
{
    enum json_tokener_error failure;
    json_object *value = json_tokener_parse_verbose(text.data, &failure);
    json_object *redacted =
        failure == json_tokener_success
            ? redact_json(redaction, treatment, value)
            : json_object_new_string(stand_in_for_text(&redaction->values, "data-", text));
    sqlite3_bind_text(statement, parameter,
                      json_object_to_json_string_ext(redacted, JSON_C_TO_STRING_NOSLASHESCAPE), -1,
                      SQLITE_TRANSIENT);
    json_object_put(redacted);
    json_object_put(value);
}

void redact_and_bind(struct redaction *redaction, const struct treatment *treatment,
                     sqlite3_value *value, sqlite3_stmt *statement, int parameter)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) {
        sqlite3_bind_int64(
            statement, parameter,
            redact_number(redaction, treatment->numbers, sqlite3_value_int64(value)));
        return;
    }
    if (type == SQLITE_FLOAT) {
        sqlite3_bind_double(
            statement, parameter,
            redact_real(redaction, treatment->numbers, sqlite3_value_double(value)));
        return;
    }
    struct text text = {(const char *)sqlite3_value_text(value), 0};
    text.length = (size_t)sqlite3_value_bytes(value);
    if (!text.data) {
        sqlite3_bind_null(statement, parameter);
    } else if (treatment->is_json) {
        bind_json(redaction, treatment, text, statement, parameter);
    } else {
        sqlite3_bind_text(statement, parameter, redact_text(redaction, treatment->text, text), -1,
                          SQLITE_TRANSIENT);
    }
}
