/* A timeline as the JSON that page/data.js describes. */
#include "common/map.h"
#include "schema/words.h"
#include "shell/report/timeline.h"

enum {
    MAX_LOSSES = 10000,
    MAX_LABEL_BYTES = 64,
    SHARE_SCALE = 1000,
};

/* The ids that the rows mention. Only those are looked up and named. */
struct mentions {
    struct map seen;
    struct buffer ids; /* parted by commas */
};

struct writer {
    struct buffer *out;
    struct source *source;
    sqlite3_stmt *waker;
    struct mentions threads, calls, strings;
};

static int64_t mention(struct mentions *mentions, int64_t id)
{
    if (id != NONE && !map_get(&mentions->seen, (uint64_t)id)) {
        map_put(&mentions->seen, (uint64_t)id, mentions);
        buffer_printf(&mentions->ids, "%s%lld", mentions->ids.length ? "," : "", (long long)id);
    }
    return id;
}

static void begin_element(struct buffer *out)
{
    if (!strchr("[{", out->data[out->length - 1])) {
        buffer_append_char(out, ',');
    }
}

/* Those at the end that are NONE are left out. */
static void append_numbers(struct buffer *out, const int64_t *numbers, size_t count)
{
    while (count > 0 && numbers[count - 1] == NONE) {
        count--;
    }
    begin_element(out);
    buffer_append_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        begin_element(out);
        buffer_append_integer(out, numbers[i]);
    }
    buffer_append_char(out, ']');
}

static void append_mixture(struct writer *writer, const struct segment *segment, int64_t gap)
{
    int64_t numbers[4 + SHARE_COUNT] = {gap, segment->dur, -segment->rows};
    for (int i = 0; i < SHARE_COUNT; i++) {
        if (segment->shares[i] > 0) {
            double share = SHARE_SCALE * (double)segment->shares[i] / (double)segment->dur;
            numbers[3 + i] = share < 1 ? 1 : (int64_t)(share + 0.5);
        }
    }
    numbers[3 + SHARE_COUNT] =
        segment->stay_dur > 0 ? mention(&writer->threads, segment->thread_id) : NONE;
    append_numbers(writer->out, numbers, COUNT_OF(numbers));
}

static void append_row(struct writer *writer, const struct lane *lane,
                       const struct segment *segment, int64_t gap)
{
    int64_t waker_thread = NONE;
    int64_t waker_interrupt = NONE;
    if (segment->reason == REASON_WAKEUP || segment->reason == REASON_NEW) {
        sqlite3_bind_int64(writer->waker, 1, lane->id);
        sqlite3_bind_int64(writer->waker, 2, segment->ts);
        if (source_next(writer->source, writer->waker)) {
            waker_thread = mention(&writer->threads, integer_at(writer->waker, 0));
            waker_interrupt = mention(&writer->strings, integer_at(writer->waker, 1));
        }
        sqlite3_reset(writer->waker);
    }
    const int64_t numbers[] = {
        gap,
        segment->dur,
        segment->state < 0 ? STATE_UNKNOWN : segment->state,
        segment->status,
        lane->is_cpu ? mention(&writer->threads, segment->thread_id) : segment->cpu,
        mention(&writer->calls, segment->call_id),
        segment->reason,
        waker_thread,
        waker_interrupt,
    };
    append_numbers(writer->out, numbers, COUNT_OF(numbers));
}

static void append_lane(struct writer *writer, const struct lane *lane)
{
    begin_element(writer->out);
    buffer_printf(writer->out, "\n{\"isCpu\":%s,\"id\":%lld,\"rows\":[",
                  lane->is_cpu ? "true" : "false",
                  (long long)(lane->is_cpu ? lane->id : mention(&writer->threads, lane->id)));
    int64_t end = writer->source->from_ts;
    for (size_t i = 0; i < lane->segments.count; i++) {
        const struct segment *segment = &lane->segments.items[i];
        if (segment->rows > 1) {
            append_mixture(writer, segment, segment->ts - end);
        } else {
            append_row(writer, lane, segment, segment->ts - end);
        }
        end = segment->ts + segment->dur;
    }
    buffer_append_string(writer->out, "]}");
}

/* Appends a member whose value is a query's rows as arrays, and finalizes the query. */
static void append_table(struct writer *writer, const char *name, sqlite3_stmt *row)
{
    struct buffer *out = writer->out;
    buffer_printf(out, ",\n\"%s\":[", name);
    while (source_next(writer->source, row)) {
        begin_element(out);
        buffer_append_char(out, '[');
        for (int i = 0; i < sqlite3_column_count(row); i++) {
            begin_element(out);
            if (sqlite3_column_type(row, i) == SQLITE_INTEGER) {
                buffer_append_integer(out, sqlite3_column_int64(row, i));
            } else {
                append_script_string(out, sql_text(row, i), MAX_LABEL_BYTES);
            }
        }
        buffer_append_char(out, ']');
    }
    buffer_append_char(out, ']');
    sqlite3_finalize(row);
}

static void append_mentioned(struct writer *writer, const char *name, const char *select,
                             struct mentions *mentions)
{
    append_table(
        writer, name,
        source_query(writer->source, "%s WHERE id IN (%s)", select, buffer_string(&mentions->ids)));
    map_free(&mentions->seen, NULL);
    buffer_free(&mentions->ids);
}

/* Where there are too many, a CPU's losses that begin close together become one. */
static sqlite3_stmt *query_losses(struct source *source)
{
    return source_query(
        source,
        "WITH losses AS MATERIALIZED (SELECT cpu, max(ts, :from) AS first, rowid AS id,"
        " min(ts + coalesce(dur, 0), :to) AS last FROM data_issues"
        " WHERE " IS_LOSS " AND ts IS NOT NULL AND " TOUCHES_WINDOW "),"
        " grid AS MATERIALIZED (SELECT iif(count(*) > %d, 1 + (:to - :from)"
        " / max(1, %d / (1 + count(DISTINCT cpu))), NULL) AS width FROM losses)"
        " SELECT min(first), max(last), cpu FROM losses, grid"
        " GROUP BY cpu, coalesce((first - :from) / width, id) LIMIT 2 * %d",
        MAX_LOSSES, MAX_LOSSES, MAX_LOSSES);
}

static void append_timeline(struct buffer *out, const struct timeline *timeline,
                            struct source *source, const char *command)
{
    struct writer writer = {.out = out, .source = source};
    /* A wait that is under way when the window opens began, and was caused, before it. */
    writer.waker = source_query(
        source, "SELECT waker_thread_id, waker_interrupt_id FROM wakeup_rows WHERE +thread_id = ?1"
                " AND ts = iif(?2 > :from, ?2, (SELECT max(ts) FROM thread_state_rows"
                " WHERE thread_id = ?1 AND ts <= ?2))");
    buffer_printf(out, "{\"from\":%lld,\"to\":%lld,\"hasStates\":%s,\"threadCount\":%lld",
                  (long long)source->from_ts, (long long)source_end(source),
                  timeline->has_states ? "true" : "false", (long long)timeline->thread_count);
    buffer_append_string(out, ",\"command\":");
    append_script_string(out, command, 4 * MAX_NAME_BYTES);
    buffer_append_string(out, ",\"lanes\":[");
    for (size_t i = 0; i < timeline->lanes.all.count; i++) {
        append_lane(&writer, timeline->lanes.all.items[i]);
    }
    buffer_append_char(out, ']');
    sqlite3_finalize(writer.waker);
    append_mentioned(&writer, "threads", "SELECT id, tid, name, pid, process_name FROM threads",
                     &writer.threads);
    append_mentioned(&writer, "calls", "SELECT id, name FROM syscall_names", &writer.calls);
    append_mentioned(&writer, "interrupts", "SELECT id, text FROM strings", &writer.strings);
    append_table(&writer, "losses", query_losses(source));
    buffer_append_char(out, '}');
}

void timeline_append_json(struct buffer *out, struct timeline *timeline, struct source *source,
                          const char *command, size_t limit)
{
    size_t start = out->length;
    for (bool can_shrink = true;;) {
        append_timeline(out, timeline, source, command);
        size_t size = out->length - start;
        if (size <= limit || !can_shrink) {
            return;
        }
        double part = 0.9 * (double)limit / (double)size;
        can_shrink =
            lanes_shrink(&timeline->lanes, (size_t)(part * (double)timeline->lanes.segment_count));
        out->length = start;
    }
}
