/* The dot commands that show what there is to query. */
#include <stdlib.h>

#include "common/sql.h"
#include "shell/analysis/analysis.h"
#include "shell/interactive/dot_commands.h"
#include "shell/interactive/helper_comments.h"
#include "shell/session/relations.h"
#include "shell/session/schema_comments.h"
#include "shell/sql/helper_calls.h"
#include "shell/terminal/suggestion.h"

enum {
    RELATION_INDENT = 21,
    HELPER_INDENT = 32,
    MOST_TYPED_TABLES = 12, /* unless a pattern asks for them */
    COLUMNS_LISTED = 3,
};

static const char *const kind_names[] = {[RELATION_EVERYDAY] = "everyday",
                                         [RELATION_TYPED_EVENTS] = "typed_events",
                                         [RELATION_STORAGE] = "storage"};

static bool is_for_person(const struct shell *shell)
{
    return shell->output.style.format == FORMAT_TABLE;
}

static void begin_listing(struct shell *shell, const char *a, const char *b, const char *c)
{
    const struct column columns[COLUMNS_LISTED] = {{.name = a}, {.name = b}, {.name = c}};
    output_begin(&shell->output, columns, COLUMNS_LISTED);
}

static bool list_row(struct shell *shell, const char *a, const char *b, const char *c,
                     struct error *error)
{
    const struct datum values[COLUMNS_LISTED] = {{DATUM_TEXT, .bytes = text_of(a)},
                                                 {DATUM_TEXT, .bytes = text_of(b ? b : "")},
                                                 {DATUM_TEXT, .bytes = text_of(c)}};
    return output_row(&shell->output, values, error);
}

/* The wildcards of both GLOB and LIKE work. With no pattern, all of this file's match. */
static bool matches(const struct relation *relation, const char *pattern)
{
    return pattern ? sqlite3_strglob(pattern, relation->full_name) == 0 ||
                         sqlite3_strlike(pattern, relation->full_name, 0) == 0
                   : !relation->is_attached || relation->kind == RELATION_EVERYDAY;
}

static bool refuse_name(const relation_list *relations, const char *name, bool with_helpers,
                        struct error *error)
{
    struct suggestion suggestion = {.typed = text_of(name)};
    for (size_t i = 0; i < relations->count; i++) {
        suggestion_consider(&suggestion, relations->items[i].full_name);
    }
    struct helper_summary helper;
    for (size_t i = 0; with_helpers && helper_summary_at(i, &helper); i++) {
        suggestion_consider(&suggestion, helper.name);
    }
    if (analysis_named(name)) {
        return error_set(error, "%s is an analysis; '.run %s --help' explains it", name, name);
    }
    error_set(error, "no relation%s matches %s", with_helpers ? " or helper" : "", name);
    suggestion_add_to(&suggestion, "", error);
    return false;
}

static bool check_pattern(const relation_list *relations, const char *pattern, struct error *error)
{
    for (size_t i = 0; i < relations->count; i++) {
        if (matches(&relations->items[i], pattern)) {
            return true;
        }
    }
    return !pattern || refuse_name(relations, pattern, false, error);
}

static void append_names(struct buffer *out, const relation_list *relations, const char *pattern,
                         enum relation_kind kind, size_t width)
{
    size_t most = kind == RELATION_TYPED_EVENTS && !pattern ? MOST_TYPED_TABLES : SIZE_MAX;
    size_t count = 0;
    struct buffer names = {0};
    for (size_t i = 0; i < relations->count; i++) {
        const struct relation *relation = &relations->items[i];
        if (relation->kind == kind && matches(relation, pattern) && count++ < most) {
            append_inert_text(&names, text_of(relation->full_name));
            buffer_append_char(&names, ' ');
        }
    }
    if (count > most) {
        buffer_printf(&names, "and %zu more, which '.tables event_*' lists", count - most);
    }
    if (count > 0) {
        buffer_printf(out, "%s%s\n  ", out->length > 0 ? "\n" : "",
                      kind == RELATION_STORAGE ? "Storage:" : "Events, with a column per field:");
        append_wrapped(out, buffer_string(&names), 2, width);
    }
    buffer_free(&names);
}

static bool show_relations(struct shell *shell, const relation_list *relations, const char *pattern,
                           struct error *error)
{
    struct buffer text = {0};
    for (size_t i = 0; i < relations->count; i++) {
        const struct relation *relation = &relations->items[i];
        if (relation->kind == RELATION_EVERYDAY && matches(relation, pattern)) {
            struct schema_comments comments = schema_comments_parse(relation->sql);
            char *second_sentence = strstr(comments.relation, ". ");
            if (second_sentence) {
                second_sentence[1] = '\0';
            }
            append_definition(&text, relation->full_name, comments.relation, RELATION_INDENT,
                              shell_width(shell));
            schema_comments_free(&comments);
        }
    }
    append_names(&text, relations, pattern, RELATION_TYPED_EVENTS, shell_width(shell));
    append_names(&text, relations, pattern, RELATION_STORAGE, shell_width(shell));
    return shell_print(shell, &text, error);
}

static bool list_relations(struct shell *shell, const relation_list *relations, const char *pattern,
                           struct error *error)
{
    bool done = true;
    begin_listing(shell, "name", "kind", "comment");
    for (enum relation_kind kind = 0; kind < RELATION_KIND_COUNT; kind++) {
        for (size_t i = 0; done && i < relations->count; i++) {
            const struct relation *relation = &relations->items[i];
            if (relation->kind == kind && matches(relation, pattern)) {
                struct schema_comments comments = schema_comments_parse(relation->sql);
                done = list_row(shell, relation->full_name, kind_names[kind], comments.relation,
                                error);
                schema_comments_free(&comments);
            }
        }
    }
    return output_end(&shell->output, done, error);
}

bool dot_tables(struct shell *shell, const char *const *arguments, struct error *error)
{
    relation_list relations;
    bool done = relations_load(shell->session.connection, &relations, error) &&
                check_pattern(&relations, arguments[0], error) &&
                (is_for_person(shell) ? show_relations : list_relations)(shell, &relations,
                                                                         arguments[0], error);
    relations_free(&relations);
    return done;
}

static void append_helper(struct buffer *out, const struct helper_summary *helper, size_t indent,
                          size_t width)
{
    char *call = xasprintf("%s(%s)", helper->name, helper->arguments);
    append_definition(out, call, helper->description, indent ? indent : strlen(call) + 2, width);
    free(call);
}

bool dot_helpers(struct shell *shell, const char *const *arguments, struct error *error)
{
    (void)arguments;
    struct helper_summary helper;
    if (is_for_person(shell)) {
        struct buffer text = {0};
        for (size_t i = 0; helper_summary_at(i, &helper); i++) {
            append_helper(&text, &helper, HELPER_INDENT, shell_width(shell));
        }
        return shell_print(shell, &text, error);
    }
    bool done = true;
    begin_listing(shell, "name", "arguments", "comment");
    for (size_t i = 0; done && helper_summary_at(i, &helper); i++) {
        done = list_row(shell, helper.name, helper.arguments, helper.description, error);
    }
    return output_end(&shell->output, done, error);
}

static bool list_columns(struct shell *shell, const char *schema, const char *name,
                         const struct schema_comments *comments, struct error *error)
{
    sqlite3 *connection = shell->session.connection;
    sqlite3_stmt *columns = relation_columns(connection, text_of(schema), text_of(name));
    /* A window puts a helper in the place of a relation. */
    struct helper_summary helper;
    bool is_helper = helper_find(text_of(name), &helper) || has_window_helper(name);
    int status = columns ? sqlite3_step(columns) : SQLITE_ERROR;
    bool done = status == SQLITE_ROW || sql_error(connection, error);
    if (done) {
        begin_listing(shell, "column", "type", "comment");
        for (; done && status == SQLITE_ROW; status = sqlite3_step(columns)) {
            const char *column = sql_text(columns, 0);
            const char *comment = schema_comment_of(comments, column);
            done =
                list_row(shell, column, sql_text(columns, 1),
                         *comment || !is_helper ? comment : helper_comment_of(name, column), error);
        }
        done = done && (status == SQLITE_DONE || sql_error(connection, error));
        done = output_end(&shell->output, done, error);
    }
    sqlite3_finalize(columns);
    return done;
}

static bool describe_relation(struct shell *shell, const struct relation *relation,
                              struct error *error)
{
    struct schema_comments comments = schema_comments_parse(relation->sql);
    bool done = true;
    if (is_for_person(shell) && *comments.relation) {
        struct buffer heading = {0};
        append_definition(&heading, relation->full_name, comments.relation,
                          strlen(relation->full_name) + 2, shell_width(shell));
        done = shell_print(shell, &heading, error);
    }
    done = done && list_columns(shell, relation->is_attached ? relation->schema : NULL,
                                relation->name, &comments, error);
    schema_comments_free(&comments);
    return done;
}

/* The relation whose columns a helper has, and so whose comments; or NULL. */
static const struct relation *relation_behind(const relation_list *relations, const char *helper)
{
    const char *suffix = strrchr(helper, '_');
    if (!suffix || strcmp(suffix, "_in") != 0) {
        return strcmp(helper, "process_tree") == 0 ? relations_find(relations, "processes") : NULL;
    }
    char *stem = xstrndup(helper, (size_t)(suffix - helper));
    const struct relation *relation = relations_find(relations, stem);
    free(stem);
    return relation;
}

static bool describe_helper(struct shell *shell, const relation_list *relations,
                            const struct helper_summary *helper, struct error *error)
{
    if (is_for_person(shell) || !helper->is_table) {
        struct buffer heading = {0};
        append_helper(&heading, helper, 0, shell_width(shell));
        if (!shell_print(shell, &heading, error)) {
            return false;
        }
    }
    if (!helper->is_table) {
        return true;
    }
    const struct relation *relation = relation_behind(relations, helper->name);
    struct schema_comments comments = schema_comments_parse(relation ? relation->sql : "");
    bool done = list_columns(shell, NULL, helper->name, &comments, error);
    schema_comments_free(&comments);
    return done;
}

static bool describe(struct shell *shell, const relation_list *relations, const char *name,
                     struct error *error)
{
    const struct relation *relation = relations_find(relations, name);
    if (relation) {
        return describe_relation(shell, relation, error);
    }
    struct helper_summary helper;
    return helper_find((struct text){name, strcspn(name, "(")}, &helper)
               ? describe_helper(shell, relations, &helper, error)
               : refuse_name(relations, name, true, error);
}

bool dot_describe(struct shell *shell, const char *const *arguments, struct error *error)
{
    relation_list relations;
    bool done = relations_load(shell->session.connection, &relations, error) &&
                describe(shell, &relations, arguments[0], error);
    relations_free(&relations);
    return done;
}

static void append_statement(struct buffer *out, const char *sql)
{
    while (*sql) {
        struct text line = {sql, strcspn(sql, "\n")};
        append_inert_text(out, line);
        sql += line.length + (sql[line.length] != '\0');
        buffer_append_string(out, *sql ? "\n" : ";\n");
    }
}

static bool append_indexes(struct buffer *out, sqlite3 *connection, const struct relation *relation,
                           struct error *error)
{
    sqlite3_stmt *indexes = sql_prepare(connection, error,
                                        "SELECT sql FROM \"%w\".sqlite_schema WHERE type = 'index'"
                                        " AND tbl_name = %Q AND sql IS NOT NULL",
                                        relation->schema, relation->name);
    while (indexes && sqlite3_step(indexes) == SQLITE_ROW) {
        append_statement(out, sql_text(indexes, 0));
    }
    return sql_finish(indexes, indexes != NULL, error);
}

bool dot_schema(struct shell *shell, const char *const *arguments, struct error *error)
{
    const char *pattern = arguments[0];
    relation_list relations;
    bool done = relations_load(shell->session.connection, &relations, error) &&
                check_pattern(&relations, pattern, error);
    struct buffer text = {0};
    for (size_t i = 0; done && i < relations.count; i++) {
        const struct relation *relation = &relations.items[i];
        if (pattern ? matches(relation, pattern) : !relation->is_attached) {
            append_repeated(&text, '\n', text.length > 0);
            append_statement(&text, relation->sql);
            done = append_indexes(&text, shell->session.connection, relation, error);
        }
    }
    done = done && shell_print(shell, &text, error);
    buffer_free(&text);
    relations_free(&relations);
    return done;
}
