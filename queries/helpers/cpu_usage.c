/* cpu_usage(width): one pass over slices in time order, or over the file's own buckets. */
#include "queries/helpers/table_function.h"

#include <stdlib.h>
#include <string.h>

/* Each source gives ts, end, cpu, and how much of that was busy and how much idle. */
static const char from_slices[] =
    "SELECT ts, ts + dur, cpu, iif(NOT is_idle, dur, 0), iif(is_idle, dur, 0)"
    " FROM cpu_slices_in(?1, ?2)";
static const char from_buckets[] =
    "SELECT ts, ts + dur, cpu, busy, dur - busy - unknown FROM main.cpu_summary"
    " WHERE ts >= ?1 AND ts < ?2 ORDER BY ts, cpu";

struct cpu_tally {
    int64_t number;
    int64_t busy, idle; /* in the bucket being filled */
    int64_t open_until; /* the end of a slice that goes on past that bucket */
    bool open_is_busy, open_is_idle;
};

struct usage {
    sqlite3 *db;
    sqlite3_stmt *source;
    int status; /* of its last step */
    bool has_switches;
    int64_t width, start, end; /* of the bucket */
    int64_t last_end;
    ARRAY(struct cpu_tally) cpus;
    size_t next_cpu;
};

static void end_usage(void *state)
{
    struct usage *usage = state;
    sqlite3_finalize(usage->source);
    free(usage->cpus.items);
    free(usage);
}

static bool list_cpus(struct helpers *helpers, struct usage *usage, int64_t *stored_width,
                      struct error *error)
{
    sqlite3_stmt *cpus = helpers_prepare(
        helpers,
        "SELECT cpu, dur, busy IS NOT NULL FROM main.cpu_summary WHERE ts = 0 ORDER BY cpu", error);
    while (cpus && sqlite3_step(cpus) == SQLITE_ROW) {
        ARRAY_ADD(usage->cpus)->number = sqlite3_column_int64(cpus, 0);
        *stored_width = sqlite3_column_int64(cpus, 1);
        usage->has_switches = sqlite3_column_int(cpus, 2);
    }
    return sql_finish(cpus, cpus != NULL, error);
}

static void *begin_usage(struct helpers *helpers, const int64_t *arguments, struct error *error)
{
    struct usage *usage = xcalloc(1, sizeof *usage);
    usage->db = helpers->db;
    usage->width = arguments[0];
    int64_t stored_width = 0;
    if (!current_window(helpers, &usage->end, &usage->last_end, error) ||
        !list_cpus(helpers, usage, &stored_width, error)) {
        end_usage(usage);
        return NULL;
    }
    int64_t trace_end = helpers->coverage.span.dur;
    usage->last_end = usage->last_end < trace_end ? usage->last_end : trace_end;
    bool buckets_fit = stored_width > 0 && usage->width % stored_width == 0 &&
                       usage->end % stored_width == 0 &&
                       (usage->last_end == trace_end || usage->last_end % stored_width == 0);
    usage->source = helpers_prepare(helpers, buckets_fit ? from_buckets : from_slices, error);
    if (!usage->source) {
        end_usage(usage);
        return NULL;
    }
    sqlite3_bind_int64(usage->source, 1, usage->end);
    sqlite3_bind_int64(usage->source, 2, usage->last_end);
    usage->status = sqlite3_step(usage->source);
    usage->next_cpu = usage->cpus.count;
    return usage;
}

static int compare_cpus(const void *number, const void *tally)
{
    int64_t a = *(const int64_t *)number;
    int64_t b = ((const struct cpu_tally *)tally)->number;
    return (a > b) - (a < b);
}

/* Whatever the file says, the two stay within the bucket. */
static void count_time(const struct usage *usage, struct cpu_tally *cpu, int64_t busy, int64_t idle)
{
    cpu->busy += clamp(busy, 0, usage->end - usage->start - cpu->busy - cpu->idle);
    cpu->idle += clamp(idle, 0, usage->end - usage->start - cpu->busy - cpu->idle);
}

static void count_open_slice(const struct usage *usage, struct cpu_tally *cpu, int64_t from)
{
    from = clamp(from, usage->start, usage->end);
    int64_t dur = clamp(cpu->open_until, from, usage->end) - from;
    count_time(usage, cpu, cpu->open_is_busy ? dur : 0, cpu->open_is_idle ? dur : 0);
}

static void count_source_row(struct usage *usage)
{
    int64_t number = sqlite3_column_int64(usage->source, 2);
    struct cpu_tally *cpu =
        bsearch(&number, usage->cpus.items, usage->cpus.count, sizeof *cpu, compare_cpus);
    int64_t end = sqlite3_column_int64(usage->source, 1);
    int64_t busy = sqlite3_column_int64(usage->source, 3);
    int64_t idle = sqlite3_column_int64(usage->source, 4);
    if (cpu && end <= usage->end) {
        count_time(usage, cpu, busy, idle);
    } else if (cpu) {
        *cpu = (struct cpu_tally){number, cpu->busy, cpu->idle, end, busy > 0, idle > 0};
        count_open_slice(usage, cpu, sqlite3_column_int64(usage->source, 0));
    }
}

static void fill_next_bucket(struct usage *usage)
{
    usage->start = usage->end;
    usage->end = usage->width < usage->last_end - usage->start ? usage->start + usage->width
                                                               : usage->last_end;
    for (size_t i = 0; i < usage->cpus.count; i++) {
        struct cpu_tally *cpu = &usage->cpus.items[i];
        cpu->busy = cpu->idle = 0;
        count_open_slice(usage, cpu, usage->start);
    }
    while (usage->status == SQLITE_ROW && sqlite3_column_int64(usage->source, 0) < usage->end) {
        count_source_row(usage);
        usage->status = sqlite3_step(usage->source);
    }
    usage->next_cpu = 0;
}

static int next_usage(void *state, int64_t *row, struct error *error)
{
    struct usage *usage = state;
    if (usage->next_cpu == usage->cpus.count) {
        if (usage->end >= usage->last_end || usage->cpus.count == 0) {
            return SQLITE_DONE;
        }
        fill_next_bucket(usage);
    }
    if (usage->status != SQLITE_ROW && usage->status != SQLITE_DONE) {
        sql_error(usage->db, error);
        return usage->status;
    }
    const struct cpu_tally *cpu = &usage->cpus.items[usage->next_cpu++];
    int64_t dur = usage->end - usage->start;
    const int64_t values[] = {usage->start, dur, cpu->number,
                              usage->has_switches ? cpu->busy : NO_VALUE,
                              usage->has_switches ? dur - cpu->busy - cpu->idle : dur};
    memcpy(row, values, sizeof values);
    return SQLITE_ROW;
}

const struct generator cpu_usage_generator = {
    "ts INTEGER, dur INTEGER, cpu INTEGER, busy INTEGER, unknown INTEGER",
    .begin = begin_usage,
    .next = next_usage,
    .end = end_usage,
    .is_sorted = true,
};
