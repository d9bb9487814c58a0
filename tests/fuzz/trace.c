/* What is done with a trace that a fuzzer made. */
#include <sqlite3.h>
#include <stdlib.h>

#include "indexer/dialects/dialect.h"
#include "indexer/replay.h"
#include "indexer/summaries/summaries.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/transcript.h"

/* The indexer without its store, which would take most of the time of a short trace. */
struct pass {
    struct input *input;
    struct replay *replay;
    struct summaries *summaries;
    struct row_batch rows;
    int64_t latest_ts;
    bool has_events;
};

/* So that no path in a trace leads to a file of this machine. */
static const char *empty_sysroot(void)
{
    static const char *folder;
    return folder = folder ? folder : new_scratch_folder();
}

static void bind_type(void *context, struct event_type *type)
{
    (void)context;
    fuzz_check(is_valid_utf8(text_of(type->name)));
    for (uint32_t i = 0; i < type->field_count; i++) {
        fuzz_check(is_valid_utf8(text_of(type->fields[i].name)));
    }
    type->needs_values = dialect_bind(type, true);
}

static void check_values(const struct event_batch *batch, const struct event *event)
{
    fuzz_check(event->first + event->type->field_count <= batch->values.count);
    for (uint32_t i = 0; i < event->type->field_count; i++) {
        enum field_kind kind = event->type->fields[i].kind;
        union value value = batch_values(batch, event)[i];
        if ((kind == FIELD_TEXT || kind == FIELD_JSON) && value.text.length > 0) {
            fuzz_check((size_t)value.text.offset + value.text.length <= batch->text.length);
            fuzz_check(is_valid_utf8(batch_text(batch, value)));
        }
    }
}

static void check_batch(struct pass *pass, const struct event_batch *batch)
{
    for (const struct event *event = batch->events; event < batch->events + batch->count; event++) {
        fuzz_check(event->cpu >= NO_CPU && event->cpu < MAX_CPUS);
        if (event->type) {
            fuzz_check(!pass->has_events || event->ts >= pass->latest_ts);
            check_values(batch, event);
            pass->latest_ts = event->ts;
            pass->has_events = true;
        }
    }
}

static bool replay_all(struct pass *pass, struct reader *reader, struct error *error)
{
    static uint32_t thread_ids[BATCH_EVENTS];
    struct event_batch *pair = xcalloc(2, sizeof *pair);
    struct event_batch *batches[] = {&pair[0], &pair[1]};
    bool is_done = reader_next(reader, batches[0], error);
    while (is_done && batches[0]->count > 0) {
        check_batch(pass, batches[0]);
        is_done = reader_next(reader, batches[1], error);
        bool is_last = batches[1]->count == 0;
        is_done = is_done && replay_batch(pass->replay, batches, is_last ? 1 : 2, is_last,
                                          thread_ids, &pass->rows, error);
        summaries_add(pass->summaries, &pass->rows);
        row_batch_clear(&pass->rows);
        struct event_batch *replayed = batches[0];
        batches[0] = batches[1];
        batches[1] = replayed;
    }
    batch_free(&pair[0]);
    batch_free(&pair[1]);
    free(pair);
    return is_done;
}

static void replay_input(struct pass *pass, const struct catalog *catalog,
                         const struct survey *survey, struct error *error)
{
    struct reader *reader = input_read(pass->input, error);
    if (!reader) {
        return;
    }
    const struct index_options options = {.checkpoint_every = 16};
    struct symbols *symbols =
        symbols_new(&(struct symbols_options){.sysroot = empty_sysroot()}, error);
    fuzz_check(symbols != NULL);
    pass->summaries = summaries_new();
    pass->replay = replay_new(&(struct replay_options){&options, input_info(pass->input), catalog,
                                                       survey, symbols, 0, INT64_MAX});
    bool is_done = replay_all(pass, reader, error);
    reader_close(reader);
    if (is_done && replay_finish(pass->replay, catalog, &pass->rows, error)) {
        const struct trace_span span = {.dur = replay_totals(pass->replay)->dur};
        summaries_add(pass->summaries, &pass->rows);
        summaries_finish(pass->summaries, &span, &pass->rows);
    }
    row_batch_free(&pass->rows);
    replay_free(pass->replay);
    summaries_free(pass->summaries);
    symbols_free(symbols);
}

static bool read_and_replay(const char *path)
{
    struct error error;
    struct survey survey = {0};
    struct catalog catalog = {.hook = bind_type};
    struct pass pass = {.input = input_open(&path, 1, READER_NATIVE, &catalog, &error)};
    if (pass.input) {
        bool has_switches = may_have_switches(input_info(pass.input), &catalog);
        if (survey_trace(pass.input, has_switches, false, &survey, &error)) {
            replay_input(&pass, &catalog, &survey, &error);
        }
        input_close(pass.input);
    }
    survey_free(&survey);
    for (size_t i = 0; i < catalog.types.count; i++) {
        dialect_unbind(catalog.types.items[i]);
    }
    catalog_free(&catalog);
    return pass.has_events;
}

static int expect_ok(void *context, int count, char **values, char **names)
{
    (void)context;
    (void)count;
    (void)names;
    if (strcmp(values[0], "ok") != 0) {
        fuzz_fail(values[0], __FILE__, __LINE__);
    }
    return SQLITE_OK;
}

static void index_and_check(const char *path)
{
    static const char *output;
    output = output ? output : scratch_path("fuzzed.db");
    const struct index_options options = {
        .traces = &path,
        .trace_count = 1,
        .output = output,
        .force = true,
        .sysroot = empty_sysroot(),
        .reader = READER_NATIVE,
        .jobs = 1,
    };
    struct error error = {""};
    if (!index_traces(&options, &error)) {
        fuzz_check(error.message[0] != '\0');
        return;
    }
    sqlite3 *db = NULL;
    fuzz_check(sqlite3_open_v2(output, &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK);
    if (sqlite3_exec(db, "PRAGMA integrity_check; SELECT 'ok', max(length(fields)) FROM events",
                     expect_ok, NULL, NULL) != SQLITE_OK) {
        fuzz_fail(sqlite3_errmsg(db), __FILE__, __LINE__);
    }
    sqlite3_close(db);
}

bool fuzz_trace(const char *path)
{
    bool has_events = read_and_replay(path);
    if (has_events && fuzz_is_thorough()) {
        index_and_check(path);
    }
    return has_events;
}
