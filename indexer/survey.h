/* A look at a trace before its replay, for what the replay must know from the start. */
#pragma once

#include "common/codec.h"
#include "indexer/readers/reader.h"

struct survey {
    bool has_events;
    int64_t first_ts;
    int64_t last_ts; /* if it was asked for */
    bool has_switches;
    int64_t decided_ts; /* nothing later bears on it; FOREVER if the trace ended first */

    /* By CPU: who is on it before its first switch, from that switch. See survey_first_tid(). */
    ARRAY(struct cpu_survey) cpus;
};

/* Reads no further than it must. Freed by survey_free(), even if this fails. */
bool survey_trace(struct input *input, bool may_have_switches, bool needs_last_ts,
                  struct survey *survey, struct error *error);
void survey_free(struct survey *survey);

/* Saves it, or loads into one that is all zeros. */
void survey_transfer(struct survey *survey, struct codec *codec);

/* UNKNOWN if the CPU has no switch, or a loss comes before it. */
int64_t survey_first_tid(const struct survey *survey, int32_t cpu);

/* A reader's time, from the first event: 0 if it is earlier, and FOREVER if too far to count. */
static inline int64_t survey_since_first(const struct survey *survey, int64_t ts)
{
    int64_t since_first = 0;
    if (ts == FOREVER || __builtin_sub_overflow(ts, survey->first_ts, &since_first)) {
        return ts > survey->first_ts ? FOREVER : 0;
    }
    return since_first > 0 ? since_first : 0;
}
