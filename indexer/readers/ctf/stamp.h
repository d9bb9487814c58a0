/* Knows files and folders again without decoding them, wherever they have been moved or copied. */
#pragma once

#include "indexer/readers/folder.h"

struct ctf_history;

/* The same on every machine. */
uint64_t ctf_hash_string(const char *string);

/* Of the name of the closed chunk or snapshot that a path leads through; 0 if there is none. */
uint64_t ctf_chunk_of(const char *path);

/* A stream file only ever grows or starts anew, so its size and its first header tell it. */
uint64_t ctf_file_stamp(const struct folder_entry *entry);

/* 0 if the folder lacks a metadata file or has nothing else. */
uint64_t ctf_folder_stamp(struct location location, const struct folder *folder);

/* Whether an earlier run was done with what has this stamp. Notes that it is still there. */
bool ctf_meet_spent(struct ctf_history *history, uint64_t stamp);
