/*
 * What `--append` reads back from a database, under its compression and checksum.
 *
 * The first byte picks what the rest is. For 0 it is a whole resume point, which goes into a
 * database that is then appended to. Otherwise it is the part that the survey, the replay and the
 * summaries have of one of several traces, which is far faster to try.
 */
#include "indexer/store/point_row.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/arrivals.h"
#include "tests/support/growth.h"
#include "tests/support/random_script.h"
#include "tests/support/replayer.h"
#include "tests/support/transcript.h"

enum {
    HELD_TRACES = 6,
    EVENTS_BEFORE = 150,
    EVENTS_AFTER = 80,
    PACKETS_AFTER = 4,
    /* All but the last reach well past the full batch. */
    ARRIVALS = 4,
    LATER_TS = 100 * 1000,
};

/* A whole point holds packets, whose padding would draw most mutations. An input has it short. */
static const char zeros[512];
static const struct text padding = {zeros, sizeof zeros};
static const struct text short_padding = {"<0>", 3};

static struct held_trace *held[HELD_TRACES];

/* A trace, and the database of its first part. */
static struct {
    const char *trace, *path;
    struct text database;
} grown;

static size_t events_before(const struct held_trace *trace)
{
    return trace->length * EVENTS_BEFORE / (EVENTS_BEFORE + EVENTS_AFTER);
}

static void end_packets(struct author *author, int ts)
{
    for (int cpu = 0; cpu < RANDOM_SCRIPT_CPUS; cpu++) {
        buffer_printf(&author->kernel, "%d cpu%d packet;", ts, cpu);
        buffer_printf(&author->user, "%d cpu%d packet;", ts, cpu);
    }
}

/* A point comes only after a full batch, so one is filled with events that are not kept. */
static const char *write_growing_trace(void)
{
    struct author author = author_new(1);
    author_write(&author, 0, EVENTS_BEFORE / 2);
    /* After a contradiction the replay would look past the batch, and the point stay before it. */
    author.kernel.length = 0;
    buffer_append_string(
        &author.kernel,
        "0 cpu0 sw 0>10; 0 cpu1 sw 0>11; 1 cpu0 dump 10 10; 2 cpu0 fork 10>12;"
        "3 cpu0 call openat 3 filename=/a; 4 cpu0 enter read fd=3; 5 cpu1 irq 1 line;"
        "6 cpu0 block_rq_issue dev=1 sector=1 nr_sector=8 rwbs=4; 7 cpu0 sw 10>12 D;"
        "8 cpu0 note text=first-packet;");
    for (int i = 0; i < BATCH_EVENTS; i++) {
        buffer_printf(&author.kernel, "%d cpu0 mark;", 10 * EVENTS_BEFORE + i);
        if (i == BATCH_EVENTS - EVENTS_BEFORE / 2) {
            end_packets(&author, 10 * EVENTS_BEFORE + i);
        }
    }
    for (int i = 1; i <= PACKETS_AFTER; i++) {
        author_write(&author, i * LATER_TS, EVENTS_AFTER / PACKETS_AFTER);
        end_packets(&author, i * LATER_TS + LATER_TS / 2);
    }
    return author_publish(&author);
}

static enum index_outcome append(struct error *error)
{
    return index_traces(&INDEX_OPTIONS(grown.trace, .output = grown.path, .append = true,
                                       .events = "sched_switch,*:malloc", .jobs = 1),
                        error);
}

static void prepare(void)
{
    if (grown.path) {
        return;
    }
    for (uint64_t seed = 0; seed < HELD_TRACES; seed++) {
        struct author author = author_new(seed);
        author_write(&author, 0, EVENTS_BEFORE + EVENTS_AFTER);
        const char *folder = author_publish(&author);
        folder = seed == 1 ? path_in(folder, "user") : folder;
        held[seed] = hold_trace(&folder, 1);
    }
    struct arrivals *arrivals =
        arrivals_plan(write_growing_trace(), ARRIVE_IN_PACKETS, ARRIVALS, 1);
    struct error error;
    for (int i = 1; i < ARRIVALS; i++) {
        grown.trace = arrivals_next(arrivals);
    }
    grown.path = scratch_path("grown.db");
    fuzz_check(append(&error) == INDEX_CREATED);
    grown.database = contents_of(grown.path);
    arrivals_next(arrivals);
    arrivals_free(arrivals);
}

static sqlite3 *open_fresh_database(void)
{
    write_test_file(grown.path, grown.database.data, grown.database.length);
    return connect_and_run(grown.path, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
}

/* The caller frees it. */
static struct buffer replaced(struct buffer bytes, struct text old, struct text new)
{
    struct buffer result = {0};
    size_t at = 0;
    for (const char *found;
         (found = memmem(bytes.data + at, bytes.length - at, old.data, old.length));
         at = (size_t)(found - bytes.data) + old.length) {
        buffer_append(&result, bytes.data + at, (size_t)(found - bytes.data) - at);
        buffer_append(&result, new.data, new.length);
    }
    buffer_append(&result, bytes.data + at, bytes.length - at);
    return result;
}

static void add_seed(char choice, struct buffer state)
{
    struct buffer seed = {0};
    buffer_append_char(&seed, choice);
    buffer_append(&seed, state.data, state.length);
    fuzz_add_seed((struct text){seed.data, seed.length});
    buffer_free(&seed);
    buffer_free(&state);
}

void fuzz_make_seeds(void)
{
    prepare();
    struct error error;
    struct point_row point = {0};
    struct buffer state = {0};
    sqlite3 *db = open_fresh_database();
    fuzz_check(point_row_read(&point, db, &error) && point_row_unpack(&point, &state, &error));
    sqlite3_close(db);
    buffer_free(&point.packed);
    /* The point has left the start, as it holds none of the first packet's events. */
    fuzz_check(!memmem(state.data, state.length, "first-packet", strlen("first-packet")));
    add_seed(0, replaced(state, padding, short_padding));
    buffer_free(&state);
    for (int i = 0; i < HELD_TRACES; i++) {
        add_seed((char)(1 + i), state_after(held[i], events_before(held[i])));
    }
}

static bool appends_from(struct buffer input)
{
    struct buffer state = replaced(input, short_padding, padding);
    struct error error = {""};
    struct point_row point = {0};
    sqlite3 *db = open_fresh_database();
    fuzz_check(point_row_pack(&point, &state, &error) && point_row_write(&point, db, &error));
    sqlite3_close(db);
    buffer_free(&point.packed);
    buffer_free(&state);
    enum index_outcome outcome = append(&error);
    if (outcome == INDEX_FAILED) {
        fuzz_check(error.message[0] != '\0');
    }
    return outcome == INDEX_EXTENDED;
}

bool fuzz_try(struct text input)
{
    prepare();
    if (input.length == 0 || (uint8_t)input.data[0] > HELD_TRACES) {
        return false;
    }
    struct buffer state = {(char *)input.data + 1, input.length - 1, 0};
    if (input.data[0] == 0) {
        return appends_from(state);
    }
    struct held_trace *trace = held[input.data[0] - 1];
    return replays_from(trace, events_before(trace), state);
}
