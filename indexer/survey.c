#include "indexer/survey.h"

#include <stdlib.h>

#include "indexer/dialects/dialect.h"

enum {
    /* A CPU that has not switched within this many of its events is given up on. */
    MAX_EVENTS_PER_CPU = 4 * 1024 * 1024,
    /* Where types are found as they come, this many batches show what was recorded, and on what. */
    SAMPLE_BATCHES = 16,
};

enum cpu_phase {
    CPU_UNSEEN,
    CPU_SEARCHING,
    CPU_SETTLED,
};

struct cpu_survey {
    enum cpu_phase phase;
    bool has_tid;
    int64_t tid;
    uint64_t events;
};

struct search {
    struct survey *survey;
    struct reader *reader;
    size_t searching; /* CPUs */
    bool may_skip;
    bool gave_up;
};

static void settle(struct search *search, int32_t cpu)
{
    search->survey->cpus.items[cpu].phase = CPU_SETTLED;
    search->searching--;
    if (search->may_skip) {
        reader_skip_cpu(search->reader, cpu);
    }
}

static void search_cpu(struct search *search, const struct event_batch *batch,
                       const struct event *event)
{
    const struct notice *notices = batch->notices.items;
    if (event->cpu == NO_CPU ||
        !dialect_is_kernel(event->type ? event->type->producer : notices[event->first].producer)) {
        return;
    }
    bool is_switch = event->type && dialect_action_kind(event->type) == ACTION_SWITCH;
    search->survey->has_switches |= is_switch;
    struct cpu_survey *cpu = ARRAY_AT(search->survey->cpus, event->cpu);
    if (cpu->phase == CPU_SETTLED) {
        return;
    }
    search->searching += cpu->phase == CPU_UNSEEN;
    cpu->phase = CPU_SEARCHING;
    search->survey->decided_ts = event->ts;
    if (is_switch) {
        cpu->has_tid = true;
        cpu->tid = dialect_outgoing_tid(event->type, batch_values(batch, event));
        settle(search, event->cpu);
    } else if (event->type ? ++cpu->events > MAX_EVENTS_PER_CPU
                           : notices[event->first].kind == NOTICE_LOSS) {
        search->gave_up = true;
        settle(search, event->cpu);
    }
}

bool survey_trace(struct input *input, bool may_have_switches, bool needs_last_ts,
                  struct survey *survey, struct error *error)
{
    *survey = (struct survey){0};
    struct search search = {survey, input_read(input, error), .may_skip = !needs_last_ts};
    if (!search.reader) {
        return false;
    }
    struct event_batch *batch = xcalloc(1, sizeof *batch);
    bool is_read = true;
    bool finds_types_late = input_info(input)->finds_types_late;
    unsigned batches = 0;
    do {
        is_read = reader_next(search.reader, batch, error);
        /* Skipping a CPU before the first event could skip that event. */
        search.may_skip = !needs_last_ts && !finds_types_late && survey->has_events;
        for (size_t i = 0; is_read && i < batch->count; i++) {
            const struct event *event = &batch->events[i];
            if (event->type) {
                survey->first_ts = survey->has_events ? survey->first_ts : event->ts;
                if (survey_since_first(survey, event->ts) <= MAX_TRACE_DUR) {
                    survey->last_ts = event->ts;
                }
                survey->has_events = true;
                search.may_skip = !needs_last_ts && !finds_types_late;
            }
            if (may_have_switches) {
                search_cpu(&search, batch, event);
            }
        }
    } while (is_read && batch->count > 0 &&
             (needs_last_ts || !survey->has_events ||
              (finds_types_late ? ++batches < SAMPLE_BATCHES : search.searching > 0)));
    if (search.searching > 0 || !survey->has_events) {
        survey->decided_ts = FOREVER;
    } else if (survey->decided_ts < survey->first_ts) {
        survey->decided_ts = survey->first_ts;
    }
    survey->has_switches |= search.gave_up && !finds_types_late;
    reader_close(search.reader);
    batch_free(batch);
    free(batch);
    return is_read;
}

void survey_free(struct survey *survey)
{
    free(survey->cpus.items);
}

TRANSFERS_ALL_OF(survey, 50);
TRANSFERS_ALL_OF(cpu_survey, 21);

void survey_transfer(struct survey *survey, struct codec *codec)
{
    TRANSFER_FLAG(codec, survey->has_events);
    TRANSFER(codec, survey->first_ts);
    TRANSFER(codec, survey->last_ts);
    TRANSFER_FLAG(codec, survey->has_switches);
    size_t count = (size_t)codec_number_within(codec, (int64_t)survey->cpus.count, 0, MAX_CPUS);
    for (size_t i = 0; i < count && !codec->has_failed; i++) {
        struct cpu_survey *cpu = ARRAY_AT(survey->cpus, i);
        TRANSFER_WITHIN(codec, cpu->phase, CPU_UNSEEN, CPU_SETTLED);
        TRANSFER_FLAG(codec, cpu->has_tid);
        TRANSFER(codec, cpu->tid);
        TRANSFER_TALLY(codec, cpu->events);
    }
}

int64_t survey_first_tid(const struct survey *survey, int32_t cpu)
{
    bool has_tid = (size_t)cpu < survey->cpus.count && survey->cpus.items[cpu].has_tid;
    return has_tid ? survey->cpus.items[cpu].tid : UNKNOWN;
}
