#include "queries/helpers/table_function.h"

#include <stdlib.h>

sqlite3_stmt *helpers_prepare(struct helpers *helpers, const char *sql, struct error *error)
{
    helpers->compiling++;
    sqlite3_stmt *statement = sql_prepare(helpers->db, error, "%s", sql);
    helpers->compiling--;
    return statement;
}

/* Cleaning up has overwritten the last code, but an interrupt stops every new statement too. */
int failure_code(sqlite3 *db)
{
    return sqlite3_exec(db, "SELECT 1", NULL, NULL, NULL) == SQLITE_INTERRUPT ? SQLITE_INTERRUPT
                                                                              : SQLITE_ERROR;
}

bool helpers_are_compiling(const struct helpers *helpers)
{
    return helpers->compiling > 0;
}

static bool register_functions(struct helpers *helpers, const struct scalar_helper *functions)
{
    for (const struct scalar_helper *function = functions; function->name; function++) {
        int status =
            sqlite3_create_function(helpers->db, function->name, function->argument_count,
                                    SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY, helpers,
                                    function->finish ? NULL : function->call,
                                    function->finish ? function->call : NULL, function->finish);
        /*
         * SQLite 3.51 may have such aggregates of its own, and will not replace
         * them during SELECT load_extension().
         */
        if (status != SQLITE_OK && !(status == SQLITE_BUSY && function->finish)) {
            return false;
        }
    }
    return true;
}

static void give_version(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    sqlite3_result_text(context, TRACELITE_VERSION, -1, SQLITE_STATIC);
}

struct helpers *helpers_register(sqlite3 *db, struct error *error)
{
    struct helpers *helpers = xcalloc(1, sizeof *helpers);
    helpers->db = db;
    /* This function's destructor is how the connection comes to own the rest. */
    bool is_registered =
        sqlite3_create_function_v2(db, "tracelite_version", 0, SQLITE_UTF8, helpers, give_version,
                                   NULL, NULL, free) == SQLITE_OK &&
        register_functions(helpers, scalar_helpers) &&
        register_functions(helpers, aggregate_helpers);
    for (const struct table_function *function = table_functions; is_registered && function->name;
         function++) {
        is_registered = table_function_register(helpers, function);
    }
    if (!is_registered) {
        sql_error(db, error);
        error_wrap(error, "cannot add the helpers");
    }
    return is_registered ? helpers : NULL;
}

bool helper_summary_at(size_t index, struct helper_summary *summary)
{
    for (const struct table_function *table = table_functions; table->name; table++) {
        if (table->description && index-- == 0) {
            *summary =
                (struct helper_summary){table->name, table->arguments, table->description, true};
            return true;
        }
    }
    const struct scalar_helper *const lists[] = {scalar_helpers, aggregate_helpers};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct scalar_helper *function = lists[i]; function->name; function++) {
            if (index-- == 0) {
                *summary = (struct helper_summary){function->name, function->arguments,
                                                   function->description, false};
                return true;
            }
        }
    }
    return false;
}
