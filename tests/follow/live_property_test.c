/*
 * Kernel traces with losses, passed through the live reader in random portions. Tracing a kernel
 * takes root and its modules, so the messages come from files, in the order of a relay's.
 */
#include <inttypes.h>

#include "indexer/readers/babeltrace/graph.h"
#include "indexer/readers/babeltrace/packets.h"
#include "indexer/readers/live/recorder.h"
#include "tests/support/growth.h"
#include "tests/support/simulator.h"

enum {
    EVENTS = 20000,
    MAX_PORTION = 9000,
    MAX_STREAMS = 4,
};

struct queue {
    bt_message_array_const messages;
    uint64_t at, count;
    bool has_ended;
};

struct playback {
    struct graph *graph;
    struct queue queues[MAX_STREAMS];
    struct recorder *recorder;
    struct live_news news;
};

static int64_t time_of(const bt_message *message)
{
    switch (bt_message_get_type(message)) {
    case BT_MESSAGE_TYPE_EVENT:
        return snapshot_time(bt_message_event_borrow_default_clock_snapshot_const(message));
    case BT_MESSAGE_TYPE_PACKET_BEGINNING:
        return snapshot_time(
            bt_message_packet_beginning_borrow_default_clock_snapshot_const(message));
    case BT_MESSAGE_TYPE_PACKET_END:
        return snapshot_time(bt_message_packet_end_borrow_default_clock_snapshot_const(message));
    default:
        return NO_TIME;
    }
}

/* NULL at the end. */
static struct queue *earliest_queue(struct playback *playback)
{
    struct queue *earliest = NULL;
    for (size_t i = 0; i < playback->graph->iterators.count; i++) {
        struct queue *queue = &playback->queues[i];
        if (!queue->has_ended && queue->at == queue->count) {
            queue->at = 0;
            queue->has_ended = bt_message_iterator_next(playback->graph->iterators.items[i],
                                                        &queue->messages, &queue->count) != 0;
        }
        if (!queue->has_ended && (!earliest || time_of(queue->messages[queue->at]) <
                                                   time_of(earliest->messages[earliest->at]))) {
            earliest = queue;
        }
    }
    return earliest;
}

/* The messages go to the recorder if there is one. Returns whether more follow. */
static bool play(struct playback *playback, uint64_t count)
{
    for (struct queue *queue; count > 0 && (queue = earliest_queue(playback)); count--) {
        if (playback->recorder) {
            recorder_take(playback->recorder, queue->messages[queue->at]);
        }
        bt_message_put_ref(queue->messages[queue->at++]);
    }
    return count == 0;
}

static struct playback playback_of(const char *trace)
{
    struct error error;
    struct playback playback = {graph_open(&trace, 1, &error), .recorder = recorder_new(false)};
    assert_non_null(playback.graph);
    return playback;
}

static enum index_outcome commit(struct playback *playback, const char *output, struct error *error)
{
    struct live_news news = recorder_flush(playback->recorder);
    live_news_add(&playback->news, &news);
    live_news_free(&news);
    enum index_outcome outcome = index_traces(
        &INDEX_OPTIONS("live", .output = output, .append = true, .live = &playback->news), error);
    live_news_clear(&playback->news);
    return outcome;
}

static void expect_commit(struct playback *playback, const char *output)
{
    struct error error;
    if (!commit(playback, output, &error)) {
        fail_msg("%s", error.message);
    }
}

static void disconnect(struct playback *playback)
{
    recorder_free(playback->recorder);
    playback->recorder = NULL;
    play(playback, UINT64_MAX);
    graph_release(playback->graph);
    live_news_free(&playback->news);
}

static const char *lossy_trace(uint64_t seed)
{
    const char *folder = scratch_path(formatted("lossy-%" PRIu64, seed));
    struct sim_options options = {
        seed, EVENTS, 5, 50, 3000, seed % 2 ? 4000 : 0, ctf_default_options(), NULL};
    options.trace.cpus = 2 + (unsigned)(seed % (MAX_STREAMS - 1));
    options.trace.packet_bytes = 4000;
    struct sim_totals totals;
    struct error error;
    assert_true(simulate(folder, &options, &totals, &error));
    assert_true(totals.discarded > 0);
    return folder;
}

static void any_portions_give_the_rows_of_the_stored_trace(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 2; seed++) {
        const char *trace = lossy_trace(seed);
        const char *output = formatted("%s-live.db", trace);
        struct playback playback = playback_of(trace);
        uint64_t random = seed;
        for (bool goes_on = true; goes_on;) {
            goes_on = play(&playback, 100 + random_below(&random, MAX_PORTION));
            expect_commit(&playback, output);
        }
        disconnect(&playback);
        /* A detail names the stream, which to a viewer is no file. */
        const char *issues = "SELECT ts, dur, kind, cpu, count FROM data_issues ORDER BY 1, 3, 4";
        struct db *whole = index_trace(trace);
        expect_rows(open_database(output), issues, query_rows(whole, issues));
        expect_same_relations(open_database(output), whole,
                              "SELECT name FROM main.sqlite_schema WHERE type = 'view' OR"
                              " name IN ('trace', 'data_issues', 'sqlite_stat1')");
    }
}

static enum index_outcome follow_script(const char *script, const char *output, struct error *error)
{
    struct playback playback = playback_of(write_script(script));
    play(&playback, UINT64_MAX);
    enum index_outcome outcome = commit(&playback, output, error);
    disconnect(&playback);
    return outcome;
}

static void a_cpu_is_unknown_between_two_connections(void **state)
{
    (void)state;
    const char *output = scratch_path("twice.db");
    struct error error;
    assert_true(follow_script("0 cpu0 sw 0>10; 100 cpu0 sw 10>11", output, &error));
    assert_true(follow_script("500 cpu0 sw 12>10; 600 cpu0 sw 10>0", output, &error));
    struct db *db = open_database(output);
    expect_sound(db);
    expect_rows(db, "SELECT kind, cpu, ts, dur FROM data_issues WHERE kind LIKE 'lost%'",
                "lost_packets|0|100|400");
    expect_rows(db, "SELECT tid, cpu_dur FROM threads WHERE tid IN (10, 11) ORDER BY 1",
                "10|200; 11|0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_portions_give_the_rows_of_the_stored_trace),
        cmocka_unit_test(a_cpu_is_unknown_between_two_connections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
