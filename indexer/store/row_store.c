#include "indexer/store/row_store.h"

#include <stdlib.h>

#include "indexer/store/timed_rows.h"

enum {
    SORT_RUN_KEYS = 128 * 1024,
    INDEX_STEP_BYTES = 256 * 1024,
};

bool row_store_init(struct row_store *store, const struct store_options *options, size_t page_size,
                    struct error *error)
{
    *store = (struct row_store){.from_ts = options->from_ts, .to_ts = options->to_ts};
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        const struct table_info *info = &table_infos[i];
        struct stored_table *table = &store->tables[i];
        if (info->arrival != ARRIVAL_ANY) {
            table->tree =
                tree_new(info->arrival == ARRIVAL_BY_ID ? TREE_ROWID : TREE_KEYED, page_size);
        }
        if (info->arrival == ARRIVAL_TIMED) {
            reorder_init(&table->reorder, info->width);
        }
        if (info->thread_index) {
            table->index = tree_new(TREE_KEYED, page_size);
            table->sorter = key_sorter_new(options->path, SORT_RUN_KEYS, error);
            if (!table->sorter) {
                return false;
            }
        }
    }
    return insert_log_open(&store->log, options->path, error);
}

void row_store_free(struct row_store *store)
{
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        tree_free(store->tables[i].tree);
        tree_free(store->tables[i].index);
        key_sorter_free(store->tables[i].sorter);
        reorder_free(&store->tables[i].reorder);
        free(store->tables[i].late.items);
    }
    provisional_free(&store->provisional);
    insert_log_close(&store->log);
    record_free(&store->record);
}

static void add_by_id(struct row_store *store, enum table which, const int64_t *row,
                      const struct row_batch *rows, struct page_run *run)
{
    const struct table_info *info = &table_infos[which];
    /* The first column is the rowid under another name. */
    record_add_null(&store->record);
    for (size_t i = 1; i < info->width; i++) {
        if (row[i] == UNKNOWN) {
            record_add_null(&store->record);
        } else if (info->text_members >> i & 1) {
            record_add_text(&store->record, row_batch_text(rows, row[i]));
        } else {
            record_add_integer(&store->record, row[i]);
        }
    }
    tree_add_record(store->tables[which].tree, run, row[0], record_finish(&store->record));
}

static void count_group(struct stored_table *table, int64_t group)
{
    table->groups += table->groups == 0 || group != table->last_group;
    table->last_group = group;
}

static bool add_untimed(struct row_store *store, enum table which, const int64_t *row,
                        const struct row_batch *rows, struct page_run *run, struct error *error)
{
    const struct table_info *info = &table_infos[which];
    store->tables[which].rows++;
    if (info->arrival == ARRIVAL_ANY) {
        return insert_log_add(&store->log, which, row, rows, error);
    }
    if (info->arrival == ARRIVAL_BY_ID) {
        add_by_id(store, which, row, rows, run);
    } else {
        tree_add_integers(store->tables[which].tree, run, row, info->width);
        count_group(&store->tables[which], row[0]);
    }
    return true;
}

bool row_store_add(struct row_store *store, const struct row_batch *rows, struct page_run *run,
                   struct error *error)
{
    provisional_add(&store->provisional, rows);
    for (enum table which = 0; which < TABLE_COUNT; which++) {
        const struct table_info *info = &table_infos[which];
        const int64_t *members = rows->tables[which].items;
        size_t count = rows->tables[which].count;
        if (info->arrival == ARRIVAL_TIMED) {
            if (!timed_rows_add(store, which, members, count, run, error)) {
                return false;
            }
            continue;
        }
        for (size_t at = 0; at < count; at += info->width) {
            if (!add_untimed(store, which, members + at, rows, run, error)) {
                return false;
            }
        }
    }
    return true;
}

void row_store_mark(struct row_store *store, int64_t ts, int64_t events, struct codec *codec)
{
    provisional_begin(&store->provisional, ts, events);
    provisional_transfer_start(&store->provisional, codec);
    codec_number(codec, TABLE_COUNT);
    for (enum table which = 0; which < TABLE_COUNT; which++) {
        uint64_t rows = store->tables[which].rows;
        int64_t max_dur = store->tables[which].max_dur;
        if (table_infos[which].arrival == ARRIVAL_TIMED) {
            timed_rows_count_waiting(store, which, &rows, &max_dur);
        }
        codec_number(codec, (int64_t)rows);
        codec_number(codec, max_dur);
    }
}

void row_store_load(struct row_store *store, struct codec *codec, struct provisional *replaced)
{
    /* Both need the nameless threads: one to rename them now, and one to pass them on. */
    size_t start = codec->loaded;
    provisional_transfer_start(replaced, codec);
    codec->loaded = start;
    provisional_transfer_start(&store->provisional, codec);
    codec_number_within(codec, 0, TABLE_COUNT, TABLE_COUNT);
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        TRANSFER_WITHIN(codec, store->tables[i].rows, 0, INT64_MAX);
        TRANSFER_WITHIN(codec, store->tables[i].max_dur, 0, INT64_MAX);
        replaced->tables[i].settled_rows = (int64_t)store->tables[i].rows;
    }
}

bool row_store_close(struct row_store *store, struct page_run *run, struct row_batch *counts,
                     struct error *error)
{
    for (enum table which = 0; which < TABLE_COUNT; which++) {
        const struct table_info *info = &table_infos[which];
        struct stored_table *table = &store->tables[which];
        if (info->arrival == ARRIVAL_TIMED && !timed_rows_flush(store, which, run, error)) {
            return false;
        }
        if (table->tree) {
            tree_close(table->tree, run);
        }
        if (info->relation) {
            ADD_ROW(counts, TABLE_RELATION_COUNTS, relation_count_row) =
                (struct relation_count_row){
                    .name = row_string(counts, info->relation),
                    .count = (int64_t)table->rows,
                    .max_dur = info->dur_member && table->rows ? table->max_dur : UNKNOWN,
                };
        }
    }
    return true;
}

static bool extend_index(struct stored_table *table, struct page_run *run, struct error *error)
{
    const struct sort_key *keys = NULL;
    size_t count = 0;
    if (!key_sorter_next(table->sorter, &keys, &count, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const int64_t columns[] = {keys[i].group, keys[i].ts, keys[i].seq};
        tree_add_integers(table->index, run, columns, COUNT_OF(columns));
        count_group(table, columns[0]);
    }
    if (count == 0) {
        tree_close(table->index, run);
        key_sorter_free(table->sorter);
        table->sorter = NULL;
    }
    return true;
}

bool row_store_build_indexes(struct row_store *store, struct page_run *run, bool *is_done,
                             struct error *error)
{
    *is_done = false;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        while (store->tables[i].sorter) {
            if (run->bytes.length >= INDEX_STEP_BYTES) {
                return true;
            }
            if (!extend_index(&store->tables[i], run, error)) {
                return false;
            }
        }
    }
    *is_done = true;
    return true;
}
