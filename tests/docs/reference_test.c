/* The generated parts of the docs are up to date. With --write, it brings them up to date. */

#include "common/io.h"
#include "common/sql.h"
#include "shell/analysis/analysis.h"
#include "shell/session/schema_comments.h"
#include "shell/terminal/display.h"
#include "tests/support/database.h"

#define COMMAND "build/tests/reference_test --write"
#define MARKER "<!-- The rest is written by " COMMAND " -->\n"

enum {
    PAGE_WIDTH = 100,
};

static bool writes;

/* Nothing in our comments is meant as markup. */
static void append_prose(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        append_repeated(out, '\\', strchr("*|<", *text) != NULL);
        buffer_append_char(out, *text);
    }
}

static void append_paragraph(struct buffer *out, const char *text)
{
    struct buffer prose = {0};
    append_prose(&prose, text);
    append_wrapped(out, buffer_string(&prose), 0, PAGE_WIDTH);
    buffer_append_char(out, '\n');
    buffer_free(&prose);
}

static void append_relation(struct buffer *out, const char *name, const char *sql)
{
    struct schema_comments comments = schema_comments_parse(sql);
    buffer_printf(out, "\n### %s\n\n", name);
    append_paragraph(out, comments.relation);
    buffer_append_string(out, "| Column | Meaning |\n|---|---|\n");
    for (size_t i = 0; i < comments.columns.count; i++) {
        const struct column_comment *column = &comments.columns.items[i];
        if (!*column->comment || !*comments.relation) {
            fail_msg("%s or its column %s has no comment", name, column->name);
        }
        buffer_printf(out, "| `%s` | ", column->name);
        append_prose(out, column->comment);
        buffer_append_string(out, " |\n");
    }
    schema_comments_free(&comments);
}

static void append_schema(struct buffer *out)
{
    static const char *const sections[] = {"Everyday relations", "Summaries", "Checkpoints",
                                           "Storage"};
    struct error error;
    sqlite3_stmt *relations = sql_prepare(
        index_script("0 cpu0 mark;", .events = "none")->sql, &error,
        "SELECT name, sql, CASE"
        " WHEN name GLOB '*_summary' OR name IN ('latency_histogram', 'relation_counts') THEN 1"
        " WHEN name IN ('checkpoints', 'checkpoint_threads', 'checkpoint_cpus') THEN 2"
        " WHEN name GLOB '*_rows' OR name GLOB 'checkpoint_*'"
        "  OR name IN ('strings', 'event_layouts', 'resume_point')"
        "  OR (name GLOB '*_names' AND name <> 'thread_names') THEN 3"
        " ELSE 0 END AS section FROM sqlite_schema"
        " WHERE type <> 'index' AND name NOT GLOB 'sqlite_*' AND name <> 'event_fields'"
        " ORDER BY section, name");
    assert_non_null(relations);
    for (int section = -1; sqlite3_step(relations) == SQLITE_ROW;) {
        if (section != sqlite3_column_int(relations, 2)) {
            section = sqlite3_column_int(relations, 2);
            buffer_printf(out, "\n## %s\n", sections[section]);
        }
        append_relation(out, sql_text(relations, 0), sql_text(relations, 1));
    }
    sqlite3_finalize(relations);
}

static const char *needs_of(const struct analysis *analysis)
{
    const char *text = "";
    for (size_t i = 0; i < analysis->needs.count; i++) {
        const word_list *any_of = &analysis->needs.items[i];
        for (size_t j = 0; j < any_of->count; j++) {
            const char *name = any_of->items[j];
            text = formatted("%s%s%s`%s`", text,
                             j   ? " or "
                             : i ? ", and "
                                 : "",
                             strstr(name, "_rows") ? "any row in " : "", name);
        }
    }
    return text;
}

static void append_analyses(struct buffer *out)
{
    const struct analysis *analysis;
    for (size_t i = 0; (analysis = analysis_at(i)); i++) {
        buffer_printf(out, "\n### %s\n\n", analysis->name);
        append_paragraph(out, formatted("%s %s%sIt needs %s.", analysis->summary, analysis->details,
                                        *analysis->details ? " " : "", needs_of(analysis)));
        for (size_t j = 0; j < analysis->parameters.count; j++) {
            const struct analysis_parameter *parameter = &analysis->parameters.items[j];
            const char *value = parameter->default_value;
            buffer_printf(out, "- `%s%s%s`: ", parameter->name, value ? "=" : "",
                          value ? value : "");
            append_prose(out, formatted("%s\n", parameter->help));
        }
    }
}

static void check_page(const char *name, void (*append_rest)(struct buffer *out))
{
    const char *path = formatted(SOURCE_FOLDER "/%s", name);
    struct buffer page = {0};
    struct error error;
    assert_true(read_file(path, 1 << 20, &page, &error));
    const char *old = formatted("%s", buffer_string(&page));
    expect_contains(old, MARKER);
    page.length = (size_t)(strstr(old, MARKER) - old) + strlen(MARKER);
    append_rest(&page);
    bool is_stale = strcmp(buffer_string(&page), old) != 0;
    if (writes) {
        write_test_file(path, page.data, page.length);
    }
    buffer_free(&page);
    if (is_stale && !writes) {
        fail_msg("%s is stale; run " COMMAND, name);
    }
}

static void the_schema_reference_is_that_of_the_comments(void **state)
{
    (void)state;
    check_page("docs/schema.md", append_schema);
}

static void the_list_of_analyses_is_that_of_their_headers(void **state)
{
    (void)state;
    check_page("docs/analyses.md", append_analyses);
}

int main(int argc, char **argv)
{
    writes = argc > 1 && strcmp(argv[1], "--write") == 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_schema_reference_is_that_of_the_comments),
        cmocka_unit_test(the_list_of_analyses_is_that_of_their_headers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
