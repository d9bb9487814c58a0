#include "shell/each/results.h"

#include <unistd.h>

#include "common/guard.h"
#include "common/shared_file.h"
#include "common/sql.h"
#include "common/temporary.h"
#include "shell/sql/diagnosis.h"

/* SQLite keeps a database with no name in its cache, and what overflows that in a scratch file. */
static bool open_scratch_session(struct session *session, struct error *error)
{
    if (sqlite3_open("", &session->connection) != SQLITE_OK) {
        return sql_error(session->connection, error);
    }
    sqlite3 *connection = session->connection;
    session->helpers =
        guard_connection(connection, error) ? helpers_register(connection, error) : NULL;
    session->warnings = (struct warnings){.connection = connection, .helpers = session->helpers};
    return session->helpers != NULL;
}

/* The columns have no declared type, so every value keeps its own. */
static bool create_table(struct results *results, const struct column *columns, size_t count,
                         struct error *error)
{
    sqlite3 *connection = results->session.connection;
    sqlite3_str *names = sqlite3_str_new(connection);
    struct buffer places = {0};
    for (size_t i = 0; i < count; i++) {
        sqlite3_str_appendf(names, "%s\"%w\"", i ? ", " : "", columns[i].name);
        buffer_append_string(&places, i ? ", ?" : "?");
    }
    if (sql_run(connection, error, "BEGIN; CREATE TABLE results (%z)", sqlite3_str_finish(names))) {
        results->insert = sql_prepare(connection, error, "INSERT INTO results VALUES (%s)",
                                      buffer_string(&places));
    }
    buffer_free(&places);
    return results->insert != NULL;
}

bool results_open(struct results *results, const struct column *columns, size_t count,
                  struct error *error)
{
    return (open_scratch_session(&results->session, error) &&
            create_table(results, columns, count, error)) ||
           error_wrap(error, "cannot gather the rows");
}

bool results_check(struct results *results, const struct script *script, struct error *error)
{
    sqlite3 *connection = results->session.connection;
    sqlite3_stmt *first = NULL;
    bool is_sound = sqlite3_prepare_v2(connection, script->sql, -1, &first, NULL) == SQLITE_OK ||
                    diagnose_sql(connection, script, script->sql, error);
    sqlite3_finalize(first);
    return is_sound;
}

static int bind_datum(sqlite3_stmt *statement, int index, const struct datum *value)
{
    switch (value->type) {
    case DATUM_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case DATUM_REAL:
        return sqlite3_bind_double(statement, index, value->real);
    case DATUM_TEXT:
        return sqlite3_bind_text64(statement, index, value->bytes.data, value->bytes.length,
                                   SQLITE_STATIC, SQLITE_UTF8);
    case DATUM_BLOB:
        return sqlite3_bind_blob64(statement, index, value->bytes.data, value->bytes.length,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

bool results_add(struct results *results, const struct datum *values, struct error *error)
{
    sqlite3_stmt *insert = results->insert;
    bool is_bound = true;
    for (int i = 0; is_bound && i < sqlite3_bind_parameter_count(insert); i++) {
        is_bound = bind_datum(insert, i + 1, &values[i]) == SQLITE_OK;
    }
    return (is_bound && sqlite3_step(insert) == SQLITE_DONE &&
            sqlite3_reset(insert) == SQLITE_OK) ||
           error_set(error, "cannot gather the rows: %s",
                     sqlite3_errmsg(results->session.connection));
}

static bool save(sqlite3 *connection, const char *path, bool replaces, struct error *error)
{
    int fd = -1;
    char *draft = temporary_file_beside(path, &fd, error);
    if (!draft) {
        return false;
    }
    close(fd);
    bool is_saved =
        (sql_copy(connection, draft, error) || error_wrap(error, "cannot write %s", path)) &&
        shared_file_publish(draft, path, replaces, error);
    if (!is_saved) {
        temporary_remove(draft);
    }
    return is_saved;
}

bool results_finish(struct results *results, const char *path, bool replaces, struct error *error)
{
    sqlite3 *connection = results->session.connection;
    return (sql_run(connection, error, "COMMIT") || error_wrap(error, "cannot gather the rows")) &&
           (!path || save(connection, path, replaces, error));
}

void results_close(struct results *results)
{
    sqlite3_finalize(results->insert);
    session_close(&results->session);
}
