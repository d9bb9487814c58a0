/* What the file covers, times within that, and the window over it. */
#include "queries/helpers/table_function.h"

#include <math.h>
#include <stdlib.h>

#include "schema/format.h"

/* The program migrates a file before the helpers see it. Another SQLite client does not. */
static bool check_version(sqlite3 *db, struct error *error)
{
    int version = format_check(db, "main", error);
    return version == format_version() ||
           (version && error_set(error,
                                 "it has format version %d, and the helpers read %d;"
                                 " 'tracelite extract OLD.db -o NEW.db' makes a copy that has that",
                                 version, format_version()));
}

const struct coverage *helpers_coverage(struct helpers *helpers, struct error *error)
{
    /* It changes when the connection finds that an append has been there. */
    unsigned version = 0;
    sqlite3_file_control(helpers->db, NULL, SQLITE_FCNTL_DATA_VERSION, &version);
    if (helpers->has_coverage && version == helpers->data_version) {
        return &helpers->coverage;
    }
    helpers->has_coverage = false;
    helpers->data_version = version;
    sqlite3_stmt *trace =
        !check_version(helpers->db, error)
            ? NULL
            : helpers_prepare(helpers,
                              "SELECT start_ns, clock_ns, dur, start_time IS NOT NULL, from_ts,"
                              " coalesce(to_ts, dur + 1) FROM main.trace",
                              error);
    if (trace && sqlite3_step(trace) == SQLITE_ROW) {
        struct coverage *coverage = &helpers->coverage;
        coverage->span = (struct trace_span){
            .start_ns = sqlite3_column_int64(trace, 0),
            .clock_ns = sqlite3_column_int64(trace, 1),
            .dur = clamp(sqlite3_column_int64(trace, 2), 0, INT64_MAX - 2),
            .has_epoch = sqlite3_column_int(trace, 3),
        };
        coverage->from_ts = clamp(sqlite3_column_int64(trace, 4), 0, coverage->span.dur);
        coverage->to_ts =
            clamp(sqlite3_column_int64(trace, 5), coverage->from_ts, coverage->span.dur + 1);
        helpers->has_coverage = true;
    } else if (trace) {
        error_set(error, "its table trace cannot be read");
    }
    sqlite3_finalize(trace);
    if (!helpers->has_coverage) {
        error_wrap(error, "cannot use the main database");
    }
    return helpers->has_coverage ? &helpers->coverage : NULL;
}

bool time_of_value(struct helpers *helpers, sqlite3_value *value, int64_t *ts, struct error *error)
{
    const struct coverage *coverage = helpers_coverage(helpers, error);
    if (!coverage) {
        return false;
    }
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        *ts = clamp(sqlite3_value_int64(value), 0, coverage->span.dur + 1);
        return true;
    case SQLITE_FLOAT:
        *ts = clamp(llround(fmin(fmax(sqlite3_value_double(value), 0), 9e18)), 0,
                    coverage->span.dur + 1);
        return true;
    case SQLITE_TEXT:
        return time_spec_resolve((const char *)sqlite3_value_text(value), &coverage->span, ts,
                                 error);
    default:
        return error_set(error, "a time is a number or text, not a blob");
    }
}

bool bound_of_value(struct helpers *helpers, sqlite3_value *value, int64_t *ts, struct error *error)
{
    if (!time_of_value(helpers, value, ts, error)) {
        return false;
    }
    *ts = clamp(*ts, helpers->coverage.from_ts, helpers->coverage.to_ts);
    return true;
}

bool helpers_get_window(const struct helpers *helpers, int64_t *from_ts, int64_t *to_ts)
{
    *from_ts = helpers->window_from;
    *to_ts = helpers->window_to;
    return helpers->has_window;
}

bool current_window(struct helpers *helpers, int64_t *from_ts, int64_t *to_ts, struct error *error)
{
    const struct coverage *coverage = helpers_coverage(helpers, error);
    if (!coverage) {
        return false;
    }
    *from_ts = coverage->from_ts;
    *to_ts = coverage->to_ts;
    if (helpers->has_window) {
        *from_ts = clamp(helpers->window_from, coverage->from_ts, coverage->to_ts);
        *to_ts = clamp(helpers->window_to, coverage->from_ts, coverage->to_ts);
    }
    return true;
}

/* A typed table is in the order of its ids, so the window is a range of those. */
#define FIRST_ID_FROM "(SELECT id FROM main.event_rows WHERE ts >= %lld ORDER BY ts, id LIMIT 1)"
#define PAST_ALL_IDS "9223372036854775807"
#define TYPED_MARK "AS in_the_window"

/* Runs the SQL that a statement gives, and finalizes it. */
static bool run_result(struct helpers *helpers, sqlite3_stmt *statement, struct error *error)
{
    const char *result = sqlite3_step(statement) == SQLITE_ROW ? sql_text(statement, 0) : NULL;
    char *sql = xstrdup(result ? result : "");
    helpers->compiling++;
    bool is_done = sqlite3_finalize(statement) == SQLITE_OK ? sql_run(helpers->db, error, "%s", sql)
                                                            : sql_error(helpers->db, error);
    helpers->compiling--;
    free(sql);
    return is_done;
}

bool helpers_extend_window(struct helpers *helpers, const char *sql, struct error *error)
{
    if (!helpers->has_window || !strcasestr(sql, "event_")) {
        return true;
    }
    sqlite3_stmt *names = helpers_prepare(
        helpers,
        "SELECT group_concat(format('CREATE TEMP VIEW \"%w\" AS SELECT * FROM main.\"%w\" %s;',"
        " table_name, table_name, ?2), '') FROM main.event_types"
        " WHERE instr(lower(?1), lower(table_name))"
        " AND table_name NOT IN (SELECT name FROM sqlite_temp_schema)",
        error);
    if (!names) {
        return false;
    }
    sqlite3_bind_text(names, 1, sql, -1, SQLITE_STATIC);
    sqlite3_bind_text(names, 2,
                      xasprintf(TYPED_MARK " WHERE _id >= " FIRST_ID_FROM
                                           " AND _id < coalesce(" FIRST_ID_FROM ", " PAST_ALL_IDS
                                           ")",
                                (long long)helpers->window_from, (long long)helpers->window_to),
                      -1, free);
    return run_result(helpers, names, error);
}

static bool drop_typed_views(struct helpers *helpers, struct error *error)
{
    sqlite3_stmt *names = helpers_prepare(
        helpers,
        "SELECT group_concat(format('DROP VIEW temp.\"%w\";', name), '') FROM sqlite_temp_schema"
        " WHERE instr(sql, '" TYPED_MARK "')",
        error);
    return names && run_result(helpers, names, error);
}

static bool change_views(struct helpers *helpers, bool creates, struct error *error)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    for (const struct table_function *function = table_functions; function->name; function++) {
        if (function->relation && creates) {
            sqlite3_str_appendf(sql, "CREATE TEMP VIEW %s AS SELECT * FROM %s(%lld, %lld);",
                                function->relation, function->name, (long long)helpers->window_from,
                                (long long)helpers->window_to);
        } else if (function->relation) {
            sqlite3_str_appendf(sql, "DROP VIEW IF EXISTS temp.%s;", function->relation);
        }
    }
    bool is_listed = creates || drop_typed_views(helpers, error);
    char *text = sqlite3_str_finish(sql);
    helpers->compiling++;
    bool is_changed = is_listed && sql_run(helpers->db, error, "SAVEPOINT window_views");
    if (is_changed) {
        is_changed =
            text ? sql_run(helpers->db, error, "%s", text) : error_set(error, "out of memory");
        struct error later;
        sql_run(helpers->db, &later, "%s RELEASE window_views",
                is_changed ? "" : "ROLLBACK TO window_views;");
    }
    helpers->compiling--;
    sqlite3_free(text);
    return is_changed;
}

bool helpers_set_window(struct helpers *helpers, const char *from, const char *to,
                        struct error *error)
{
    const struct coverage *coverage = helpers_coverage(helpers, error);
    if (!coverage) {
        return false;
    }
    int64_t from_ts = 0;
    int64_t to_ts = coverage->span.dur + 1;
    if ((from && !time_spec_resolve(from, &coverage->span, &from_ts, error)) ||
        (to && !time_spec_resolve(to, &coverage->span, &to_ts, error))) {
        return false;
    }
    if (from_ts >= to_ts) {
        return error_set(error, "the window is empty: %s is not after %s", to, from ? from : "0");
    }
    if (helpers->has_window && !change_views(helpers, false, error)) {
        return error_wrap(error, "cannot end the window");
    }
    helpers->has_window = false;
    helpers->window_from = from_ts;
    helpers->window_to = to_ts;
    if ((from || to) && !change_views(helpers, true, error)) {
        return error_wrap(error, "cannot set the window");
    }
    helpers->has_window = from || to;
    return true;
}
