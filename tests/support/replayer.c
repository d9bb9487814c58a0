#include "tests/support/replayer.h"

#include <stdlib.h>

#include "indexer/dialects/dialect.h"
#include "indexer/replay.h"
#include "indexer/summaries/summaries.h"
#include "tests/support/invariants.h"
#include "tests/support/test.h"

/* Hashes of all that a replay gave. */
struct digest {
    uint64_t tables[TABLE_COUNT];
    uint64_t threads, warnings, totals;
};

struct run {
    struct held_trace *trace;
    size_t batch, event; /* the next */
    int64_t loaded_ts;
    struct digest digest;
    struct invariants *invariants; /* NULL unless it is replayed whole and unbroken */
    struct row_batch rows;
    struct event_batch part, rest;

    struct index_options options;
    struct survey survey;
    struct symbols *symbols;
    struct replay *replay;
    struct summaries *summaries;
};

static void expect_success(bool is_done, const struct error *error)
{
    if (!is_done) {
        fail_msg("%s", error->message);
    }
}

static void bind_type(void *context, struct event_type *type)
{
    (void)context;
    type->needs_values = dialect_bind(type, true);
}

struct held_trace *held_trace_new(void)
{
    struct held_trace *trace = xcalloc(1, sizeof *trace);
    trace->catalog.hook = bind_type;
    return trace;
}

struct held_trace *hold_trace(const char *const *paths, size_t count)
{
    struct held_trace *trace = held_trace_new();
    struct error error;
    trace->input = input_open(paths, count, READER_AUTO, &trace->catalog, &error);
    expect_success(trace->input != NULL, &error);
    trace->info = *input_info(trace->input);
    bool has_switches = may_have_switches(&trace->info, &trace->catalog);
    expect_success(survey_trace(trace->input, has_switches, false, &trace->survey, &error), &error);
    struct reader *reader = input_read(trace->input, &error);
    expect_success(reader != NULL, &error);
    struct event_batch *batch = NULL;
    do {
        batch = xcalloc(1, sizeof *batch);
        *ARRAY_ADD(trace->batches) = batch;
        expect_success(reader_next(reader, batch, &error), &error);
        trace->length += batch->count;
    } while (batch->count > 0);
    reader_close(reader);
    return trace;
}

void held_trace_free(struct held_trace *trace)
{
    for (size_t i = 0; i < trace->batches.count; i++) {
        batch_free(trace->batches.items[i]);
        free(trace->batches.items[i]);
    }
    free(trace->batches.items);
    if (trace->input) {
        input_close(trace->input);
    }
    survey_free(&trace->survey);
    for (size_t i = 0; i < trace->catalog.types.count; i++) {
        dialect_unbind(trace->catalog.types.items[i]);
    }
    catalog_free(&trace->catalog);
    free(trace);
}

static uint64_t mixed(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ hash >> 29;
}

static uint64_t mixed_text(uint64_t hash, struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        hash = mixed(hash, (uint8_t)text.data[i]);
    }
    return mixed(hash, text.data != NULL);
}

static void note_warning(void *context, const char *message)
{
    struct digest *digest = context;
    digest->warnings = mixed_text(digest->warnings, text_of(message));
}

/* Rows with a key may come in any order, as the store sorts them. */
static void digest_row(struct run *run, enum table table, const int64_t *row)
{
    const struct table_info *info = &table_infos[table];
    bool has_key = info->arrival == ARRIVAL_TIMED;
    uint64_t hash = 0;
    for (unsigned i = has_key; i < info->width; i++) {
        hash = info->text_members >> i & 1 ? mixed_text(hash, row_batch_text(&run->rows, row[i]))
                                           : mixed(hash, (uint64_t)row[i]);
    }
    uint64_t *sum = &run->digest.tables[table];
    *sum = has_key ? *sum + hash : mixed(*sum, hash);
    const struct row_key *key = (const struct row_key *)row;
    if (has_key && key->ts != UNKNOWN && key->ts < run->loaded_ts) {
        assert_true(key->order < 0);
    }
}

static void digest_rows(struct run *run)
{
    if (run->invariants) {
        invariants_check(run->invariants, &run->rows, replay_totals(run->replay)->dur);
    }
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        for (size_t at = 0; at < run->rows.tables[table].count; at += table_infos[table].width) {
            digest_row(run, table, run->rows.tables[table].items + at);
        }
    }
    row_batch_clear(&run->rows);
}

/* The bindings are made again too, so that nothing of an earlier replay is left in them. */
static void begin_replay(struct run *run, const struct survey *survey)
{
    struct held_trace *trace = run->trace;
    for (size_t i = 0; i < trace->catalog.types.count; i++) {
        dialect_unbind(trace->catalog.types.items[i]);
        bind_type(NULL, trace->catalog.types.items[i]);
    }
    struct error error;
    run->symbols = symbols_new(&(struct symbols_options){0}, &error);
    expect_success(run->symbols != NULL, &error);
    run->summaries = summaries_new();
    run->replay = replay_new(&(struct replay_options){
        .index = &run->options,
        .info = &trace->info,
        .catalog = &trace->catalog,
        .survey = survey,
        .symbols = run->symbols,
        .to_ts = INT64_MAX,
    });
}

static void end_replay(struct run *run)
{
    replay_free(run->replay);
    summaries_free(run->summaries);
    symbols_free(run->symbols);
    survey_free(&run->survey);
    run->survey = (struct survey){0};
}

static struct run *run_new(struct held_trace *trace)
{
    struct run *run = xcalloc(1, sizeof *run);
    run->trace = trace;
    run->options = (struct index_options){.on_warning = note_warning, .context = &run->digest};
    run->options.checkpoint_every = trace->length / 20 + 1;
    return run;
}

static void run_free(struct run *run)
{
    end_replay(run);
    row_batch_free(&run->rows);
    invariants_free(run->invariants);
    free(run);
}

static struct buffer save(struct run *run, struct survey *survey)
{
    struct codec codec = {0};
    survey_transfer(survey, &codec);
    replay_transfer(run->replay, &codec);
    summaries_transfer(run->summaries, &codec);
    return codec.bytes;
}

static bool load(struct run *run, struct buffer state)
{
    struct codec codec = {.is_loading = true, .bytes = state};
    survey_transfer(&run->survey, &codec);
    begin_replay(run, &run->survey);
    replay_transfer(run->replay, &codec);
    summaries_transfer(run->summaries, &codec);
    return codec_require(&codec, codec.loaded == state.length);
}

/* It borrows all that the events refer to. */
static void copy_events(struct event_batch *copy, const struct event_batch *batch, size_t first,
                        size_t count)
{
    memcpy(copy->events, batch->events + first, count * sizeof *copy->events);
    copy->count = count;
    copy->values.items = batch->values.items;
    copy->notices.items = batch->notices.items;
    copy->text = batch->text;
}

static void pass_events(struct run *run, size_t count)
{
    struct event_batch *const *batches = run->trace->batches.items;
    for (run->event += count; run->event >= batches[run->batch]->count && run->event > 0;) {
        run->event -= batches[run->batch++]->count;
    }
}

/* Replays up to so many events as one batch, and returns how many there were. */
static size_t step(struct run *run, size_t count)
{
    struct event_batch *const *held = run->trace->batches.items + run->batch;
    size_t left = held[0]->count - run->event;
    if (left == 0) {
        return 0;
    }
    count = count < left ? count : left;
    copy_events(&run->part, held[0], run->event, count);
    copy_events(&run->rest, held[0], run->event + count, left - count);
    struct event_batch *const batches[] = {&run->part, &run->rest, held[1]};
    uint32_t thread_ids[BATCH_EVENTS];
    struct error error;
    expect_success(replay_batch(run->replay, batches, COUNT_OF(batches), held[1]->count == 0,
                                thread_ids, &run->rows, &error),
                   &error);
    for (size_t i = 0; i < count; i++) {
        run->digest.threads =
            mixed(run->digest.threads, run->part.events[i].type ? thread_ids[i] : 0);
    }
    summaries_add(run->summaries, &run->rows);
    digest_rows(run);
    pass_events(run, count);
    return count;
}

static void finish(struct run *run)
{
    struct error error;
    if (replay_finish(run->replay, &run->trace->catalog, &run->rows, &error)) {
        const struct replay_totals *totals = replay_totals(run->replay);
        summaries_add(run->summaries, &run->rows);
        summaries_finish(run->summaries, &(struct trace_span){.dur = totals->dur}, &run->rows);
        digest_rows(run);
        if (run->invariants) {
            invariants_check_end(run->invariants);
        }
        uint64_t hash = mixed(mixed(0, totals->events), totals->lost_events);
        run->digest.totals =
            mixed_text(mixed(mixed(hash, totals->cpus), totals->dur), text_of(totals->arch));
    }
}

static size_t move_to_new_replay(struct run *run)
{
    struct buffer state = save(run, &run->trace->survey);
    /* Freeing a replay may warn of what it had yet to write. */
    uint64_t warnings = run->digest.warnings;
    end_replay(run);
    run->digest.warnings = warnings;
    assert_true(load(run, state));
    struct buffer again = save(run, &run->survey);
    assert_int_equal(again.length, state.length);
    assert_memory_equal(again.data, state.data, state.length);
    size_t length = state.length;
    buffer_free(&state);
    buffer_free(&again);
    return length;
}

/* A `load_every` of 0 never loads. */
static struct digest digest_of(struct held_trace *trace, uint64_t seed, size_t most_events,
                               unsigned load_every, size_t *most_bytes)
{
    struct run *run = run_new(trace);
    run->invariants = load_every ? NULL : invariants_new();
    begin_replay(run, &trace->survey);
    do {
        uint64_t chance = random_next(&seed);
        if (load_every && (chance % load_every == 0 || *most_bytes == 0)) {
            size_t bytes = move_to_new_replay(run);
            *most_bytes = bytes > *most_bytes ? bytes : *most_bytes;
            if (run->part.count > 0 && run->part.events[run->part.count - 1].type) {
                run->loaded_ts = run->part.events[run->part.count - 1].ts;
            }
        }
    } while (step(run, 1 + random_below(&seed, most_events)) > 0);
    finish(run);
    struct digest digest = run->digest;
    run_free(run);
    return digest;
}

void expect_sound_replay(struct held_trace *trace)
{
    digest_of(trace, 0, BATCH_EVENTS, 0, NULL);
}

size_t expect_same_when_loaded(struct held_trace *trace, uint64_t seed, size_t most_events,
                               unsigned load_every)
{
    size_t most_bytes = 0;
    struct digest unbroken = digest_of(trace, seed, most_events, 0, &most_bytes);
    struct digest loaded = digest_of(trace, seed, most_events, load_every, &most_bytes);
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        if (loaded.tables[table] != unbroken.tables[table]) {
            fail_msg("with seed %llu, loading changes the rows of %s", (unsigned long long)seed,
                     table_infos[table].name);
        }
    }
    assert_int_equal(loaded.threads, unbroken.threads);
    assert_int_equal(loaded.warnings, unbroken.warnings);
    assert_int_equal(loaded.totals, unbroken.totals);
    return most_bytes;
}

struct buffer state_after(struct held_trace *trace, size_t events)
{
    struct run *run = run_new(trace);
    begin_replay(run, &trace->survey);
    while (events > 0) {
        events -= step(run, events);
    }
    struct buffer state = save(run, &trace->survey);
    run_free(run);
    return state;
}

bool replays_from(struct held_trace *trace, size_t events, struct buffer state)
{
    struct run *run = run_new(trace);
    bool is_loaded = load(run, state);
    if (is_loaded) {
        pass_events(run, events);
        while (step(run, BATCH_EVENTS) > 0) {
        }
        finish(run);
    }
    run_free(run);
    return is_loaded;
}
