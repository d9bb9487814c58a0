#include "indexer/readers/ctf/stamp.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "indexer/readers/ctf/history.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

#define CHUNK_TIME "[0-9]*T[0-9]*[+-][0-9]*"

enum {
    STAMPED_BYTES = 128
};

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (uint8_t)bytes[i]) * FNV_PRIME;
    }
    return hash;
}

static uint64_t hash_number(uint64_t hash, uint64_t number)
{
    for (size_t i = 0; i < sizeof number; i++, number >>= 8) {
        hash = (hash ^ (uint8_t)number) * FNV_PRIME;
    }
    return hash;
}

uint64_t ctf_hash_string(const char *string)
{
    return hash_bytes(FNV_BASIS, string, strlen(string));
}

/* LTTng calls a chunk START-NUMBER while it writes to it, and START-END-NUMBER afterwards. */
uint64_t ctf_chunk_of(const char *path)
{
    uint64_t chunk = 0;
    for (const char *at = path; *at; at += strspn(at, "/")) {
        char *name = xstrndup(at, strcspn(at, "/"));
        if (fnmatch(CHUNK_TIME "-" CHUNK_TIME "-[0-9]*", name, 0) == 0 ||
            fnmatch("snapshot-[0-9]*-[0-9]*-[0-9]*-[0-9]*", name, 0) == 0) {
            chunk = ctf_hash_string(name);
        }
        at += strlen(name);
        free(name);
    }
    return chunk;
}

uint64_t ctf_file_stamp(const struct folder_entry *entry)
{
    char start[STAMPED_BYTES];
    size_t length = read_file_start(entry->location.path, start, sizeof start);
    return hash_bytes(hash_number(FNV_BASIS, (uint64_t)entry->status.st_size), start, length);
}

static bool is_metadata(const struct folder_entry *entry)
{
    return strcmp(entry->base_name, "metadata") == 0;
}

uint64_t ctf_folder_stamp(struct location location, const struct folder *folder)
{
    bool has_metadata = false;
    for (size_t i = 0; i < folder->entries.count; i++) {
        has_metadata |= is_metadata(&folder->entries.items[i]);
    }
    uint64_t chunk = ctf_chunk_of(location.name);
    uint64_t stamp = hash_number(FNV_BASIS, chunk);
    bool has_stream = false;
    for (size_t i = 0; has_metadata && i < folder->entries.count; i++) {
        const struct folder_entry *entry = &folder->entries.items[i];
        if (!folder_entry_is_file(entry)) {
            continue;
        }
        stamp = hash_number(stamp, ctf_hash_string(entry->base_name));
        stamp = hash_number(stamp, (uint64_t)entry->status.st_size);
        /* Nothing is overwritten in a closed chunk, so one stream speaks for all. */
        if (!is_metadata(entry) && entry->status.st_size > 0 && !(chunk && has_stream)) {
            stamp = hash_number(stamp, ctf_file_stamp(entry));
            has_stream |= ctf_is_numbered(entry->base_name);
        }
    }
    return has_stream ? stamp : 0;
}

bool ctf_meet_spent(struct ctf_history *history, uint64_t stamp)
{
    if (!map_get(&history->spent, stamp)) {
        return false;
    }
    hash_set_add(&history->met, stamp);
    history->has_met_spent = true;
    return true;
}
