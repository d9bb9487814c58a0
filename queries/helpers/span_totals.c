/* The spans of a window, added up by thread and stack in one pass, for profile_in(). */
#include <stdlib.h>
#include <sys/param.h>

#include "common/map.h"
#include "queries/helpers/table_function.h"

#define SPAN_COLUMNS "thread_id, stack_id, depth, running_dur, runnable_dur, blocked_dur"

/* Callers come before their callees. */
static const char *const span_sources[] = {
    "SELECT " SPAN_COLUMNS ", full_ts, full_dur, status = 'lost', 0 FROM spans_in(?1, ?1 + 1)"
    " WHERE full_ts < ?1 AND ?1 < ?2 ORDER BY depth",
    "SELECT " SPAN_COLUMNS ", ts, dur,"
    " status_id = (SELECT id FROM main.status_names WHERE name = 'lost'),"
    " status_id <> (SELECT id FROM main.status_names WHERE name = 'no_start')"
    " FROM main.span_rows WHERE ts >= ?1 AND ts < ?2 ORDER BY ts, seq",
};

enum {
    THREAD,
    STACK,
    DEPTH,
    FIRST_PART,
    PARTS = 3,
    TS = FIRST_PART + PARTS,
    DUR,
    IS_LOST,
    IS_CALL
};

static const char split_sql[] =
    "SELECT total(dur * (state = 'running')), total(dur * (state = 'runnable')),"
    " total(dur * (state NOT IN ('running', 'runnable')))"
    " FROM thread_states_in(?1, ?2) WHERE thread_id = ?3";

/* A generated row. */
struct total {
    int64_t thread_id, stack_id, calls, self_dur, lost_dur;
    int64_t parts[PARTS];
};

/* The latest span at one depth of one thread. */
struct level {
    struct total *total;
    bool is_lost;
};

struct span_totals {
    struct map totals; /* by thread and stack */
    struct map levels; /* by thread and depth */
    size_t cursor;
    int64_t from, to;
    sqlite3_stmt *split;
};

static void end_totals(void *state)
{
    struct span_totals *spans = state;
    map_free(&spans->totals, free);
    map_free(&spans->levels, free);
    sqlite3_finalize(spans->split);
    free(spans);
}

static uint64_t key_of(int64_t thread_id, int64_t number)
{
    return (uint64_t)thread_id << 32 | (uint32_t)number;
}

static struct total *total_of(struct span_totals *spans, int64_t thread_id, int64_t stack_id)
{
    struct total *total = map_get(&spans->totals, key_of(thread_id, stack_id));
    if (!total) {
        total = xmalloc(sizeof *total);
        *total = (struct total){thread_id, stack_id ? stack_id : NO_VALUE,
                                .parts = {NO_VALUE, NO_VALUE, NO_VALUE}};
        map_put(&spans->totals, key_of(thread_id, stack_id), total);
    }
    return total;
}

static void add_own_time(const struct level *level, int64_t dur)
{
    add_to(&level->total->self_dur, dur);
    add_to(&level->total->lost_dur, level->is_lost ? dur : 0);
}

/* Where the window cuts a span, the thread's states tell how the part inside was spent. */
static bool add_parts(struct span_totals *spans, struct total *total, sqlite3_stmt *span,
                      int64_t ts, int64_t dur)
{
    bool is_cut = dur != sqlite3_column_int64(span, DUR) &&
                  sqlite3_column_type(span, FIRST_PART) != SQLITE_NULL;
    if (is_cut) {
        sqlite3_bind_int64(spans->split, 1, ts);
        sqlite3_bind_int64(spans->split, 2, ts + dur);
        sqlite3_bind_int64(spans->split, 3, total->thread_id);
        sqlite3_step(spans->split);
    }
    for (int i = 0; i < PARTS; i++) {
        if (sqlite3_column_type(span, FIRST_PART + i) != SQLITE_NULL) {
            total->parts[i] = MAX(total->parts[i], 0);
            add_to(&total->parts[i], is_cut ? sqlite3_column_int64(spans->split, i)
                                            : sqlite3_column_int64(span, FIRST_PART + i));
        }
    }
    return !is_cut || sqlite3_reset(spans->split) == SQLITE_OK;
}

static bool add_span(struct span_totals *spans, sqlite3_stmt *span)
{
    int64_t thread_id = sqlite3_column_int64(span, THREAD);
    int64_t depth = sqlite3_column_int(span, DEPTH);
    int64_t full_ts = sqlite3_column_int64(span, TS);
    int64_t full_dur = sqlite3_column_int64(span, DUR);
    int64_t end = full_ts;
    add_to(&end, full_dur);
    int64_t ts = clamp(full_ts, spans->from, spans->to);
    int64_t dur = clamp(end, ts, spans->to) - ts;

    struct level *level = map_get(&spans->levels, key_of(thread_id, depth));
    if (!level) {
        level = xmalloc(sizeof *level);
        map_put(&spans->levels, key_of(thread_id, depth), level);
    }
    *level = (struct level){total_of(spans, thread_id, sqlite3_column_int64(span, STACK)),
                            sqlite3_column_int(span, IS_LOST)};
    /* A lost span of no length is a return whose call the loss took. */
    level->total->calls += sqlite3_column_int(span, IS_CALL) && (full_dur > 0 || !level->is_lost);
    add_own_time(level, dur);
    const struct level *caller = map_get(&spans->levels, key_of(thread_id, depth - 1));
    if (caller) {
        add_own_time(caller, -dur);
    }
    return level->is_lost || add_parts(spans, level->total, span, ts, dur);
}

static bool add_spans(struct helpers *helpers, struct span_totals *spans, const char *sql,
                      struct error *error)
{
    sqlite3_stmt *span = helpers_prepare(helpers, sql, error);
    if (!span) {
        return false;
    }
    sqlite3_bind_int64(span, 1, spans->from);
    sqlite3_bind_int64(span, 2, spans->to);
    bool done = true;
    while (done && sqlite3_step(span) == SQLITE_ROW) {
        done = add_span(spans, span) || sql_error(helpers->db, error);
    }
    return sql_finish(span, done, error);
}

static void *begin_totals(struct helpers *helpers, const int64_t *arguments, struct error *error)
{
    struct span_totals *spans = xmalloc(sizeof *spans);
    *spans = (struct span_totals){.from = arguments[0],
                                  .to = arguments[1],
                                  .split = helpers_prepare(helpers, split_sql, error)};
    if (!spans->split || !add_spans(helpers, spans, span_sources[0], error) ||
        !add_spans(helpers, spans, span_sources[1], error)) {
        end_totals(spans);
        return NULL;
    }
    return spans;
}

static int next_total(void *state, int64_t *row, struct error *error)
{
    (void)error;
    struct span_totals *spans = state;
    const struct total *total = map_next(&spans->totals, &spans->cursor);
    if (total) {
        memcpy(row, total, sizeof *total);
    }
    return total ? SQLITE_ROW : SQLITE_DONE;
}

const struct generator span_totals_generator = {
    "thread_id INTEGER, stack_id INTEGER, calls INTEGER, self_dur INTEGER, lost_dur INTEGER,"
    " running_dur INTEGER, runnable_dur INTEGER, blocked_dur INTEGER",
    .begin = begin_totals,
    .next = next_total,
    .end = end_totals,
};
