/* A folder with a CSV file for each relation. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io.h"
#include "common/sql.h"
#include "common/temporary.h"
#include "shell/export/export.h"
#include "shell/session/relations.h"
#include "shell/session/runner.h"
#include "shell/terminal/message.h"

/* It lists the files, a line each. By it a later export knows what it may delete. */
#define MANIFEST ".tracelite-export"
#define MANIFEST_HEADING "Written by tracelite export:\n"

enum {
    MAX_MANIFEST_BYTES = 16 << 20,
    MAX_STEM_LENGTH = 200,
};

struct csv_folder {
    struct session *session;
    struct output_style style;
    char *path;
    struct buffer manifest;
};

static bool is_listed(struct buffer *manifest, const char *name,
                      char *(*search)(const char *, const char *))
{
    char *line = xasprintf("\n%s\n", name);
    bool is_found = search(buffer_string(manifest), line) != NULL;
    free(line);
    return is_found;
}

static bool is_ours(DIR *folder, const char *name, struct buffer *manifest)
{
    struct stat status;
    return starts_with(buffer_string(manifest), MANIFEST_HEADING) &&
           (strcmp(name, MANIFEST) == 0 || is_listed(manifest, name, strstr)) &&
           fstatat(dirfd(folder), name, &status, 0) == 0 && S_ISREG(status.st_mode);
}

/* Only an empty folder, or with --force one that holds an export and nothing else, may go. */
static bool check_replaceable(const char *path, const struct export_request *request,
                              struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder) {
        return errno == ENOENT ||
               error_set_errno(error, "cannot write the folder %s", request->output);
    }
    struct buffer manifest = {0};
    char *manifest_path = xasprintf("%s/" MANIFEST, path);
    struct error absent;
    read_file(manifest_path, MAX_MANIFEST_BYTES, &manifest, &absent);
    bool is_replaceable = true;
    bool is_empty = true;
    for (const struct dirent *entry; is_replaceable && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            is_empty = false;
            is_replaceable =
                is_ours(folder, entry->d_name, &manifest) ||
                error_set(error, "cannot replace %s: it holds %s, which no export wrote",
                          request->output, entry->d_name);
        }
    }
    free(manifest_path);
    buffer_free(&manifest);
    closedir(folder);
    return is_replaceable && (is_empty || request->force ||
                              error_set(error, "%s exists; --force replaces it", request->output));
}

/* Enters in the manifest a name that is safe, and new even where case is ignored. */
static char *take_file_name(struct buffer *manifest, const char *relation)
{
    char *stem = xstrndup(*relation ? relation : "_", MAX_STEM_LENGTH);
    for (char *at = stem; *at; at++) {
        *at = (char)(isascii(*at) && isalnum(*at) ? *at : '_');
    }
    char *name = xasprintf("%s.csv", stem);
    for (int suffix = 2; is_listed(manifest, name, strcasestr); suffix++) {
        free(name);
        name = xasprintf("%s_%d.csv", stem, suffix);
    }
    buffer_printf(manifest, "%s\n", name);
    free(stem);
    return name;
}

static FILE *create_file(const struct csv_folder *folder, const char *name, struct error *error)
{
    char *path = xasprintf("%s/%s", folder->path, name);
    FILE *file = fopen(path, "wxe");
    if (!file) {
        error_set_errno(error, "cannot create %s", name);
    }
    free(path);
    return file;
}

/* `done` is how the writing went. */
static bool close_file(FILE *file, bool done, struct error *error)
{
    done = done && (fsync(fileno(file)) == 0 || error_set_errno(error, "cannot save it"));
    return fclose(file) == 0 ? done : done && error_set_errno(error, "cannot save it");
}

static bool write_rows(sqlite3_stmt *rows, struct output *output, struct error *error)
{
    int count = sqlite3_column_count(rows);
    struct column *columns = xcalloc((size_t)count, sizeof *columns);
    struct datum *values = xcalloc((size_t)count, sizeof *values);
    for (int i = 0; i < count; i++) {
        columns[i].name = sqlite3_column_name(rows, i);
    }
    output_begin(output, columns, (size_t)count);
    bool done = true;
    while (done && sqlite3_step(rows) == SQLITE_ROW) {
        for (int i = 0; i < count; i++) {
            values[i] = column_value(rows, i);
        }
        done = output_row(output, values, error);
    }
    free(columns);
    free(values);
    return output_end(output, done, error);
}

static bool write_relation(struct csv_folder *folder, const char *relation, struct error *error)
{
    struct session *session = folder->session;
    sqlite3_stmt *rows =
        helpers_extend_window(session->helpers, relation, error)
            ? sql_prepare(session->connection, error, "SELECT * FROM \"%w\"", relation)
            : NULL;
    char *name = take_file_name(&folder->manifest, relation);
    FILE *file = rows ? create_file(folder, name, error) : NULL;
    struct output output = {.stream = file, .style = folder->style};
    bool done = file && close_file(file, write_rows(rows, &output, error), error);
    free(name);
    return sql_finish(rows, done, error) || error_wrap(error, "cannot export %s", relation);
}

static bool fill_folder(struct csv_folder *folder, struct error *error)
{
    buffer_append_string(&folder->manifest, MANIFEST_HEADING);
    relation_list relations;
    bool done = relations_load(folder->session->connection, &relations, error);
    for (size_t i = 0; done && i < relations.count; i++) {
        const struct relation *relation = &relations.items[i];
        done = relation->kind == RELATION_STORAGE || write_relation(folder, relation->name, error);
    }
    relations_free(&relations);
    FILE *file = done ? create_file(folder, MANIFEST, error) : NULL;
    return file && close_file(file, write_results(file, &folder->manifest, error), error);
}

/* Through a link, and without the slash that a shell's completion adds. The caller frees it. */
static char *final_path_of(const char *output)
{
    char *resolved = realpath(output, NULL);
    size_t length = strlen(output);
    while (length > 1 && output[length - 1] == '/') {
        length--;
    }
    return resolved ? resolved : xstrndup(output, length);
}

static void warn_of_omissions(struct session *session, const struct export_request *request)
{
    struct error failure;
    const struct coverage *kept = helpers_coverage(session->helpers, &failure);
    if (!kept) {
        warnings_note_failure(&session->warnings, &failure);
    } else if (request->from_ts > 0 || request->end_ts < kept->span.dur) {
        print_message("warning: intervals and events are of %s to %s, but threads, processes, "
                      "counts and summaries cover the whole trace",
                      ts_format(request->from_ts).text, ts_format(request->end_ts).text);
    }
    char *kept_events =
        warnings_look_up(&session->warnings, "SELECT nullif(kept_events, 'all') FROM trace", NULL);
    if (kept_events) {
        print_message("warning: events.csv lacks the events that this file does not keep");
    }
    free(kept_events);
}

bool export_csv(struct session *session, const struct export_request *request, struct error *error)
{
    char *final_path = final_path_of(request->output);
    struct csv_folder folder = {
        .session = session,
        .style = {.format = FORMAT_CSV, .is_raw = request->raw, .has_crlf = request->crlf},
    };
    if (check_replaceable(final_path, request, error)) {
        folder.path = temporary_folder_beside(final_path, error);
    }
    /* The folder is checked again, since a long export leaves time to save something there. */
    bool done = folder.path && fill_folder(&folder, error) &&
                check_replaceable(final_path, request, error) &&
                temporary_publish_folder(folder.path, final_path, request->force, error);
    if (done) {
        warn_of_omissions(session, request);
    } else {
        temporary_remove(folder.path);
    }
    buffer_free(&folder.manifest);
    free(final_path);
    return done;
}
