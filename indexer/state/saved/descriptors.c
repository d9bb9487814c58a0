/* Saves and loads descriptor tables, folders and paths, each once however many share it. */
#include <stdlib.h>

#include "indexer/state/file_table.h"
#include "indexer/state/saved/transfer.h"

TRANSFERS_ALL_OF(path, 20);

void transfer_path(struct transfer *transfer, struct path **path)
{
    struct codec *codec = transfer->codec;
    if (!codec_meets(codec, &transfer->paths, *path)) {
        struct path *shared = codec_link(codec, &transfer->paths, *path);
        if (codec->is_loading) {
            *path = path_hold(shared);
        }
        return;
    }
    struct text text = codec_text(codec, path_text(*path));
    if (!codec_require(codec, text.length > 0)) {
        return;
    }
    if (codec->is_loading) {
        *path = path_new(text);
    }
    links_add(&transfer->paths, *path);
    transfer_string_id(transfer, &(*path)->id);
}

TRANSFERS_ALL_OF(entry, 22);

static void transfer_entry(struct transfer *transfer, struct entry *entry)
{
    transfer_path(transfer, &entry->path);
    transfer_time(transfer, &entry->known_ts);
    TRANSFER_FLAG(transfer->codec, entry->closes_on_exec);
}

static void *transfer_descriptor(void *context, uint64_t fd, void *value)
{
    struct transfer *transfer = context;
    struct entry *entry = value;
    if (!entry) {
        codec_require(transfer->codec, fd <= INT32_MAX);
        entry = xmalloc(sizeof *entry);
        *entry = (struct entry){.fd = (int32_t)(fd & INT32_MAX), .is_used = true};
    }
    transfer_entry(transfer, entry);
    return entry;
}

static void transfer_entries(struct transfer *transfer, struct file_table *table)
{
    struct map by_fd = {0};
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->entries[i].is_used) {
            map_put(&by_fd, (uint64_t)table->entries[i].fd, &table->entries[i]);
        }
    }
    codec_map(transfer->codec, &by_fd, transfer_descriptor, transfer);
    size_t cursor = 0;
    for (struct entry *entry; transfer->codec->is_loading && (entry = map_next(&by_fd, &cursor));) {
        file_table_put(table, *entry);
        path_release(entry->path);
        free(entry);
    }
    map_free(&by_fd, NULL);
}

TRANSFERS_ALL_OF(file_table, 36);

static void transfer_table(struct transfer *transfer, struct thread *thread)
{
    struct codec *codec = transfer->codec;
    struct file_table *table = thread->files;
    if (codec_meets(codec, &transfer->file_tables, table)) {
        table = table ? table : xcalloc(1, sizeof *table);
        links_add(&transfer->file_tables, table);
        TRANSFER(codec, table->doubt_ts);
        transfer_entries(transfer, table);
    } else {
        table = codec_link(codec, &transfer->file_tables, table);
    }
    if (codec->is_loading && table) {
        thread->files = table;
        table->references++;
    }
}

TRANSFERS_ALL_OF(folder, 34);

static void transfer_folder(struct transfer *transfer, struct thread *thread)
{
    struct codec *codec = transfer->codec;
    struct folder *folder = thread->folder;
    if (codec_meets(codec, &transfer->folders, folder)) {
        folder = folder ? folder : xcalloc(1, sizeof *folder);
        links_add(&transfer->folders, folder);
        TRANSFER(codec, folder->doubt_ts);
        TRANSFER_FLAG(codec, folder->entry.is_used);
        transfer_entry(transfer, &folder->entry);
    } else {
        folder = codec_link(codec, &transfer->folders, folder);
    }
    if (codec->is_loading && folder) {
        thread->folder = folder;
        folder->references++;
    }
}

void transfer_files(struct transfer *transfer, struct thread *thread)
{
    transfer_table(transfer, thread);
    transfer_folder(transfer, thread);
    TRANSFER(transfer->codec, thread->table_address);
}
