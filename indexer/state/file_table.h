/* The insides of descriptor tables and folders, for files.c and for saving them. */
#pragma once

#include "indexer/state/files.h"

struct entry {
    struct path *path;
    int64_t known_ts; /* when an event said so */
    int32_t fd;
    bool is_used;
    bool closes_on_exec;
};

/* Hashed, since numbers can be far apart. A closed descriptor keeps its entry, with no path. */
struct file_table {
    unsigned references;
    int64_t doubt_ts; /* what was known before this may have changed */
    size_t count, capacity;
    struct entry *entries;
};

struct folder {
    unsigned references;
    int64_t doubt_ts;
    struct entry entry;
};

/* Takes a reference of its own to the entry's path. */
void file_table_put(struct file_table *table, struct entry entry);
