/*
 * The steps of critical_path(), as ids. Each sleep that a thread ended is replaced by what that
 * thread was doing meanwhile, and so on down, until a thread is running, waits for a CPU, or is
 * woken by an interrupt.
 */
#include "queries/helpers/table_function.h"

#include <stdlib.h>
#include <string.h>

#include "schema/words.h"

enum {
    /* A deeper chain ends at the sleep that it has reached. */
    MAX_DEPTH = 256,
};

/* The columns, in order. */
struct step {
    int64_t ts, dur, depth, thread_id, state_id, syscall_id, status_id;
    int64_t cpu;
    int64_t other_thread_id; /* on the CPU that it waited for; or a waker that cannot be followed */
    int64_t interrupt_id, source_id;
    int64_t waker_kind_id;
};

_Static_assert(sizeof(struct step) <= MAX_GENERATED_COLUMNS * sizeof(int64_t), "a step is a row");

/* One thread, whose time from `at` to `until` is still to be given. */
struct frame {
    int64_t thread_id;
    int64_t at, until;
    struct step waiter; /* stands in where nothing is known of this thread */
};

struct path {
    sqlite3 *db;
    sqlite3_stmt *state_at, *next_state, *wakeup, *slices;
    bool slices_are_open;
    struct step runnable; /* that the slices are dividing */
    size_t depth;
    struct frame frames[MAX_DEPTH];
    int status;
};

static void end_path(void *state)
{
    struct path *path = state;
    sqlite3_finalize(path->state_at);
    sqlite3_finalize(path->next_state);
    sqlite3_finalize(path->wakeup);
    sqlite3_finalize(path->slices);
    free(path);
}

static struct step unknown_step(int64_t thread_id, int64_t depth)
{
    return (struct step){0,        0,        depth,    thread_id, STATE_UNKNOWN, NO_VALUE,
                         NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE,  NO_VALUE,      NO_VALUE};
}

static void *begin_path(struct helpers *helpers, const int64_t *arguments, struct error *error)
{
    struct path *path = xcalloc(1, sizeof *path);
    path->db = helpers->db;
    path->state_at = helpers_prepare(
        helpers,
        "SELECT ts + dur, state_id, syscall_id, status_id, cpu FROM main.thread_state_rows"
        " WHERE thread_id = ?1 AND ts <= ?2 ORDER BY ts DESC, seq DESC LIMIT 1",
        error);
    path->next_state = helpers_prepare(
        helpers,
        "SELECT (SELECT min(ts) FROM main.thread_state_rows WHERE thread_id = ?1 AND ts > ?2),"
        " start_ts, parent_id FROM main.threads WHERE id = ?1",
        error);
    path->wakeup = helpers_prepare(helpers,
                                   "SELECT waker_kind_id, waker_thread_id, waker_interrupt_id,"
                                   " waker_source_id FROM main.wakeup_rows"
                                   " WHERE thread_id = ?1 AND ts = ?2",
                                   error);
    path->slices = helpers_prepare(
        helpers, "SELECT ts, dur, thread_id FROM cpu_slices_in(?1, ?2) WHERE cpu = ?3 AND dur > 0",
        error);
    bool is_ready = path->state_at && path->next_state && path->wakeup && path->slices;
    if (is_ready) {
        sqlite3_bind_int64(path->next_state, 1, arguments[0]);
        is_ready = sqlite3_step(path->next_state) == SQLITE_ROW ||
                   error_set(error, "no thread has the id %lld; it is threads.id, not the tid",
                             (long long)arguments[0]);
    }
    if (!is_ready) {
        end_path(path);
        return NULL;
    }
    int64_t end = helpers->coverage.span.dur;
    path->frames[path->depth++] =
        (struct frame){arguments[0], arguments[1], arguments[2] < end ? arguments[2] : end,
                       unknown_step(arguments[0], 0)};
    return path;
}

static bool step_statement(struct path *path, sqlite3_stmt *statement)
{
    int status = sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE && !path->status) {
        path->status = status;
    }
    return status == SQLITE_ROW;
}

static bool look_up(struct path *path, sqlite3_stmt *statement, int64_t first, int64_t second)
{
    sqlite3_reset(statement);
    sqlite3_bind_int64(statement, 1, first);
    sqlite3_bind_int64(statement, 2, second);
    return !path->status && step_statement(path, statement);
}

static int64_t value_of(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? NO_VALUE
               : sqlite3_column_int64(statement, column);
}

static int64_t earlier_of(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Hands the step's time to another thread, unless the chain is too deep. */
static bool descend(struct path *path, const struct step *step, int64_t thread_id)
{
    if (thread_id == NO_VALUE || path->depth == MAX_DEPTH) {
        return false;
    }
    path->frames[path->depth++] = (struct frame){thread_id, step->ts, step->ts + step->dur, *step};
    return true;
}

/* These fill `step` and return true, or return false for the next frame to give it. */
static bool take_unseen_time(struct path *path, struct frame *frame, struct step *step)
{
    bool is_listed = look_up(path, path->next_state, frame->thread_id, frame->at);
    int64_t seen_from = is_listed ? value_of(path->next_state, 0) : NO_VALUE;
    int64_t until = seen_from <= frame->at ? frame->until : earlier_of(seen_from, frame->until);
    *step = frame->waiter;
    step->ts = frame->at;
    step->dur = until - frame->at;
    frame->at = until;
    /* Whoever waits for a thread that is not yet born waits for its parent. */
    bool is_unborn = is_listed && path->depth > 1 && value_of(path->next_state, 1) >= until;
    return !(is_unborn && descend(path, step, value_of(path->next_state, 2)));
}

static bool take_sleep(struct path *path, int64_t woken_ts, struct step *step)
{
    if (!look_up(path, path->wakeup, step->thread_id, woken_ts)) {
        return true;
    }
    step->waker_kind_id = value_of(path->wakeup, 0);
    step->other_thread_id = value_of(path->wakeup, 1);
    step->interrupt_id = value_of(path->wakeup, 2);
    step->source_id = value_of(path->wakeup, 3);
    /* A lost sleep may hide others, each with a waker of its own. */
    return step->status_id == STATUS_LOST || !descend(path, step, step->other_thread_id);
}

/* Gives the part of the wait during which one thread held the CPU. */
static void take_wait_for_cpu(struct path *path, struct step *step)
{
    struct step *wait = &path->runnable;
    *step = *wait;
    if (path->slices_are_open) {
        int64_t slice_ts = sqlite3_column_int64(path->slices, 0);
        if (slice_ts > wait->ts) {
            step->dur = earlier_of(slice_ts - wait->ts, wait->dur);
        } else {
            step->dur = clamp(sqlite3_column_int64(path->slices, 1), 1, wait->dur);
            step->other_thread_id = value_of(path->slices, 2);
            path->slices_are_open = step_statement(path, path->slices);
        }
    }
    wait->ts += step->dur;
    wait->dur -= step->dur;
}

static bool take_state(struct path *path, struct frame *frame, struct step *step)
{
    sqlite3_stmt *state = path->state_at;
    if (!look_up(path, state, frame->thread_id, frame->at) || value_of(state, 0) <= frame->at) {
        return take_unseen_time(path, frame, step);
    }
    int64_t end = value_of(state, 0);
    *step = unknown_step(frame->thread_id, (int64_t)path->depth - 1);
    step->ts = frame->at;
    step->dur = earlier_of(end, frame->until) - frame->at;
    step->state_id = value_of(state, 1);
    step->syscall_id = value_of(state, 2);
    step->status_id = value_of(state, 3);
    step->cpu = value_of(state, 4);
    frame->at += step->dur;
    if (step->state_id == STATE_RUNNABLE && step->cpu != NO_VALUE) {
        path->runnable = *step;
        sqlite3_reset(path->slices);
        sqlite3_bind_int64(path->slices, 3, step->cpu);
        path->slices_are_open = look_up(path, path->slices, step->ts, step->ts + step->dur);
        return false;
    }
    bool is_asleep = step->state_id != STATE_RUNNING && step->state_id != STATE_RUNNABLE &&
                     step->state_id != STATE_UNKNOWN;
    return !is_asleep || take_sleep(path, end, step);
}

static int next_step(void *state, int64_t *row, struct error *error)
{
    struct path *path = state;
    struct step step;
    bool has_step = false;
    while (!has_step && !path->status) {
        if (path->runnable.dur > 0) {
            take_wait_for_cpu(path, &step);
            has_step = true;
        } else if (path->depth == 0) {
            return SQLITE_DONE;
        } else if (path->frames[path->depth - 1].at >= path->frames[path->depth - 1].until) {
            path->depth--;
        } else {
            has_step = take_state(path, &path->frames[path->depth - 1], &step);
        }
    }
    if (path->status) {
        error_set(error, "%s", sqlite3_errstr(path->status));
        return path->status;
    }
    memcpy(row, &step, sizeof step);
    return SQLITE_ROW;
}

const struct generator critical_path_generator = {
    "ts INTEGER, dur INTEGER, depth INTEGER, thread_id INTEGER, state_id INTEGER,"
    " syscall_id INTEGER, status_id INTEGER, cpu INTEGER, other_thread_id INTEGER,"
    " interrupt_id INTEGER, source_id INTEGER, waker_kind_id INTEGER",
    .begin = begin_path,
    .next = next_step,
    .end = end_path,
};
