#include "indexer/store/store.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/guard.h"
#include "common/shared_file.h"
#include "common/sql.h"
#include "common/temporary.h"
#include "indexer/store/assemble.h"
#include "indexer/store/bulk/page_file.h"
#include "indexer/store/graft.h"

struct store {
    struct store_options options;
    char *temporary_path; /* NULL once published, and for an append */
    int fd;
    sqlite3 *db;
    struct page_file file;
    struct row_store rows;
    struct event_store events;
    bool tables_are_closed;
    struct codec events_at_point, rows_at_point;

    /* Of an append: see struct graft. */
    struct provisional replaced;
    uint32_t old_definitions;
};

static bool fail(const struct store *store, struct error *error)
{
    /* The caller of an append names the file. */
    return !store->options.grown && error_wrap(error, "cannot write %s", store->options.path);
}

/* Once both connections have it open, the scratch file needs no name, and no kill can leave it. */
static bool attach_as_scratch(struct store *store, struct error *error)
{
    guard_lift(store->options.grown);
    bool is_attached = sql_run(store->options.grown, error,
                               "ATTACH %Q AS scratch; PRAGMA scratch.journal_mode = OFF;"
                               "PRAGMA scratch.synchronous = OFF",
                               sqlite3_db_filename(store->db, "main"));
    guard_restore(store->options.grown);
    temporary_remove(store->temporary_path);
    store->temporary_path = NULL;
    return is_attached;
}

static bool begin(struct store *store, struct error *error)
{
    store->temporary_path = temporary_file_beside(store->options.path, &store->fd, error);
    if (!store->temporary_path) {
        return false;
    }
    store->db = assemble_begin(store->temporary_path, error);
    if (!store->db || (store->options.grown && !attach_as_scratch(store, error)) ||
        !page_file_open(&store->file, store->fd, error)) {
        return fail(store, error);
    }
    event_store_init(&store->events, &store->options, store->file.page_size);
    return row_store_init(&store->rows, &store->options, store->file.page_size, error);
}

struct store *store_create(const struct store_options *options, struct error *error)
{
    struct store *store = xcalloc(1, sizeof *store);
    store->options = *options;
    store->fd = -1;
    if (!begin(store, error)) {
        store_free(store);
        return NULL;
    }
    return store;
}

bool store_add_rows(struct store *store, const struct row_batch *rows, struct page_run *run,
                    struct error *error)
{
    return row_store_add(&store->rows, rows, run, error) || fail(store, error);
}

bool store_add_events(struct store *store, const struct replayed_events *events,
                      struct page_run *run, struct error *error)
{
    return event_store_add(&store->events, events, run, error);
}

void store_mark_events(struct store *store)
{
    store->events_at_point.bytes.length = 0;
    event_tables_save(&store->events.tables, &store->events_at_point);
}

void store_mark_rows(struct store *store, int64_t ts, int64_t events)
{
    store->rows_at_point.bytes.length = 0;
    row_store_mark(&store->rows, ts, events, &store->rows_at_point);
}

void store_save(struct store *store, struct codec *codec)
{
    codec_append(codec, &store->events_at_point);
    codec_append(codec, &store->rows_at_point);
    provisional_transfer_keys(&store->rows.provisional, codec);
    codec_number(codec, event_tables_checksum(&store->events.tables));
}

void store_load(struct store *store, struct codec *codec, const struct catalog *catalog)
{
    event_store_load(&store->events, codec, catalog);
    row_store_load(&store->rows, codec, &store->replaced);
    provisional_transfer_keys(&store->replaced, codec);
    TRANSFER_WITHIN(codec, store->old_definitions, 0, UINT32_MAX);
}

static bool close_tables(struct store *store, struct page_run *run, struct error *error)
{
    struct row_batch descriptions = {0};
    event_store_close(&store->events, run, &descriptions);
    bool closed = row_store_close(&store->rows, run, &descriptions, error) &&
                  row_store_add(&store->rows, &descriptions, run, error);
    row_batch_free(&descriptions);
    store->tables_are_closed = true;
    return closed;
}

bool store_drain(struct store *store, struct page_run *run, bool *is_done, struct error *error)
{
    return ((store->tables_are_closed || close_tables(store, run, error)) &&
            row_store_build_indexes(&store->rows, run, is_done, error)) ||
           fail(store, error);
}

bool store_write(struct store *store, struct page_run *run, struct error *error)
{
    return page_file_write(&store->file, run, error) || fail(store, error);
}

bool store_publish(struct store *store, const struct point_row *point, struct error *error)
{
    const struct store_options *options = &store->options;
    if (!page_file_finish(&store->file, error) ||
        !assemble_finish(store->db, &store->rows, &store->events, point, error)) {
        return fail(store, error);
    }
    sqlite3_close(store->db);
    store->db = NULL;
    if (options->grown) {
        const struct graft graft = {options->grown,
                                    options->old_point,
                                    &store->replaced,
                                    store->old_definitions,
                                    &store->rows,
                                    &store->events.tables,
                                    event_store_count(&store->events)};
        return graft_apply(&graft, error);
    }
    if (!shared_file_publish(store->temporary_path, options->path, options->replace, error)) {
        return false;
    }
    store->temporary_path = NULL;
    return true;
}

void store_free(struct store *store)
{
    if (!store) {
        return;
    }
    row_store_free(&store->rows);
    event_store_free(&store->events);
    buffer_free(&store->events_at_point.bytes);
    buffer_free(&store->rows_at_point.bytes);
    provisional_free(&store->replaced);
    sqlite3_close(store->db);
    if (store->fd >= 0) {
        close(store->fd);
    }
    temporary_remove(store->temporary_path);
    free(store);
}
