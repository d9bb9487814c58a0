#include "indexer/store/timed_rows.h"

#include <stdlib.h>

enum {
    TS_MEMBER = offsetof(struct row_key, ts) / sizeof(int64_t),
    SEQ_MEMBER = offsetof(struct row_key, seq) / sizeof(int64_t),
    /* A late row is long, so its numbers are larger than most. */
    LATE_BYTES_PER_MEMBER = 4,
    /* Late rows are sorted in lots this large, so that SQLite's inserts move through the table. */
    LATE_LOT_MEMBERS = 900 * 1000,
};

/* What the loop over one table's rows needs, where the compiler can keep it in registers. */
struct sink {
    struct stored_table *table;
    size_t dur_member, thread_member;
    int64_t from_ts, to_ts;
    struct page_run *run;
    struct error *error;
};

static struct sink sink_of(struct row_store *store, enum table which, struct page_run *run,
                           struct error *error)
{
    const struct table_info *info = &table_infos[which];
    return (struct sink){&store->tables[which],
                         info->dur_member,
                         info->thread_member,
                         store->from_ts,
                         store->to_ts,
                         run,
                         error};
}

static ALWAYS_INLINE int64_t dur_of(const struct sink *sink, const int64_t *row)
{
    return sink->dur_member ? row[sink->dur_member] : 0;
}

/* A cancelled row has no time, and so is in no window. */
static ALWAYS_INLINE bool is_kept(const struct sink *sink, const int64_t *row)
{
    int64_t ts = row[TS_MEMBER];
    return ts < sink->to_ts && (ts >= sink->from_ts || ts + dur_of(sink, row) > sink->from_ts);
}

static ALWAYS_INLINE bool count_and_index(const struct sink *sink, const int64_t *row)
{
    struct stored_table *table = sink->table;
    if (dur_of(sink, row) > table->max_dur) {
        table->max_dur = dur_of(sink, row);
    }
    table->rows++;
    return !table->sorter ||
           key_sorter_add(table->sorter,
                          (struct sort_key){row[TS_MEMBER], (uint32_t)row[sink->thread_member],
                                            (uint32_t)row[SEQ_MEMBER]},
                          sink->error);
}

static ALWAYS_INLINE bool store_oldest(const struct sink *sink, size_t width)
{
    const int64_t *row = reorder_take(&sink->table->reorder);
    if (!row) {
        tree_leave_room(sink->table->tree, width * LATE_BYTES_PER_MEMBER);
        return true;
    }
    if (!is_kept(sink, row)) {
        return true;
    }
    tree_add_integers(sink->table->tree, sink->run, row + TS_MEMBER, width - TS_MEMBER);
    return count_and_index(sink, row);
}

static bool add_late(const struct sink *sink, const int64_t *row, size_t width)
{
    if (!is_kept(sink, row)) {
        return true;
    }
    for (size_t i = 0; i < width; i++) {
        *ARRAY_ADD(sink->table->late) = row[i];
    }
    return count_and_index(sink, row);
}

static ALWAYS_INLINE bool add_rows(struct sink sink, const int64_t *row, const int64_t *end,
                                   size_t width)
{
    struct reorder *reorder = &sink.table->reorder;
    for (; row < end; row += width) {
        if (reorder_is_late(reorder, row)) {
            const struct sink copy = sink;
            if (!add_late(&copy, row, width)) {
                return false;
            }
            continue;
        }
        while (!reorder_has_room(reorder, row)) {
            if (!store_oldest(&sink, width)) {
                return false;
            }
        }
        memcpy(reorder_claim(reorder, row[0]), row, width * sizeof *row);
    }
    return true;
}

/* The busy tables get a loop each, unrolled, in which every column has branches of its own. */
static bool add_rows_of_table(struct sink sink, enum table which, const int64_t *row,
                              const int64_t *end)
{
#define ADD_ROWS_OF(type) add_rows(sink, row, end, sizeof(struct type) / sizeof(int64_t))
    switch (which) {
    case TABLE_SYSCALLS:
        return ADD_ROWS_OF(syscall_row);
    case TABLE_THREAD_STATES:
        return ADD_ROWS_OF(thread_state_row);
    case TABLE_CONTEXT_SWITCHES:
        return ADD_ROWS_OF(context_switch_row);
    case TABLE_CPU_SLICES:
        return ADD_ROWS_OF(cpu_slice_row);
    case TABLE_INTERRUPTS:
        return ADD_ROWS_OF(interrupt_row);
    default:
        return add_rows(sink, row, end, table_infos[which].width);
    }
}

static int compare_places(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static bool log_late_rows(struct row_store *store, enum table which, struct error *error)
{
    struct stored_table *table = &store->tables[which];
    size_t width = table_infos[which].width;
    size_t count = table->late.count;
    table->late.count = 0;
    if (count > 0) {
        qsort(table->late.items, count / width, width * sizeof(int64_t), compare_places);
    }
    for (size_t at = 0; at < count; at += width) {
        if (!insert_log_add(&store->log, which, table->late.items + at, NULL, error)) {
            return false;
        }
    }
    return true;
}

bool timed_rows_add(struct row_store *store, enum table which, const int64_t *members, size_t count,
                    struct page_run *run, struct error *error)
{
    /* A lot at a time, since the end of a process can bring any number of late rows at once. */
    size_t lot = LATE_LOT_MEMBERS - LATE_LOT_MEMBERS % table_infos[which].width;
    for (size_t at = 0; at < count; at += lot) {
        const int64_t *end = members + (count - at < lot ? count : at + lot);
        if (!add_rows_of_table(sink_of(store, which, run, error), which, members + at, end) ||
            (store->tables[which].late.count >= LATE_LOT_MEMBERS &&
             !log_late_rows(store, which, error))) {
            return false;
        }
    }
    return true;
}

void timed_rows_count_waiting(struct row_store *store, enum table which, uint64_t *rows,
                              int64_t *max_dur)
{
    const struct sink sink = sink_of(store, which, NULL, NULL);
    const struct reorder *reorder = &sink.table->reorder;
    for (int64_t place = reorder->next; place < reorder->end; place++) {
        const int64_t *row = reorder_slot(reorder, place);
        if (row[0] == place && is_kept(&sink, row)) {
            ++*rows;
            *max_dur = dur_of(&sink, row) > *max_dur ? dur_of(&sink, row) : *max_dur;
        }
    }
}

bool timed_rows_flush(struct row_store *store, enum table which, struct page_run *run,
                      struct error *error)
{
    const struct sink sink = sink_of(store, which, run, error);
    while (sink.table->reorder.next < sink.table->reorder.end) {
        if (!store_oldest(&sink, table_infos[which].width)) {
            return false;
        }
    }
    return log_late_rows(store, which, error);
}
