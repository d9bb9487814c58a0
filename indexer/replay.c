#include "indexer/replay.h"

#include <stdlib.h>

#include "indexer/copies.h"
#include "indexer/dialects/dialect.h"

enum {
    MAX_WARNINGS = 20,
};

struct cpu_history {
    bool is_counted;
    bool is_observed;
    bool is_past_survey;   /* it has had a switch or a loss */
    uint64_t barren_batch; /* 1 + the last batch from which no switch of it was found ahead */
};

struct replay {
    struct replay_options options;
    struct machine *machine;
    struct translator *translator;
    struct copies *copies; /* or NULL */
    struct replay_totals totals;
    ARRAY(struct cpu_history) cpus;
    int64_t now;
    int64_t loss_until;
    bool has_outlasted_limit;
    unsigned warnings, tracer_warnings;
    struct error first_damage, latest_damage;

    /* Where the replay stands. */
    struct event_batch *const *batches;
    size_t batch_count, batches_seen;
    uint64_t batch_number;
    size_t next_position;
    bool is_last;
};

static int64_t relative(const struct replay *replay, int64_t ts)
{
    return survey_since_first(replay->options.survey, ts);
}

static bool hides_what_follows(const struct replay *replay, const struct event_batch *batch,
                               const struct event *event)
{
    const struct notice *notice = &batch->notices.items[event->first];
    /* A loss that begins now is already reckoned with. */
    return dialect_is_kernel(notice->producer) &&
           (notice->kind == NOTICE_GAP ||
            (notice->kind == NOTICE_LOSS && relative(replay, event->ts) > replay->now));
}

static const struct event_batch *look_at(struct replay *replay, size_t ahead)
{
    replay->batches_seen = ahead < replay->batches_seen ? replay->batches_seen : ahead + 1;
    return replay->batches[ahead];
}

static int64_t foresee(void *context, int32_t cpu)
{
    struct replay *replay = context;
    struct cpu_history *history = ARRAY_AT(replay->cpus, cpu);
    int64_t surveyed = survey_first_tid(replay->options.survey, cpu);
    if (!history->is_past_survey && surveyed != UNKNOWN) {
        return surveyed;
    }
    if (history->barren_batch == replay->batch_number + 1) {
        return UNKNOWN;
    }
    for (size_t ahead = 0; ahead < replay->batch_count; ahead++) {
        const struct event_batch *batch = look_at(replay, ahead);
        for (size_t i = ahead ? 0 : replay->next_position; i < batch->count; i++) {
            const struct event *event = &batch->events[i];
            if (event->cpu != cpu) {
                continue;
            }
            if (!event->type && hides_what_follows(replay, batch, event)) {
                return UNKNOWN;
            }
            if (event->type && dialect_action_kind(event->type) == ACTION_SWITCH &&
                !copies_repeats_last_switch(replay->copies, batch, event)) {
                return dialect_outgoing_tid(event->type, batch_values(batch, event));
            }
        }
    }
    history->barren_batch = replay->batch_number + 1;
    return UNKNOWN;
}

static void warn(void *context, const char *message)
{
    const struct index_options *options = ((const struct replay *)context)->options.index;
    if (options->on_warning) {
        options->on_warning(options->context, message);
    }
}

static bool declares(const struct catalog *catalog, enum action_kind kind)
{
    for (size_t i = 0; i < catalog->types.count; i++) {
        if (dialect_action_kind(catalog->types.items[i]) == kind) {
            return true;
        }
    }
    return false;
}

bool may_have_switches(const struct input_info *info, const struct catalog *catalog)
{
    return info->finds_types_late || declares(catalog, ACTION_SWITCH);
}

struct replay *replay_new(const struct replay_options *options)
{
    struct replay *replay = xcalloc(1, sizeof *replay);
    replay->options = *options;
    const struct catalog *catalog = options->catalog;
    replay->machine = machine_new(&(struct machine_options){
        .has_switches = options->survey->has_switches,
        .has_forks = declares(catalog, ACTION_FORK),
        .has_frees = declares(catalog, ACTION_FREE),
        .has_calls = options->info->finds_types_late || declares(catalog, ACTION_CALL_EXIT),
        .has_interrupts = declares(catalog, ACTION_INTERRUPT_EXIT),
        .has_block_completions =
            options->info->finds_types_late || declares(catalog, ACTION_BLOCK_COMPLETE),
        .checkpoint_every = options->index->checkpoint_every,
        .from_ts = options->from_ts,
        .to_ts = options->to_ts,
        .foresee = foresee,
        .warn = warn,
        .context = replay,
        .symbols = options->symbols,
    });
    replay->translator = translator_new(catalog, options->index->arch, replay->machine);
    replay->copies = copies_new(catalog, options->info->hides_channels);
    replay->totals.arch = translator_arch(replay->translator);
    return replay;
}

void replay_free(struct replay *replay)
{
    if (replay) {
        copies_free(replay->copies);
        translator_free(replay->translator);
        machine_free(replay->machine);
        free(replay->cpus.items);
        free(replay);
    }
}

bool replay_wants_ahead(const struct replay *replay, const struct event_batch *batch)
{
    return batch->notices.count > 0 || replay->loss_until > replay->now ||
           machine_is_doubtful(replay->machine);
}

static bool an_event_follows(struct replay *replay)
{
    for (size_t ahead = 0; ahead < replay->batch_count; ahead++) {
        const struct event_batch *batch = look_at(replay, ahead);
        for (size_t i = ahead ? 0 : replay->next_position; i < batch->count; i++) {
            if (batch->events[i].type) {
                return true;
            }
        }
    }
    return !replay->is_last;
}

static bool report_damage(struct replay *replay, struct text detail, struct error *error)
{
    const struct index_options *options = replay->options.index;
    struct error damage;
    error_set(&damage, "%.*s", (int)detail.length, detail.data);
    if (options->strict) {
        return error_set(error, "the trace is damaged: %s", damage.message);
    }
    /* A file that holds every CPU tells of its damage once for each. */
    if (strcmp(damage.message, replay->latest_damage.message) == 0) {
        return true;
    }
    replay->latest_damage = damage;
    if (replay->warnings == 0) {
        replay->first_damage = damage;
    }
    /* With no event at all, the damage becomes the error instead. */
    if (++replay->warnings > MAX_WARNINGS + 1 || !replay->options.survey->has_events) {
        return true;
    }
    if (replay->warnings > MAX_WARNINGS) {
        warn(replay, "there is more damage: see data_issues");
    } else if (options->on_damage) {
        options->on_damage(options->context, damage.message);
    } else {
        warn(replay, damage.message);
    }
    return true;
}

static void relay_warning(struct replay *replay, struct text detail)
{
    if (++replay->tracer_warnings <= MAX_WARNINGS) {
        struct error warning;
        error_set(&warning, "%.*s", (int)detail.length, detail.data);
        warn(replay, warning.message);
    }
}

static struct data_issue issue_of(const struct replay *replay, const struct event *event,
                                  const struct notice *notice)
{
    static const char *const kinds[] = {
        [CAUSE_NONE] = "inconsistent_state",       [CAUSE_LOST_EVENTS] = "lost_events",
        [CAUSE_LOST_PACKETS] = "lost_packets",     [CAUSE_DAMAGED_INPUT] = "damaged_input",
        [CAUSE_UNPARSED_INPUT] = "unparsed_input", [CAUSE_TIME_ORDER] = "time_order",
        [CAUSE_TRACER_REMARK] = "tracer_warning",  [CAUSE_TRACER_WARNING] = "tracer_warning",
    };
    return (struct data_issue){
        .kind = kinds[notice->cause],
        .cpu = event->cpu,
        .end = relative(replay, notice->end),
        .count = notice->count < 0 ? UNKNOWN : notice->count,
        .detail = batch_text(replay->batches[0], notice->detail),
    };
}

static void count_cpu(struct replay *replay, int32_t cpu)
{
    if (cpu != NO_CPU) {
        struct cpu_history *history = ARRAY_AT(replay->cpus, cpu);
        replay->totals.cpus += !history->is_counted;
        history->is_counted = true;
    }
}

static void observe_cpu(struct replay *replay, int32_t cpu)
{
    if (cpu != NO_CPU) {
        count_cpu(replay, cpu);
        replay->cpus.items[cpu].is_observed = true;
    }
    machine_observe_cpu(replay->machine, replay->now, cpu);
}

/* Where one stream holds the events of all CPUs, each is observed from its first. */
static void observe_by_event(struct replay *replay, const struct event *event)
{
    if (event->cpu != NO_CPU && !ARRAY_AT(replay->cpus, event->cpu)->is_observed &&
        dialect_is_kernel(event->type->producer)) {
        /* So that the event itself is seen, if it is the CPU's next switch. */
        replay->next_position--;
        observe_cpu(replay, event->cpu);
        replay->next_position++;
    }
}

static void apply_loss(struct replay *replay, const struct data_issue *loss, bool is_kernel)
{
    if (loss->count != UNKNOWN) {
        replay->totals.lost_events = saturated_sum(replay->totals.lost_events, loss->count);
    }
    if (is_kernel && loss->end != FOREVER && loss->end > replay->loss_until) {
        replay->loss_until = loss->end;
    }
    if (is_kernel && loss->cpu != NO_CPU) {
        replay->cpus.items[loss->cpu].is_past_survey = true;
    }
    machine_note_loss(replay->machine, replay->now, loss, is_kernel);
}

/* Another channel's start does not end a loss of the CPU, as a later chunk's does. */
static bool joins_other_channels(const struct replay *replay, int32_t cpu)
{
    return replay->options.info->hides_channels && cpu != NO_CPU &&
           replay->cpus.items[cpu].is_observed;
}

static bool apply_notice(struct replay *replay, const struct event *event, struct error *error)
{
    const struct notice *notice = &replay->batches[0]->notices.items[event->first];
    /* The trace ends at its last event, whatever its packets say. */
    int64_t ts = relative(replay, event->ts);
    if (ts > replay->now && ts <= MAX_TRACE_DUR && an_event_follows(replay)) {
        replay->now = ts;
    }
    count_cpu(replay, event->cpu);
    bool is_kernel = dialect_is_kernel(notice->producer);
    if (notice->kind == NOTICE_LOSS || notice->kind == NOTICE_FAULT) {
        struct data_issue issue = issue_of(replay, event, notice);
        if (notice->kind == NOTICE_LOSS) {
            apply_loss(replay, &issue, is_kernel);
        } else {
            machine_note_fault(replay->machine, replay->now, &issue);
        }
        if (notice->cause == CAUSE_TRACER_WARNING) {
            relay_warning(replay, issue.detail);
        }
        bool is_damage =
            notice->cause == CAUSE_DAMAGED_INPUT || notice->cause == CAUSE_UNPARSED_INPUT;
        return !is_damage || report_damage(replay, issue.detail, error);
    }
    if (is_kernel && notice->kind == NOTICE_BEGIN && !joins_other_channels(replay, event->cpu)) {
        observe_cpu(replay, event->cpu);
    } else if (is_kernel && notice->kind == NOTICE_GAP) {
        machine_begin_gap(replay->machine, replay->now, event->cpu);
    } else if (is_kernel) {
        machine_end_gap(replay->machine, replay->now, event->cpu);
    }
    return true;
}

static bool report_outlasted_limit(struct replay *replay, struct error *error)
{
    if (replay->has_outlasted_limit) {
        return true;
    }
    replay->has_outlasted_limit = true;
    const struct data_issue damage = {
        .kind = "damaged_input",
        .cpu = NO_CPU,
        .count = UNKNOWN,
        .detail = text_of("the trace lasts more than the limit of " MAX_TRACE_DUR_IN_WORDS
                          "; the events past it are given the last time before it"),
    };
    machine_note_fault(replay->machine, replay->now, &damage);
    return report_damage(replay, damage.detail, error);
}

bool replay_batch(struct replay *replay, struct event_batch *const *batches, size_t batch_count,
                  bool is_last, uint32_t *thread_ids, struct row_batch *rows, struct error *error)
{
    replay->batches = batches;
    replay->batch_count = batch_count;
    replay->batches_seen = 1;
    replay->is_last = is_last;
    machine_set_output(replay->machine, rows);
    struct event_batch *batch = batches[0];
    const int64_t first_ts = replay->options.survey->first_ts;
    const bool has_mixed_streams = replay->options.info->finds_types_late;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        struct event *event = &batch->events[i];
        replay->next_position = i + 1;
        if (!event->type) {
            if (!apply_notice(replay, event, error)) {
                return false;
            }
            continue;
        }
        uint64_t ts = (uint64_t)event->ts - (uint64_t)first_ts;
        if (ts <= MAX_TRACE_DUR) {
            replay->now = (int64_t)ts > replay->now ? (int64_t)ts : replay->now;
        } else if (event->ts > first_ts && !report_outlasted_limit(replay, error)) {
            return false;
        }
        event->ts = replay->now;
        if (has_mixed_streams || event->type->cpu_value) {
            observe_by_event(replay, event);
        }
        const struct action *action =
            translate(replay->translator, batch, event, ++replay->totals.events);
        if (action->kind == ACTION_SWITCH && event->cpu != NO_CPU) {
            count_cpu(replay, event->cpu);
            replay->cpus.items[event->cpu].is_past_survey = true;
        }
        thread_ids[i] = replay->copies
                            ? copies_apply(replay->copies, replay->machine, batch, event, action)
                            : machine_apply(replay->machine, event->ts, event->cpu, action);
    }
    replay->batch_number++;
    replay->totals.dur = replay->now;
    return true;
}

static void transfer_message(struct codec *codec, struct error *error)
{
    struct text message = codec_text(codec, text_of(error->message));
    if (codec->is_loading && codec_require(codec, message.data != NULL)) {
        error_set(error, "%s", message.data);
    }
}

TRANSFERS_ALL_OF(cpu_history, 11);

static void transfer_histories(struct replay *replay, struct codec *codec)
{
    size_t count = (size_t)codec_number_within(codec, (int64_t)replay->cpus.count, 0, MAX_CPUS);
    for (size_t cpu = 0; cpu < count && !codec->has_failed; cpu++) {
        struct cpu_history *history = ARRAY_AT(replay->cpus, cpu);
        TRANSFER_FLAG(codec, history->is_counted);
        TRANSFER_FLAG(codec, history->is_observed);
        TRANSFER_FLAG(codec, history->is_past_survey);
        replay->totals.cpus += codec->is_loading && history->is_counted;
    }
}

TRANSFERS_ALL_OF(replay, 2258);

void replay_transfer(struct replay *replay, struct codec *codec)
{
    TRANSFER_WITHIN(codec, replay->now, 0, MAX_TRACE_DUR);
    codec_require(codec, replay->options.survey->first_ts <= FOREVER - replay->now);
    TRANSFER_FLAG(codec, replay->has_outlasted_limit);
    TRANSFER(codec, replay->loss_until);
    TRANSFER_TALLY(codec, replay->totals.events);
    TRANSFER_WITHIN(codec, replay->totals.lost_events, 0, INT64_MAX);
    TRANSFER_WITHIN(codec, replay->warnings, 0, UINT32_MAX);
    TRANSFER_WITHIN(codec, replay->tracer_warnings, 0, UINT32_MAX);
    transfer_message(codec, &replay->first_damage);
    transfer_message(codec, &replay->latest_damage);
    transfer_histories(replay, codec);
    translator_transfer(replay->translator, replay->options.catalog, codec);
    copies_transfer(replay->copies, codec);
    machine_transfer(replay->machine, codec, replay->now);
    if (codec->is_loading) {
        replay->totals.dur = replay->now;
        replay->totals.arch = translator_arch(replay->translator);
    }
}

size_t replay_batches_seen(const struct replay *replay)
{
    return replay->batches_seen;
}

const struct replay_totals *replay_totals(const struct replay *replay)
{
    return &replay->totals;
}

bool replay_finish(struct replay *replay, const struct catalog *catalog, struct row_batch *rows,
                   struct error *error)
{
    if (replay->totals.events == 0 && replay->warnings > 0) {
        return error_set(error, "no event can be read: %s", replay->first_damage.message);
    }
    machine_set_output(replay->machine, rows);
    translator_finish(replay->translator, catalog, rows);
    machine_finish(replay->machine);
    return true;
}
