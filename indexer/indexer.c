#include "indexer/indexer.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "common/shared_file.h"
#include "common/time_spec.h"
#include "common/watch.h"
#include "indexer/dialects/call_names.h"
#include "indexer/dialects/dialect.h"
#include "indexer/readers/live/live.h"
#include "indexer/settings.h"
#include "indexer/stages.h"
#include "schema/format.h"

/* The database that an append extends. */
struct earlier_run {
    sqlite3 *db; /* NULL if there is none */
    struct lock_wait wait;
    struct point_row point;
    struct codec state; /* in the order of save_point() */
};

struct job {
    struct index_options *options;
    struct settings settings;
    struct earlier_run earlier;
    struct catalog catalog;
    struct input *input;
    struct survey survey;
    struct trace_span span;
    int64_t from_ts, to_ts;
    struct symbols *symbols;
    struct marker marker;
    struct codec summaries_at_point;
    struct stages stages;
};

#define NAME(name, ...) name,
const char *const index_architectures[] = {ARCHITECTURES(NAME) NULL};

static const char *kept_events(const struct job *job)
{
    return job->options->events ? job->options->events : "all";
}

static void bind_type(void *context, struct event_type *type)
{
    const struct job *job = context;
    type->needs_values = dialect_bind(type, keeps_event(kept_events(job), type->name));
}

static void warn(const struct job *job, const char *message)
{
    if (job->options->on_warning) {
        job->options->on_warning(job->options->context, message);
    }
}

static void warn_of_omissions(const struct job *job)
{
    enum {
        MAX_OMISSIONS_TOLD = 5
    };
    for (size_t i = 0; input_omission(job->input, i); i++) {
        if (i == MAX_OMISSIONS_TOLD) {
            warn(job, "more files were left out");
            break;
        }
        warn(job, input_omission(job->input, i));
    }
}

static void warn_of_idle_patterns(const struct job *job)
{
    for (const char *at = kept_events(job); *at; at += strspn(at, ", ")) {
        char *pattern = xstrndup(at, strcspn(at, ", "));
        bool matches = !*pattern || strcmp(pattern, "none") == 0 || strcmp(pattern, "all") == 0;
        for (size_t i = 0; !matches && i < job->catalog.types.count; i++) {
            matches = keeps_event(pattern, job->catalog.types.items[i]->name);
        }
        if (!matches) {
            struct error warning;
            error_set(&warning, "--events '%s' matches no event of this trace", pattern);
            warn(job, warning.message);
        }
        at += strlen(pattern);
        free(pattern);
    }
}

static void set_span(struct job *job)
{
    const struct input_info *info = input_info(job->input);
    const struct survey *survey = &job->survey;
    job->span = (struct trace_span){
        .start_ns = survey->first_ts,
        .clock_ns = (int64_t)((uint64_t)survey->first_ts - (uint64_t)info->clock_offset),
        .dur = survey_since_first(survey, survey->last_ts),
        .has_epoch = info->has_epoch,
    };
}

static bool resolve_window(struct job *job, struct error *error)
{
    const struct index_options *options = job->options;
    if (options->from && !time_spec_resolve(options->from, &job->span, &job->from_ts, error)) {
        return error_wrap(error, "--from");
    }
    if (options->to && !time_spec_resolve(options->to, &job->span, &job->to_ts, error)) {
        return error_wrap(error, "--to");
    }
    return job->from_ts < job->to_ts ||
           error_set(error, "the window is empty: --to %s is not after --from %s", options->to,
                     options->from ? options->from : "0");
}

static void add_trace_row(const struct job *job, struct row_batch *rows)
{
    const struct input_info *info = input_info(job->input);
    const struct replay_totals *totals = replay_totals(job->stages.replay);
    bool has_events = job->survey.has_events;
    int64_t cpus = totals->cpus ? totals->cpus : info->cpus;
    struct buffer kept = {0};
    text_append_utf8(&kept, kept_events(job), strlen(kept_events(job)));
    struct time_text start_time = wall_time_format(job->span.start_ns);
    ADD_ROW(rows, TABLE_TRACE, trace_row) = (struct trace_row){
        .start_ns = has_events ? job->span.start_ns : UNKNOWN,
        .clock_ns = has_events ? job->span.clock_ns : UNKNOWN,
        .start_time = row_string(rows, has_events && info->has_epoch ? start_time.text : NULL),
        .dur = totals->dur,
        .hostname = row_string(rows, info->hostname),
        .kernel = row_string(rows, info->kernel),
        .arch = row_string(rows, totals->arch),
        .tracer = row_string(rows, info->tracer),
        .format = row_string(rows, info->format),
        .cpus = cpus ? cpus : UNKNOWN,
        .events = totals->events,
        .lost_events = totals->lost_events,
        .source = row_string(rows, job->settings.sources),
        .indexer_version = row_string(rows, TRACELITE_VERSION),
        .kept_events = row_string(rows, buffer_string(&kept)),
        .from_ts = job->options->from ? job->from_ts : UNKNOWN,
        .to_ts = job->options->to ? job->to_ts : UNKNOWN,
        .kept_pid = UNKNOWN,
        .extracted_from = row_string(rows, NULL),
    };
    buffer_free(&kept);
}

/* NULL if nothing keeps the file from growing, as far as can be told before the pass. */
static const char *obstacle_to_growth(const struct job *job)
{
    if (job->options->to) {
        return "it was indexed with --to";
    }
    return input_can_grow(job->input) ? NULL : ONLY_CTF_GROWS;
}

static bool save_point(struct job *job, struct point_row *point, struct error *error)
{
    struct codec state = {0};
    settings_transfer(&job->settings, &state);
    TRANSFER(&state, job->from_ts);
    bool done = true;
    if (codec_flag(&state, job->options->live != NULL)) {
        live_input_save(job->input, job->marker.mark, &state);
    } else {
        done = input_save(job->input, job->marker.mark, &state, error);
    }
    survey_transfer(&job->survey, &state);
    store_save(job->stages.store, &state);
    codec_append(&state, &job->summaries_at_point);
    codec_append(&state, &job->marker.replay);
    done = done && point_row_pack(point, &state.bytes, error);
    buffer_free(&state.bytes);
    return done;
}

/* The native CTF reader checks a file at each read, so its tracer may recycle one that is done. */
static bool check_input(const struct job *job, struct error *error)
{
    if (job->input && !input_can_grow(job->input)) {
        watch_look_again();
    }
    return watch_check(error);
}

static bool spares_input(const struct job *job, struct error *error)
{
    return !watch_has_read(job->options->output) ||
           error_set(error, "cannot write %s: it is part of the input", job->options->output);
}

static bool publish(struct job *job, struct error *error)
{
    struct point_row point = {.obstacle = obstacle_to_growth(job)};
    struct error reason;
    if (!point.obstacle && !save_point(job, &point, &reason)) {
        /* A new file is of use without a point, but an old one must not lose its own. */
        if (job->earlier.db) {
            *error = reason;
            return false;
        }
        point.obstacle = reason.message;
    }
    if (point.obstacle && job->options->append) {
        struct error warning;
        error_set(&warning, "%s cannot grow: %s", job->options->output, point.obstacle);
        warn(job, warning.message);
    }
    bool done = check_input(job, error) && spares_input(job, error) &&
                store_publish(job->stages.store, &point, error);
    buffer_free(&point.packed);
    return done;
}

static bool finish(struct job *job, struct error *error)
{
    struct row_batch rows = {0};
    warn_of_omissions(job);
    warn_of_idle_patterns(job);
    add_trace_row(job, &rows);
    bool is_done = replay_finish(job->stages.replay, &job->catalog, &rows, error);
    if (is_done) {
        job->span.dur = replay_totals(job->stages.replay)->dur;
        summaries_add(job->stages.summaries, &rows);
        summaries_finish(job->stages.summaries, &job->span, &rows);
        is_done = stages_drain(&job->stages, &rows, error);
    }
    row_batch_free(&rows);
    return is_done && publish(job, error);
}

static bool find_symbols(struct job *job, struct error *error)
{
    const struct symbols_options options = {
        .sysroot = job->options->sysroot,
        .kallsyms = job->options->kallsyms,
        .hostname = input_info(job->input)->hostname,
        .copies = input_info(job->input)->copies,
        .recorded_ns = job->span.has_epoch
                           ? saturated_sum(job->span.start_ns, input_info(job->input)->date_error)
                           : 0,
    };
    job->symbols = symbols_new(&options, error);
    return job->symbols != NULL;
}

static bool take_survey(struct job *job, struct error *error)
{
    survey_free(&job->survey);
    return survey_trace(job->input, may_have_switches(input_info(job->input), &job->catalog),
                        job->options->from || job->options->to, &job->survey, error);
}

static bool begin_anew(struct job *job, struct error *error)
{
    const struct index_options *options = job->options;
    settings_from_options(&job->settings, options);
    job->input = options->live ? live_input_open(options->live, &job->catalog, NULL, error)
                               : input_open(options->traces, options->trace_count, options->reader,
                                            &job->catalog, error);
    if (!job->input || !take_survey(job, error)) {
        return false;
    }
    set_span(job);
    return resolve_window(job, error);
}

static bool check_loaded(const struct job *job, struct error *error)
{
    return !job->earlier.state.has_failed ||
           error_set(error, "its resume point makes no sense; index the trace again");
}

/* No lock is held until the new rows are ready, so that readers wait as little as they can. */
static bool read_point(struct job *job, struct error *error)
{
    struct earlier_run *earlier = &job->earlier;
    earlier->wait = (struct lock_wait){"waiting for other programs to finish with the database",
                                       job->options->on_warning, job->options->context};
    earlier->db = shared_file_open(job->options->output, &earlier->wait, error);
    earlier->state.is_loading = true;
    return earlier->db && format_check(earlier->db, "main", error) &&
           point_row_read(&earlier->point, earlier->db, error) &&
           point_row_unpack(&earlier->point, &earlier->state.bytes, error);
}

static bool reopen(struct job *job, struct error *error)
{
    struct index_options *options = job->options;
    struct codec *state = &job->earlier.state;
    if (!read_point(job, error)) {
        return false;
    }
    settings_transfer(&job->settings, state);
    TRANSFER_WITHIN(state, job->from_ts, 0, INT64_MAX);
    if (!check_loaded(job, error) || !settings_impose(&job->settings, options, error)) {
        return false;
    }
    bool is_live = codec_flag(state, false);
    if (is_live != (options->live != NULL)) {
        return error_set(error, "it was made from %s; give another output",
                         is_live ? "a live session, not from files"
                                 : "files, not from a live session");
    }
    job->input = is_live ? live_input_open(options->live, &job->catalog, state, error)
                         : input_reopen(options->traces, options->trace_count, options->reader,
                                        &job->catalog, state, error);
    return job->input != NULL;
}

static bool resume_survey(struct job *job, struct error *error)
{
    survey_transfer(&job->survey, &job->earlier.state);
    if (!check_loaded(job, error) ||
        (mark_is_at_start(input_start(job->input)) && !take_survey(job, error))) {
        return false;
    }
    set_span(job);
    return true;
}

static bool resume_stages(struct job *job, struct error *error)
{
    struct codec *state = &job->earlier.state;
    store_load(job->stages.store, state, &job->catalog);
    summaries_transfer(job->stages.summaries, state);
    if (!mark_is_at_start(input_start(job->input))) {
        replay_transfer(job->stages.replay, state);
        codec_require(state, state->loaded == state->bytes.length);
    }
    buffer_free(&state->bytes);
    return check_loaded(job, error);
}

static bool make_pass(struct job *job, struct error *error)
{
    const struct index_options *options = job->options;
    struct stages *stages = &job->stages;
    const struct store_options store = {options->output,    options->force,   job->from_ts,
                                        job->to_ts,         kept_events(job), job->earlier.db,
                                        &job->earlier.point};
    settings_add_sources(&job->settings, options);
    stages->store = find_symbols(job, error) ? store_create(&store, error) : NULL;
    stages->reader = stages->store ? input_read(job->input, error) : NULL;
    if (!stages->reader) {
        return false;
    }
    stages->replay =
        replay_new(&(struct replay_options){options, input_info(job->input), &job->catalog,
                                            &job->survey, job->symbols, job->from_ts, job->to_ts});
    if (!obstacle_to_growth(job)) {
        marker_init(&job->marker, job->input, &job->survey);
        stages->marker = &job->marker;
    }
    bool done = (!job->earlier.db || resume_stages(job, error)) && stages_replay(stages, error);
    reader_close(stages->reader);
    return done && finish(job, error);
}

static enum index_outcome extend(struct job *job, struct error *error)
{
    bool is_open = reopen(job, error);
    if (is_open && !input_has_news(job->input)) {
        return watch_check(error) ? INDEX_UNCHANGED : INDEX_FAILED;
    }
    if (is_open && resume_survey(job, error) && make_pass(job, error)) {
        return INDEX_EXTENDED;
    }
    error_wrap(error, "cannot append to %s", job->options->output);
    return INDEX_FAILED;
}

static bool check_options(const struct index_options *options, struct error *error)
{
    if (options->arch && !architecture_named(options->arch)) {
        return error_set(error, "there is no architecture named %s", options->arch);
    }
    return index_check_append(options, error) &&
           check_output(options->output, options->traces, options->trace_count,
                        options->force || options->append, error);
}

bool index_check_append(const struct index_options *options, struct error *error)
{
    if (options->append && options->force) {
        return error_set(error, "--append extends a database and --force replaces it; give one");
    }
    return !options->append || !options->to ||
           error_set(error, "--append and --to do not go together: the file could not grow");
}

static void job_free(struct job *job)
{
    replay_free(job->stages.replay);
    symbols_free(job->symbols);
    summaries_free(job->stages.summaries);
    store_free(job->stages.store);
    if (job->input) {
        input_close(job->input);
    }
    survey_free(&job->survey);
    for (size_t i = 0; i < job->catalog.types.count; i++) {
        dialect_unbind(job->catalog.types.items[i]);
    }
    catalog_free(&job->catalog);
    marker_free(&job->marker);
    buffer_free(&job->summaries_at_point.bytes);
    settings_free(&job->settings);
    sqlite3_close(job->earlier.db);
    buffer_free(&job->earlier.point.packed);
    buffer_free(&job->earlier.state.bytes);
}

enum index_outcome index_traces(const struct index_options *options, struct error *error)
{
    if (!check_options(options, error)) {
        return INDEX_FAILED;
    }
    struct index_options settled = *options;
    struct job job = {
        .options = &settled,
        .catalog = {.hook = bind_type, .hook_context = &job},
        .to_ts = INT64_MAX,
        .stages = {.options = &settled,
                   .summaries = summaries_new(),
                   .summaries_at_point = &job.summaries_at_point},
    };
    enum index_outcome outcome = INDEX_FAILED;
    watch_begin();
    if (options->append && access(options->output, F_OK) == 0) {
        outcome = extend(&job, error);
    } else if (begin_anew(&job, error) && make_pass(&job, error)) {
        outcome = INDEX_CREATED;
    }
    /* A reader that lost its file has only the symptom to report. */
    if (outcome == INDEX_FAILED) {
        check_input(&job, error);
    }
    watch_end();
    job_free(&job);
    return outcome;
}
