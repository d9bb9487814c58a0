#include "indexer/store/provisional.h"

#include <stdlib.h>

#include "common/sql.h"

/* The ids between which they lie. */
struct nameless_threads {
    int64_t process_id, first_id, last_id;
};

void provisional_begin(struct provisional *provisional, int64_t ts, int64_t events)
{
    provisional->has_begun = true;
    provisional->ts = ts;
    provisional->events = events;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        provisional->tables[i].keys.count = 0;
    }
}

static void note_nameless(struct map *nameless, int64_t process_id, int64_t thread_id)
{
    struct nameless_threads *threads = map_get(nameless, (uint64_t)process_id);
    if (!threads) {
        threads = xmalloc(sizeof *threads);
        *threads = (struct nameless_threads){process_id, thread_id, thread_id};
        map_put(nameless, (uint64_t)process_id, threads);
    }
    threads->first_id = thread_id < threads->first_id ? thread_id : threads->first_id;
    threads->last_id = thread_id > threads->last_id ? thread_id : threads->last_id;
}

static void add_keys(struct provisional *provisional, enum table which,
                     const struct row_batch *rows)
{
    const struct table_info *info = &table_infos[which];
    struct provisional_table *table = &provisional->tables[which];
    for (size_t at = 0; at < rows->tables[which].count; at += info->width) {
        const int64_t *row = rows->tables[which].items + at;
        if (info->arrival == ARRIVAL_TIMED) {
            const struct row_key *key = (const struct row_key *)row;
            if (key->ts != UNKNOWN && key->ts <= provisional->ts) {
                *ARRAY_ADD(table->keys) = key->ts;
                *ARRAY_ADD(table->keys) = key->seq;
            }
        } else if (info->arrival == ARRIVAL_ANY ? !(info->text_members & 1) : !table->keys.count) {
            *ARRAY_ADD(table->keys) = row[0];
        }
    }
}

void provisional_add(struct provisional *provisional, const struct row_batch *rows)
{
    const struct thread_row *thread;
    FOR_EACH_ROW (thread, rows, TABLE_THREADS) {
        if (thread->process_id != UNKNOWN && thread->process_name == UNKNOWN) {
            note_nameless(&provisional->nameless, thread->process_id, thread->id);
        }
    }
    const struct process_row *process;
    FOR_EACH_ROW (process, rows, TABLE_PROCESSES) {
        free(map_remove(&provisional->nameless, (uint64_t)process->id));
    }
    for (enum table which = 0; provisional->has_begun && which < TABLE_COUNT; which++) {
        add_keys(provisional, which, rows);
    }
}

void provisional_transfer_start(struct provisional *provisional, struct codec *codec)
{
    TRANSFER(codec, provisional->ts);
    TRANSFER_WITHIN(codec, provisional->events, 0, INT64_MAX);
    size_t cursor = 0;
    for (size_t left = codec_count(codec, provisional->nameless.count); left > 0; left--) {
        struct nameless_threads loaded = {0};
        struct nameless_threads *threads =
            codec->is_loading ? &loaded : map_next(&provisional->nameless, &cursor);
        TRANSFER(codec, threads->process_id);
        TRANSFER(codec, threads->first_id);
        TRANSFER(codec, threads->last_id);
        if (codec->is_loading) {
            note_nameless(&provisional->nameless, loaded.process_id, loaded.first_id);
            note_nameless(&provisional->nameless, loaded.process_id, loaded.last_id);
        }
    }
}

void provisional_transfer_keys(struct provisional *provisional, struct codec *codec)
{
    for (size_t which = 0; which < TABLE_COUNT; which++) {
        struct provisional_table *table = &provisional->tables[which];
        size_t count = codec_count(codec, table->keys.count);
        codec_require(codec, table_infos[which].arrival != ARRIVAL_TIMED || count % 2 == 0);
        for (size_t i = 0; i < count; i++) {
            int64_t *key = ARRAY_AT(table->keys, i);
            TRANSFER(codec, *key);
        }
    }
}

/* Runs a statement for each group of keys that fills its parameters, and finalizes it. */
static bool run_for_keys(sqlite3_stmt *statement, const struct provisional_table *table,
                         struct error *error)
{
    bool done = statement != NULL;
    for (size_t at = 0; done && at < table->keys.count;) {
        for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
            sqlite3_bind_int64(statement, i, table->keys.items[at++]);
        }
        sqlite3_step(statement);
        done =
            sqlite3_reset(statement) == SQLITE_OK || sql_error(sqlite3_db_handle(statement), error);
    }
    sqlite3_finalize(statement);
    return done;
}

static bool remove_untimed(const struct provisional_table *table, const struct table_info *info,
                           sqlite3 *db, struct error *error)
{
    sqlite3_stmt *key = sql_prepare(
        db, error, "SELECT name FROM pragma_table_info(%Q, 'main') WHERE pk = 1", info->name);
    int status = key ? sqlite3_step(key) : SQLITE_ERROR;
    bool done = key != NULL;
    if (status == SQLITE_ROW) {
        done =
            run_for_keys(sql_prepare(db, error, "DELETE FROM main.%s WHERE \"%w\" %s ?", info->name,
                                     sql_text(key, 0), info->arrival == ARRIVAL_ANY ? "=" : ">="),
                         table, error);
    } else if (status == SQLITE_DONE) {
        /* With no key of its own, a table numbers its rows as they come. */
        done = sql_run(db, error, "DELETE FROM main.%s WHERE rowid > %lld", info->name,
                       (long long)table->settled_rows);
    }
    return sql_finish(key, done, error);
}

static bool remove_timed(const struct provisional *provisional, enum table which, sqlite3 *db,
                         struct error *error)
{
    const char *name = table_infos[which].name;
    return sql_run(db, error, "DELETE FROM main.%s WHERE ts > %lld", name,
                   (long long)provisional->ts) &&
           run_for_keys(
               sql_prepare(db, error, "DELETE FROM main.%s WHERE ts = ? AND seq = ?", name),
               &provisional->tables[which], error);
}

bool provisional_remove(const struct provisional *provisional, sqlite3 *db, struct error *error)
{
    for (enum table which = 0; which < TABLE_COUNT; which++) {
        const struct table_info *info = &table_infos[which];
        if (is_renewed_by_append(which) &&
            !(info->arrival == ARRIVAL_TIMED
                  ? remove_timed(provisional, which, db, error)
                  : remove_untimed(&provisional->tables[which], info, db, error))) {
            return error_wrap(error, "in %s", info->name);
        }
    }
    return sql_run(db, error, "DELETE FROM main.event_rows WHERE ts >= %lld AND id > %lld",
                   (long long)provisional->ts, (long long)provisional->events);
}

bool provisional_rename_threads(const struct provisional *provisional, sqlite3 *db,
                                struct error *error)
{
    /* The range is empty unless the name has changed. */
    sqlite3_stmt *rename = sql_prepare(
        db, error,
        "UPDATE main.threads SET process_name = (SELECT name FROM main.processes WHERE id = ?1)"
        " WHERE +process_id = ?1 AND id BETWEEN ?2 AND (SELECT ?3 FROM main.threads t,"
        " main.processes p WHERE t.id = ?2 AND p.id = ?1 AND t.process_name IS NOT p.name)");
    struct provisional_table ranges = {0};
    size_t cursor = 0;
    for (const struct nameless_threads *threads;
         (threads = map_next(&provisional->nameless, &cursor));) {
        *ARRAY_ADD(ranges.keys) = threads->process_id;
        *ARRAY_ADD(ranges.keys) = threads->first_id;
        *ARRAY_ADD(ranges.keys) = threads->last_id;
    }
    bool done = run_for_keys(rename, &ranges, error);
    free(ranges.keys.items);
    return done;
}

void provisional_free(struct provisional *provisional)
{
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        free(provisional->tables[i].keys.items);
    }
    map_free(&provisional->nameless, free);
}
