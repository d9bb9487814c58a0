/* Traces with more fields, or more kinds of event, than SQLite has room for. */
#include <sys/stat.h>

#include "tests/support/program.h"

struct shape {
    uint32_t kinds, fields, contexts;
    const char *name; /* of every kind, before its number */
};

static void append_members(struct buffer *text, const char *scope, char letter, uint32_t count)
{
    buffer_printf(text, " %s := struct {", scope);
    for (uint32_t i = 0; i < count; i++) {
        buffer_printf(text, "byte %c%u;", letter, i);
    }
    buffer_append_string(text, "};");
}

/* One event of each kind, whose fields are all 7. */
static const char *write_trace(struct shape shape)
{
    static unsigned count;
    const char *folder = scratch_path(formatted("trace-%u", ++count));
    assert_int_equal(mkdir(folder, 0700), 0);
    struct buffer text = {0};
    struct buffer stream = {0};
    buffer_append_string(&text, "/* CTF 1.8 */ trace {major = 1; minor = 8; byte_order = be;};"
                                "typealias integer {size = 8;} := byte;"
                                "stream {event.header := struct {integer {size = 16;} id;};};");
    for (uint32_t id = 0; id < shape.kinds; id++) {
        buffer_printf(&text, "event {name = \"%s%u\"; id = %u;", shape.name, id, id);
        append_members(&text, "context", 'c', shape.contexts);
        append_members(&text, "fields", 'f', shape.fields);
        buffer_append_string(&text, "};\n");
        buffer_append(&stream, (uint8_t[]){(uint8_t)(id >> 8), (uint8_t)id}, 2);
        memset(buffer_reserve(&stream, shape.contexts + shape.fields), 7,
               shape.contexts + shape.fields);
        stream.length += shape.contexts + shape.fields;
    }
    write_test_file(formatted("%s/metadata", folder), text.data, text.length);
    write_test_file(formatted("%s/stream", folder), stream.data, stream.length);
    buffer_free(&text);
    buffer_free(&stream);
    return folder;
}

static void fields_without_a_column_are_in_the_payload_and_contexts_keep_theirs(void **state)
{
    (void)state;
    struct db *db = index_trace(write_trace((struct shape){1, 2500, 90, "wide"}));
    expect_rows(db, "SELECT f1899, ctx_c89 FROM event_wide0", "7|7");
    expect_rows(db, "SELECT count(*), sum(value) FROM events, json_each(fields)", "2500|17500");
}

static void contexts_without_a_column_are_refused(void **state)
{
    (void)state;
    expect_limit(write_trace((struct shape){1, 2500, 91, "wide"}), 1, "limit of 1990 columns");
}

static void too_many_kinds_are_refused_unless_fewer_are_kept(void **state)
{
    (void)state;
    /* Table names are cut short, so these all want the same one. */
    const char *trace = write_trace((struct shape){16385, 1, 0, formatted("e%0200d", 0)});
    expect_limit(trace, 1, "limit of 16384 kinds of event");
    expect_rows(index_trace(trace, .events = "*1638?"), "SELECT count(*) FROM events", "5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_without_a_column_are_in_the_payload_and_contexts_keep_theirs),
        cmocka_unit_test(contexts_without_a_column_are_refused),
        cmocka_unit_test(too_many_kinds_are_refused_unless_fewer_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
