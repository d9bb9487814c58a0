#include "tests/support/script.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/ctf_writer.h"
#include "tests/support/script_statement.h"
#include "tests/support/test.h"

enum {
    MAX_CONTEXTS = 16,
    MAX_FIELDS = 4096,
    MAX_LIST_ITEMS = 8192, /* in one event */
};

struct script {
    ARRAY(struct statement) statements;
    struct ctf_options options;
    struct ctf_field contexts[MAX_CONTEXTS];
    union ctf_value (*context_values)[MAX_CONTEXTS]; /* for each CPU */
    int64_t end_ts;
    struct ctf_writer *writer;
    struct text_map layouts; /* of struct ctf_event */
    struct map names;        /* by tid */
};

/* One event on its way to the writer. */
struct draft {
    struct ctf_field fields[MAX_FIELDS];
    union ctf_value values[MAX_CONTEXTS + MAX_FIELDS];
    size_t field_count;
    int64_t items[MAX_LIST_ITEMS];
    size_t item_count;
};

struct place {
    int64_t ts;
    int64_t until_ts;
    unsigned cpu;
};

static const struct ctf_field types[] = {
    {"s8", CTF_SIGNED, 1, 0},
    {"s16", CTF_SIGNED, 2, 0},
    {"s32", CTF_SIGNED, 4, 0},
    {"s64", CTF_SIGNED, 8, 0},
    {"u8", CTF_UNSIGNED, 1, 0},
    {"u16", CTF_UNSIGNED, 2, 0},
    {"u32", CTF_UNSIGNED, 4, 0},
    {"u64", CTF_UNSIGNED, 8, 0},
    {"f32", CTF_REAL, 4, 0},
    {"f64", CTF_REAL, 8, 0},
    {"string", CTF_STRING, 0, 0},
    {"comm", CTF_COMM, 0, 0},
    {"text", CTF_TEXT, 0, 0},
    {"array", CTF_ARRAY, 4, 0},
    {"array64", CTF_ARRAY, 8, 0},
    {"sequence", CTF_SEQUENCE, 4, 0},
    {"task_state", CTF_TASK_STATE, 8, 0},
    {"clone_flags", CTF_CLONE_FLAGS, 8, 0},
};

static bool word_is(const struct statement *statement, size_t index, const char *text)
{
    return strcmp(statement_word(statement, index), text) == 0;
}

static bool is_text(enum ctf_kind kind)
{
    return kind == CTF_STRING || kind == CTF_COMM || kind == CTF_TEXT;
}

static struct ctf_field typed_field(const struct statement *statement, const char *name,
                                    const char *type)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(type, types[i].name) == 0) {
            return (struct ctf_field){name, types[i].kind, types[i].bytes, 0};
        }
    }
    statement_reject(statement, "unknown type");
}

static const char *type_of(const struct word *word)
{
    int64_t number;
    if (word->type) {
        return word->type;
    }
    if (fnmatch("*comm", word->name, 0) == 0) {
        return "comm";
    }
    if (!word->is_quoted && word->value[0] == '[') {
        return "array";
    }
    return !word->is_quoted && parse_script_integer(word->value, &number) ? "s64" : "string";
}

static void add_contexts(struct script *script, const struct statement *statement)
{
    for (size_t i = 1; i < statement->words.count; i++) {
        char *type = statement->words.items[i].value;
        const char *name = strsep(&type, ":");
        const char *usual_type = strcmp(name, "procname") == 0 ? "comm" : "s32";
        if (script->options.context_count == MAX_CONTEXTS) {
            statement_reject(statement, "too many contexts");
        }
        script->contexts[script->options.context_count++] =
            typed_field(statement, name, type ? type : usual_type);
    }
}

static void apply_setting(struct script *script, const struct statement *statement)
{
    struct ctf_options *options = &script->options;
    if (word_is(statement, 0, "@tracer")) {
        char *rest;
        options->major = (int)strtol(statement_word(statement, 1), &rest, 10);
        options->minor = *rest ? (int)strtol(rest + 1, &rest, 10) : 0;
        options->patch = *rest ? (int)strtol(rest + 1, &rest, 10) : 0;
    } else if (word_is(statement, 0, "@kernel")) {
        options->kernel = statement_word(statement, 1);
    } else if (word_is(statement, 0, "@host")) {
        options->hostname = statement_word(statement, 1);
    } else if (word_is(statement, 0, "@recording")) {
        options->recording = statement_word(statement, 1);
    } else if (word_is(statement, 0, "@channel")) {
        options->channel = statement_word(statement, 1);
    } else if (word_is(statement, 0, "@channel_id")) {
        options->channel_id = (unsigned)statement_integer(statement, 1);
    } else if (word_is(statement, 0, "@cpus")) {
        options->cpus = (unsigned)statement_integer(statement, 1);
    } else if (word_is(statement, 0, "@userspace")) {
        options->tracer = "lttng-ust";
        options->domain = "ust";
    } else if (word_is(statement, 0, "@context")) {
        add_contexts(script, statement);
    } else if (word_is(statement, 0, "@metadata")) {
        options->metadata = word_is(statement, 1, "ctf2")      ? CTF_METADATA_CTF2
                            : word_is(statement, 1, "packets") ? CTF_METADATA_PACKETS
                                                               : CTF_METADATA_TEXT;
    } else if (word_is(statement, 0, "@big_endian")) {
        options->is_big_endian = true;
    } else if (word_is(statement, 0, "@compact_headers")) {
        options->has_compact_headers = true;
    } else if (word_is(statement, 0, "@counter_bits")) {
        options->discard_counter_bytes = (unsigned)statement_integer(statement, 1) / 8;
    } else if (word_is(statement, 0, "@packets_per_file")) {
        options->packets_per_file = (unsigned)statement_integer(statement, 1);
    } else if (!word_is(statement, 0, "@name")) {
        statement_reject(statement, "unknown setting");
    }
}

static struct place place_of(const struct statement *statement)
{
    struct place place;
    char *rest;
    place.ts = place.until_ts = strtoll(statement_word(statement, WORD_TIME), &rest, 10);
    if (starts_with(rest, "..")) {
        place.until_ts = strtoll(rest + 2, &rest, 10);
    }
    const char *cpu = statement_word(statement, WORD_CPU);
    int64_t number;
    if (*rest || !starts_with(cpu, "cpu") || !parse_script_integer(cpu + 3, &number)) {
        statement_reject(statement, "expected a time and a CPU");
    }
    place.cpu = (unsigned)number;
    return place;
}

/* Reads the statements, and from them all that the writer must know beforehand. */
static void survey(struct script *script, const char *text)
{
    struct ctf_options *options = &script->options;
    bool has_time = false;
    for (struct statement statement; statement_read(&text, &statement);) {
        *ARRAY_ADD(script->statements) = statement;
        if (statement.source[0] == '@') {
            apply_setting(script, &statement);
            continue;
        }
        struct place place = place_of(&statement);
        options->cpus = place.cpu < options->cpus ? options->cpus : place.cpu + 1;
        if (!has_time || place.ts < options->begin_ts) {
            options->begin_ts = place.ts;
        }
        if (!has_time || place.until_ts > script->end_ts) {
            script->end_ts = place.until_ts;
        }
        has_time = true;
    }
}

static struct ctf_list read_list(const struct statement *statement, char *text, struct draft *draft)
{
    struct ctf_list list = {draft->items + draft->item_count, 0};
    for (; *text && *text != ']' && text[1] != ']'; list.count++) {
        if (draft->item_count == MAX_LIST_ITEMS) {
            statement_reject(statement, "the lists are too long");
        }
        draft->items[draft->item_count++] = strtoll(text + 1, &text, 0);
    }
    return list;
}

static union ctf_value read_value(const struct statement *statement, size_t index,
                                  enum ctf_kind kind, struct draft *draft)
{
    char *text = statement->words.items[index].value;
    if (is_text(kind)) {
        return (union ctf_value){.text = text};
    }
    if (kind == CTF_ARRAY || kind == CTF_SEQUENCE) {
        return (union ctf_value){.list = read_list(statement, text, draft)};
    }
    if (kind == CTF_REAL) {
        return (union ctf_value){.real = strtod(text, NULL)};
    }
    return (union ctf_value){.integer = statement_integer(statement, index)};
}

static void add_field(struct script *script, const struct statement *statement, size_t index,
                      struct draft *draft)
{
    const struct word *word = &statement->words.items[index];
    if (!word->name || draft->field_count == MAX_FIELDS) {
        statement_reject(statement, word->name ? "too many fields" : "expected FIELD=VALUE");
    }
    if (starts_with(word->name, "ctx.")) {
        for (size_t i = 0; i < script->options.context_count; i++) {
            if (strcmp(word->name + strlen("ctx."), script->contexts[i].name) == 0) {
                script->context_values[place_of(statement).cpu][i] =
                    read_value(statement, index, script->contexts[i].kind, draft);
                return;
            }
        }
        statement_reject(statement, "no @context declares this");
    }
    struct ctf_field field = typed_field(statement, word->name, type_of(word));
    union ctf_value value = read_value(statement, index, field.kind, draft);
    field.count = field.kind == CTF_ARRAY ? (unsigned)value.list.count : 0;
    draft->values[script->options.context_count + draft->field_count] = value;
    draft->fields[draft->field_count++] = field;
}

static struct ctf_event *layout_of(struct script *script, const char *name,
                                   const struct draft *draft)
{
    struct buffer key = {0};
    buffer_append_string(&key, name);
    for (size_t i = 0; i < draft->field_count; i++) {
        const struct ctf_field *field = &draft->fields[i];
        buffer_printf(&key, " %s %d %u %u", field->name, field->kind, field->bytes, field->count);
    }
    struct text text = {key.data, key.length};
    struct ctf_event *event = text_map_get(&script->layouts, text);
    if (!event) {
        event = ctf_declare(script->writer, name, draft->fields, draft->field_count);
        text_map_put(&script->layouts, text, event);
    }
    buffer_free(&key);
    return event;
}

static void write_event(struct script *script, struct statement *statement, struct place place)
{
    statement_expand(statement, place.cpu, &script->names);
    struct draft *draft = xmalloc(sizeof *draft);
    draft->field_count = draft->item_count = 0;
    for (size_t i = WORD_FIELDS; i < statement->words.count; i++) {
        add_field(script, statement, i, draft);
    }
    for (size_t i = 0; i < script->options.context_count; i++) {
        draft->values[i] = script->context_values[place.cpu][i];
        if (is_text(script->contexts[i].kind) && !draft->values[i].text) {
            draft->values[i].text = "";
        } else if (script->contexts[i].kind == CTF_SEQUENCE) {
            script->context_values[place.cpu][i] =
                (union ctf_value){.list = {0}}; /* its items are the draft's */
        }
    }
    ctf_write(script->writer, place.cpu, place.ts,
              layout_of(script, statement_word(statement, WORD_EVENT), draft), draft->values);
    free(draft);
}

/* The fields go to the entry, and the return value to the exit. */
static void write_whole_call(struct script *script, struct statement *statement, struct place place)
{
    const size_t after_name = WORD_FIELDS + 1;
    bool has_ret = statement->words.count > after_name && !statement->words.items[after_name].name;
    char *text = xasprintf("%" PRId64 " cpu%u leave %s %s", place.ts, place.cpu,
                           statement_word(statement, WORD_FIELDS),
                           has_ret ? statement_word(statement, after_name) : "0");
    free(statement->words.items[WORD_EVENT].value);
    statement->words.items[WORD_EVENT].value = xstrdup("enter");
    write_event(script, statement, place);

    struct statement leave;
    statement_read(&(const char *){text}, &leave);
    write_event(script, &leave, place);
    statement_free(&leave);
    free(text);
}

static void write_loss(struct ctf_writer *writer, const struct statement *statement,
                       struct place place)
{
    uint64_t count = (uint64_t)statement_integer(statement, WORD_FIELDS);
    ctf_end_packet(writer, place.cpu, place.ts);
    if (word_is(statement, WORD_FIELDS + 1, "events")) {
        ctf_discard_events(writer, place.cpu, count);
        ctf_end_packet(writer, place.cpu, place.until_ts);
    } else if (word_is(statement, WORD_FIELDS + 1, "packets")) {
        ctf_skip_packets(writer, place.cpu, count);
        ctf_begin_packet(writer, place.cpu, place.until_ts);
    } else {
        statement_reject(statement, "expected events or packets");
    }
}

static void perform(struct script *script, struct statement *statement)
{
    if (statement->source[0] == '@') {
        if (word_is(statement, 0, "@name")) {
            map_put(&script->names, (uint64_t)statement_integer(statement, 1),
                    (char *)statement_word(statement, 2));
        }
        return;
    }
    struct place place = place_of(statement);
    if (word_is(statement, WORD_EVENT, "begin")) {
        ctf_begin_packet(script->writer, place.cpu, place.ts);
    } else if (word_is(statement, WORD_EVENT, "packet")) {
        if (statement->words.count > WORD_FIELDS) {
            ctf_discard_events(script->writer, place.cpu,
                               (uint64_t)statement_integer(statement, WORD_FIELDS));
        }
        ctf_end_packet(script->writer, place.cpu, place.ts);
    } else if (word_is(statement, WORD_EVENT, "lose")) {
        write_loss(script->writer, statement, place);
    } else if (word_is(statement, WORD_EVENT, "call")) {
        write_whole_call(script, statement, place);
    } else {
        write_event(script, statement, place);
    }
}

void write_script_to(const char *folder, const char *text)
{
    struct script script = {.options = ctf_default_options()};
    script.options.contexts = script.contexts;
    survey(&script, text);
    script.context_values = xcalloc(script.options.cpus, sizeof *script.context_values);
    script.writer = ctf_open(folder, &script.options);
    for (size_t i = 0; i < script.statements.count; i++) {
        perform(&script, &script.statements.items[i]);
    }
    struct error error;
    bool is_written = ctf_close(script.writer, script.end_ts, &error);

    for (size_t i = 0; i < script.statements.count; i++) {
        statement_free(&script.statements.items[i]);
    }
    free(script.statements.items);
    free(script.context_values);
    text_map_free(&script.layouts, NULL);
    map_free(&script.names, NULL);
    if (!is_written) {
        fail_msg("%s", error.message);
    }
}

const char *write_script(const char *text)
{
    static unsigned count;
    char name[32];
    snprintf(name, sizeof name, "script-%u", ++count);
    const char *folder = scratch_path(name);
    write_script_to(folder, text);
    return folder;
}
