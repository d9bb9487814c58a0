#include "shell/each/gathering.h"

#include <stdlib.h>
#include <unistd.h>

#include "shell/each/spool.h"
#include "shell/session/runner.h"
#include "shell/terminal/message.h"

static bool prints_rows(const struct gathering *gathering)
{
    return !gathering->settings->then && !gathering->settings->save;
}

static struct script then_script(const struct gathering *gathering)
{
    return (struct script){.sql = (char *)gathering->settings->then, .source = "--then"};
}

static bool has_name(const struct column *columns, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (columns[i].name && sqlite3_stricmp(columns[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* The first of `name`, `name_2` and so on that no column has. The caller frees it. */
static char *unused_name(const struct column *columns, size_t count, const char *name)
{
    char *unused = xstrdup(name);
    for (int suffix = 2; has_name(columns, count, unused); suffix++) {
        free(unused);
        unused = xasprintf("%s_%d", name, suffix);
    }
    return unused;
}

/* The first column is ours. Names differ in more than case, as those of a table must. */
static void name_columns(struct column *columns, size_t count, const char *names)
{
    const char *name = names;
    for (size_t i = 1; i < count; i++, name += strlen(name) + 1) {
        columns[i].name = has_name(columns, i, name) ? NULL : xstrdup(name);
    }
    name = names;
    for (size_t i = 1; i < count; i++, name += strlen(name) + 1) {
        columns[i].name = columns[i].name ? columns[i].name : unused_name(columns, count, name);
    }
    bool is_taken = has_name(columns, count, "source");
    columns[0].name = unused_name(columns, count, is_taken ? "source_file" : "source");
}

/* The spool's row holds the quantities. */
static bool begin_result(struct gathering *gathering, const struct spool *spool,
                         struct error *error)
{
    size_t count = spool->row.count + 1;
    struct column *columns = xcalloc(count, sizeof *columns);
    name_columns(columns, count, buffer_string(&gathering->first_names));
    for (size_t i = 1; i < count; i++) {
        columns[i].quantity = (enum quantity)spool->row.items[i - 1].integer;
    }
    bool is_begun = true;
    if (prints_rows(gathering)) {
        output_begin(&gathering->output, columns, count);
    } else {
        struct script then = then_script(gathering);
        is_begun = results_open(&gathering->results, columns, count, error) &&
                   (!then.sql || results_check(&gathering->results, &then, error));
    }
    for (size_t i = 0; i < count; i++) {
        free((char *)columns[i].name);
    }
    free(columns);
    return is_begun;
}

/* The caller frees it. */
static char *list_names(const struct buffer *names)
{
    struct buffer list = {0};
    for (size_t at = 0; at < names->length; at += strlen(names->data + at) + 1) {
        buffer_printf(&list, "%s%s", at ? ", " : "", names->data + at);
    }
    return buffer_release(&list);
}

/* The spool's row holds the names. The first file sets those that are expected. */
static bool has_expected_names(struct gathering *gathering, const char *path,
                               const struct spool *spool)
{
    struct buffer names = {0};
    for (size_t i = 0; i < spool->row.count; i++) {
        buffer_append(&names, spool->row.items[i].bytes.data, spool->row.items[i].bytes.length + 1);
    }
    if (!gathering->first_path) {
        gathering->first_path = path;
        gathering->first_names = names;
        return true;
    }
    const struct buffer *first = &gathering->first_names;
    bool is_same = names.data && names.length == first->length &&
                   memcmp(names.data, first->data, names.length) == 0;
    if (!is_same) {
        char *found = list_names(&names);
        char *expected = list_names(first);
        print_message("%s: its columns (%.600s) are not those of %s (%.600s)", path, found,
                      gathering->first_path, expected);
        free(expected);
        free(found);
    }
    buffer_free(&names);
    return is_same;
}

static bool take_rows(struct gathering *gathering, const char *path, struct spool *spool,
                      struct error *error)
{
    struct output *output = &gathering->output;
    size_t count = spool->row.count;
    struct datum *values = xcalloc(count + 1, sizeof *values);
    struct buffer source = {0};
    append_valid_text(&source, text_of(path));
    values[0] = (struct datum){DATUM_TEXT, .bytes = {source.data, source.length}};
    bool is_well = spool_read(spool, error);
    while (is_well && spool->row.count > 0) {
        memcpy(values + 1, spool->row.items, count * sizeof *values);
        is_well = (prints_rows(gathering) ? output_row(output, values, error)
                                          : results_add(&gathering->results, values, error)) &&
                  spool_read(spool, error);
    }
    free(values);
    buffer_free(&source);
    /* The next file may be slow, and a reader that has had enough should end us before it. */
    return is_well && write_results(output->stream, &output->pending, error);
}

bool gathering_add(struct gathering *gathering, const char *path, FILE *rows, struct error *error)
{
    struct spool spool = {.file = rows};
    bool is_well = spool_read(&spool, error);
    if (is_well && has_expected_names(gathering, path, &spool)) {
        is_well = spool_read(&spool, error) &&
                  (gathering->answer_count++ > 0 || begin_result(gathering, &spool, error)) &&
                  take_rows(gathering, path, &spool, error);
    }
    spool_free(&spool);
    return is_well;
}

static bool use_results(struct gathering *gathering, struct error *error)
{
    const struct each_settings *settings = gathering->settings;
    struct script then = then_script(gathering);
    const char *save = settings->save;
    if (save && gathering->answer_count < gathering->file_count && access(save, F_OK) == 0) {
        print_message("%s was not replaced, since some answers are missing", save);
        save = NULL;
    }
    return results_finish(&gathering->results, save, settings->force, error) &&
           (!then.sql || run_script(&gathering->results.session, &then, gathering->parameters,
                                    &gathering->output, error));
}

bool gathering_end(struct gathering *gathering, bool is_complete, struct error *error)
{
    bool done = is_complete;
    if (gathering->answer_count > 0 && prints_rows(gathering)) {
        done = output_end(&gathering->output, done, error);
    } else if (gathering->answer_count > 0 && done) {
        done = use_results(gathering, error);
    }
    results_close(&gathering->results);
    buffer_free(&gathering->first_names);
    return done;
}
