#include "shell/analysis/needs.h"

#include "shell/terminal/message.h"
#include "shell/terminal/suggestion.h"

/* Adds to the two lists, unless the capability is there. */
static bool look_up(sqlite3 *connection, const char *name, struct buffer *missing,
                    struct buffer *commands, int64_t *is_met, struct error *error)
{
    if (strstr(name, "_rows")) {
        return sql_integer(connection, is_met, error, "SELECT 1 FROM main.%s LIMIT 1", name);
    }
    sqlite3_stmt *row = sql_prepare(connection, error,
                                    "SELECT ifnull(missing_events, 'its events'), how_to_record"
                                    " FROM main.capabilities WHERE name = %Q AND NOT available",
                                    name);
    *is_met = !row || sqlite3_step(row) != SQLITE_ROW;
    if (!*is_met) {
        buffer_printf(missing, "%s%s", missing->length ? ", or " : "", sql_text(row, 0));
    }
    if (!*is_met && sql_text(row, 1)) {
        buffer_printf(commands, "%s%s", commands->length ? "; or with: " : "", sql_text(row, 1));
    }
    return sql_finish(row, row != NULL, error);
}

bool describe_lack(sqlite3 *connection, const word_list *any_of, struct buffer *lack,
                   struct error *error)
{
    struct buffer missing = {0};
    struct buffer commands = {0};
    int64_t is_met = false;
    bool done = true;
    for (size_t i = 0; done && !is_met && i < any_of->count; i++) {
        done = look_up(connection, any_of->items[i], &missing, &commands, &is_met, error);
    }
    if (done && !is_met) {
        buffer_printf(lack, "%s%s%s", buffer_string(&missing),
                      commands.length ? ", which this trace lacks; record with: " : "",
                      buffer_string(&commands));
    }
    buffer_free(&missing);
    buffer_free(&commands);
    return done;
}

static bool mention_choice(sqlite3 *connection, struct error *error)
{
    sqlite3_stmt *row = sql_prepare(connection, error,
                                    "SELECT group_concat(event, ', ') FROM"
                                    " profiles_in(window_start(), window_end()) GROUP BY NULL"
                                    " HAVING count(*) > 1");
    if (row && sqlite3_step(row) == SQLITE_ROW) {
        print_message("this is of the first of these events, any of which can be chosen: %.300s",
                      sql_text(row, 0));
    }
    return sql_finish(row, row != NULL, error);
}

bool check_event(sqlite3 *connection, const char *event, struct error *error)
{
    if (!event) {
        return mention_choice(connection, error);
    }
    sqlite3_stmt *row = sql_prepare(connection, error,
                                    "SELECT group_concat(event, ', ') FROM"
                                    " profiles_in(0, (SELECT dur + 1 FROM main.trace))"
                                    " GROUP BY NULL HAVING NOT max(%Q IN (event, quote(event)))",
                                    event);
    bool is_known = row && (sqlite3_step(row) != SQLITE_ROW ||
                            error_set(error, "this file has no profile of '%s', only of %.300s",
                                      event, sql_text(row, 0)));
    return sql_finish(row, is_known, error);
}

bool check_function(sqlite3 *connection, const char *name, struct error *error)
{
    int64_t is_known = 0;
    if (!sql_integer(connection, &is_known, error,
                     "SELECT 1 FROM main.frames WHERE %Q IN (name, quote(name)) LIMIT 1", name)) {
        return false;
    }
    if (is_known) {
        return true;
    }
    struct suggestion suggestion = {.typed = text_of(name)};
    sqlite3_stmt *row = sql_prepare(connection, error, "SELECT name FROM main.frames");
    while (row && sqlite3_step(row) == SQLITE_ROW) {
        suggestion_consider(&suggestion, sql_text(row, 0) ? sql_text(row, 0) : "");
    }
    if (sql_finish(row, row != NULL, error)) {
        error_set(error, "no stack in this file has a function called '%.200s'", name);
        suggestion_add_to(&suggestion, "", error);
    }
    return false;
}
