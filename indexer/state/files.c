#include "indexer/state/files.h"

#include <stdlib.h>

#include "indexer/state/file_table.h"
#include "indexer/state/limits.h"
#include "indexer/state/strings.h"

enum {
    FIRST_CAPACITY = 16,
    /* With its share of the free slots. */
    BYTES_PER_ENTRY = 72,
};

struct path *path_new(struct text text)
{
    struct path *path = xmalloc(sizeof *path + text.length);
    *path = (struct path){.references = 1, .length = text.length};
    memcpy(path->text, text.data, text.length);
    return path;
}

struct path *path_hold(struct path *path)
{
    if (path) {
        path->references++;
    }
    return path;
}

void path_release(struct path *path)
{
    if (path && --path->references == 0) {
        free(path);
    }
}

struct text path_text(const struct path *path)
{
    return path ? (struct text){path->text, path->length} : (struct text){0};
}

int64_t path_id(struct machine *machine, struct path *path)
{
    if (path && !path->id) {
        path->id = string_id(machine, path_text(path));
    }
    return path ? path->id : UNKNOWN;
}

static struct file_table *table_of(struct thread *thread)
{
    if (!thread->files) {
        thread->files = xcalloc(1, sizeof *thread->files);
        thread->files->references = 1;
    }
    return thread->files;
}

static struct folder *folder_of(struct thread *thread)
{
    if (!thread->folder) {
        thread->folder = xcalloc(1, sizeof *thread->folder);
        thread->folder->references = 1;
    }
    return thread->folder;
}

static void release_table(struct file_table *table)
{
    if (table && --table->references == 0) {
        for (size_t i = 0; i < table->capacity; i++) {
            path_release(table->entries[i].path);
        }
        free(table->entries);
        free(table);
    }
}

static void release_folder(struct folder *folder)
{
    if (folder && --folder->references == 0) {
        path_release(folder->entry.path);
        free(folder);
    }
}

static struct entry *slot_of(const struct file_table *table, int32_t fd)
{
    size_t at = map_hash((uint64_t)fd) & (table->capacity - 1);
    while (table->entries[at].is_used && table->entries[at].fd != fd) {
        at = (at + 1) & (table->capacity - 1);
    }
    return &table->entries[at];
}

static struct entry *find_entry(const struct file_table *table, int64_t fd)
{
    if (!table || table->count == 0 || fd < 0 || fd > INT32_MAX) {
        return NULL;
    }
    struct entry *entry = slot_of(table, (int32_t)fd);
    return entry->is_used ? entry : NULL;
}

static void grow(struct file_table *table)
{
    struct file_table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    table->entries = xcalloc(table->capacity, sizeof *table->entries);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].is_used) {
            *slot_of(table, old.entries[i].fd) = old.entries[i];
        }
    }
    free(old.entries);
}

void file_table_put(struct file_table *table, struct entry entry)
{
    if (2 * table->count >= table->capacity) {
        grow(table);
    }
    struct entry *slot = slot_of(table, entry.fd);
    table->count += !slot->is_used;
    path_hold(entry.path);
    path_release(slot->path);
    *slot = entry;
}

/* What is shared can be changed by any of its threads, so any loss puts it in doubt. */
static int64_t doubt_of(const struct machine *machine, int64_t doubt_ts, unsigned references)
{
    bool is_exposed = references > 1 || !machine->options.has_switches;
    return is_exposed ? later_of(doubt_ts, machine->loss_until) : doubt_ts;
}

static int64_t table_doubt(const struct machine *machine, const struct file_table *table)
{
    return doubt_of(machine, table->doubt_ts, table->references);
}

static const struct entry *trusted_entry(const struct machine *machine, const struct thread *thread,
                                         int64_t fd)
{
    const struct entry *entry = find_entry(thread->files, fd);
    return entry && entry->known_ts >= table_doubt(machine, thread->files) ? entry : NULL;
}

bool files_knows(const struct machine *machine, const struct thread *thread, int64_t fd)
{
    return trusted_entry(machine, thread, fd) != NULL;
}

struct path *files_get(const struct machine *machine, const struct thread *thread, int64_t fd)
{
    const struct entry *entry = trusted_entry(machine, thread, fd);
    return entry ? entry->path : NULL;
}

void files_set(struct machine *machine, struct thread *thread, int64_t fd, struct path *path,
               bool closes_on_exec)
{
    if (fd >= 0 && fd <= INT32_MAX) {
        file_table_put(table_of(thread),
                       (struct entry){path, machine->now, (int32_t)fd, true, closes_on_exec});
    }
}

void files_set_close_on_exec(struct thread *thread, int64_t fd, bool closes_on_exec)
{
    struct entry *entry = find_entry(thread->files, fd);
    if (entry) {
        entry->closes_on_exec = closes_on_exec;
    }
}

static void close_entry(struct entry *entry)
{
    path_release(entry->path);
    entry->path = NULL;
}

/* How many slots to go through: all, or past the limit none, and then the table is in doubt. */
static size_t slots_to_sweep(struct machine *machine, struct file_table *table)
{
    if (table && !may_sweep(machine, table->count)) {
        table->doubt_ts = machine->now + 1;
        return 0;
    }
    return table ? table->capacity : 0;
}

void files_close_range(struct machine *machine, struct thread *thread, int64_t first, int64_t last,
                       bool at_exec)
{
    struct file_table *table = table_of(thread);
    for (size_t i = 0, slots = slots_to_sweep(machine, table); i < slots; i++) {
        struct entry *entry = &table->entries[i];
        if (entry->is_used && entry->fd >= first && entry->fd <= last) {
            entry->closes_on_exec = true;
            if (!at_exec) {
                close_entry(entry);
            }
        }
    }
}

struct path *files_folder(const struct machine *machine, const struct thread *thread)
{
    const struct folder *folder = thread->folder;
    return folder &&
                   folder->entry.known_ts >= doubt_of(machine, folder->doubt_ts, folder->references)
               ? folder->entry.path
               : NULL;
}

void files_set_folder(struct machine *machine, struct thread *thread, struct path *path)
{
    struct entry *entry = &folder_of(thread)->entry;
    path_hold(path);
    path_release(entry->path);
    *entry = (struct entry){.path = path, .known_ts = machine->now, .is_used = true};
}

static void copy_entries(struct machine *machine, struct thread *thread,
                         const struct file_table *from)
{
    int64_t doubt_ts = table_doubt(machine, from);
    struct file_table *own = table_of(thread);
    if (!may_inherit(machine, &thread->inherited_bytes, from->count * BYTES_PER_ENTRY) ||
        !may_sweep(machine, from->count)) {
        return;
    }
    for (size_t i = 0; i < from->capacity; i++) {
        if (from->entries[i].path && from->entries[i].known_ts >= doubt_ts) {
            file_table_put(own, from->entries[i]);
        }
    }
}

void files_unshare(struct machine *machine, struct thread *thread, bool table, bool folder)
{
    struct file_table *shared = thread->files;
    if (table && shared && shared->references > 1) {
        shared->references--;
        thread->files = NULL;
        thread->table_address = UNKNOWN;
        copy_entries(machine, thread, shared);
    }
    if (folder && thread->folder && thread->folder->references > 1) {
        thread->folder->references--;
        struct path *path = files_folder(machine, thread);
        thread->folder = NULL;
        files_set_folder(machine, thread, path);
    }
}

void files_inherit(struct machine *machine, struct thread *child, struct thread *parent,
                   bool shares_table, bool shares_folder)
{
    child->files = table_of(parent);
    child->files->references++;
    child->folder = folder_of(parent);
    child->folder->references++;
    files_unshare(machine, child, !shares_table, !shares_folder);
}

void files_share_table(struct machine *machine, struct thread *thread, struct thread *other)
{
    /* In this order, as a thread that is dumped twice shares with itself. */
    struct file_table *shared = table_of(other);
    struct file_table *own = thread->files;
    if (own == shared) {
        return;
    }
    for (size_t i = 0, slots = slots_to_sweep(machine, own); i < slots; i++) {
        const struct entry *entry = &own->entries[i];
        const struct entry *rival = find_entry(shared, entry->fd);
        if (entry->is_used && (!rival || rival->known_ts < entry->known_ts)) {
            file_table_put(shared, *entry);
        }
    }
    shared->doubt_ts = own ? later_of(shared->doubt_ts, own->doubt_ts) : shared->doubt_ts;
    shared->references++;
    thread->files = shared;
    release_table(own);
}

void files_join(struct machine *machine, struct thread *thread, struct thread *other)
{
    /* One that has both was forked in sight, with flags that say what it shares. */
    if (is_known(thread->start_ts) && thread->files && thread->folder) {
        return;
    }
    files_share_table(machine, thread, other);
    struct folder *own = thread->folder;
    struct folder *shared = folder_of(other);
    if (own && own->entry.known_ts > shared->entry.known_ts) {
        path_release(shared->entry.path);
        shared->entry = own->entry;
        path_hold(shared->entry.path);
    }
    shared->references++;
    thread->folder = shared;
    release_folder(own);
}

void files_exec(struct machine *machine, struct thread *thread)
{
    files_unshare(machine, thread, true, false);
    struct file_table *table = thread->files;
    for (size_t i = 0, slots = slots_to_sweep(machine, table); i < slots; i++) {
        if (table->entries[i].closes_on_exec) {
            close_entry(&table->entries[i]);
        }
    }
}

void files_doubt(struct machine *machine, struct thread *thread)
{
    if (thread->files) {
        thread->files->doubt_ts = machine->now + 1;
    }
    if (thread->folder) {
        thread->folder->doubt_ts = machine->now + 1;
    }
}

void files_release(struct thread *thread)
{
    release_table(thread->files);
    release_folder(thread->folder);
    thread->files = NULL;
    thread->folder = NULL;
}
