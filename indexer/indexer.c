#include "indexer/indexer.h"

#include <stdlib.h>

#include "common/io.h"
#include "common/time_spec.h"
#include "indexer/dialects/call_names.h"
#include "indexer/dialects/dialect.h"
#include "indexer/stages.h"

struct job {
    const struct index_options *options;
    const char *kept_events;
    struct catalog catalog;
    struct input *input;
    struct survey survey;
    struct trace_span span;
    int64_t from_ts, to_ts;
    struct symbols *symbols;
    struct stages stages;
};

static void bind_type(void *context, struct event_type *type)
{
    const struct job *job = context;
    type->needs_values = dialect_bind(type, keeps_event(job->kept_events, type->name));
}

static void warn(const struct job *job, const char *message)
{
    if (job->options->on_warning) {
        job->options->on_warning(job->options->context, message);
    }
}

static void warn_of_idle_patterns(const struct job *job)
{
    for (const char *at = job->kept_events; *at; at += strspn(at, ", ")) {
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

static bool resolve_window(struct job *job, struct error *error)
{
    const struct index_options *options = job->options;
    const struct input_info *info = input_info(job->input);
    const struct survey *survey = &job->survey;
    job->span = (struct trace_span){
        .start_ns = survey->first_ts,
        .clock_ns = (int64_t)((uint64_t)survey->first_ts - (uint64_t)info->clock_offset),
        .dur = (int64_t)((uint64_t)survey->last_ts - (uint64_t)survey->first_ts),
        .has_epoch = info->has_epoch,
    };
    job->to_ts = INT64_MAX;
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
    struct buffer source = {0};
    for (size_t i = 0; i < job->options->trace_count; i++) {
        buffer_append_string(&source, i ? "\n" : "");
        text_append_utf8(&source, job->options->traces[i], strlen(job->options->traces[i]));
    }
    struct buffer kept = {0};
    text_append_utf8(&kept, job->kept_events, strlen(job->kept_events));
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
        .source = row_string(rows, buffer_string(&source)),
        .indexer_version = row_string(rows, TRACELITE_VERSION),
        .kept_events = row_string(rows, buffer_string(&kept)),
        .from_ts = job->options->from ? job->from_ts : UNKNOWN,
        .to_ts = job->options->to ? job->to_ts : UNKNOWN,
        .kept_pid = UNKNOWN,
        .extracted_from = row_string(rows, NULL),
    };
    buffer_free(&source);
    buffer_free(&kept);
}

static bool finish(struct job *job, struct error *error)
{
    struct row_batch rows = {0};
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
    return is_done && store_publish(job->stages.store, error);
}

static bool find_symbols(struct job *job, struct error *error)
{
    const struct symbols_options options = {
        .sysroot = job->options->sysroot,
        .kallsyms = job->options->kallsyms,
        .hostname = input_info(job->input)->hostname,
        .recorded_ns =
            job->span.has_epoch ? job->span.start_ns + input_info(job->input)->date_error : 0,
    };
    job->symbols = symbols_new(&options, error);
    return job->symbols != NULL;
}

static bool run(struct job *job, struct error *error)
{
    const struct index_options *options = job->options;
    if (options->arch && !architecture_named(options->arch)) {
        return error_set(error, "there is no architecture named %s", options->arch);
    }
    if (!check_output(options->output, options->traces, options->trace_count, options->force,
                      error)) {
        return false;
    }
    job->input =
        input_open(options->traces, options->trace_count, options->reader, &job->catalog, error);
    if (!job->input ||
        !survey_trace(job->input, may_have_switches(input_info(job->input), &job->catalog),
                      options->from || options->to, &job->survey, error) ||
        !resolve_window(job, error) || !find_symbols(job, error)) {
        return false;
    }
    const struct store_options store = {options->output, options->force, job->from_ts, job->to_ts,
                                        job->kept_events};
    job->stages.store = store_create(&store, error);
    job->stages.reader = job->stages.store ? input_read(job->input, error) : NULL;
    if (!job->stages.reader) {
        return false;
    }
    job->stages.replay =
        replay_new(&(struct replay_options){options, input_info(job->input), &job->catalog,
                                            &job->survey, job->symbols, job->from_ts, job->to_ts});
    return stages_replay(&job->stages, error) && finish(job, error);
}

bool index_traces(const struct index_options *options, struct error *error)
{
    struct job job = {
        .options = options,
        .kept_events = options->events ? options->events : "all",
        .catalog = {.hook = bind_type, .hook_context = &job},
        .stages = {.options = options, .summaries = summaries_new()},
    };
    bool is_done = run(&job, error);

    replay_free(job.stages.replay);
    symbols_free(job.symbols);
    summaries_free(job.stages.summaries);
    store_free(job.stages.store);
    if (job.stages.reader) {
        reader_close(job.stages.reader);
    }
    if (job.input) {
        input_close(job.input);
    }
    survey_free(&job.survey);
    for (size_t i = 0; i < job.catalog.types.count; i++) {
        dialect_unbind(job.catalog.types.items[i]);
    }
    catalog_free(&job.catalog);
    return is_done;
}
