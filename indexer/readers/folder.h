/* Lists folders, and tells files apart whatever path leads to them. */
#pragma once

#include <sys/stat.h>

#include "common/map.h"
#include "indexer/readers/format.h"

enum {
    MAX_FOLDER_DEPTH = 64,
    MAX_FOLDER_ENTRIES = 200000,
};

struct folder_entry {
    struct location location;
    const char *base_name;
    struct stat status; /* of what a symbolic link points to */
    int failure;        /* errno, if there is no status */
};

static inline bool folder_entry_is_file(const struct folder_entry *entry)
{
    return !entry->failure && S_ISREG(entry->status.st_mode);
}

struct folder {
    ARRAY(struct folder_entry) entries; /* by name; the caller frees `items` */
};

/* The strings belong to the pool. */
bool folder_list(struct location location, struct pool *pool, struct folder *folder,
                 struct error *error);
struct location folder_of(struct location file, struct pool *pool);
const char *base_name_of(const char *path);

/*
 * Adds a file, or the entry `name` of a folder, to a set that ends in text_map_free(seen, NULL).
 * False if it was there.
 */
bool is_first_visit(struct text_map *seen, const struct stat *status, const char *name);

/* Reads the start of a file. Returns the bytes read, 0 if it cannot. */
size_t read_file_start(const char *path, void *bytes, size_t length);
