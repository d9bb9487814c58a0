/*
 * Files and folders that must not outlive the program, even when a signal ends it. What SIGKILL
 * leaves is deleted by the next program that makes one in the same folder.
 */
#pragma once

#include <stdbool.h>

#include "common/error.h"

/* $TMPDIR, or /tmp. */
const char *temporary_parent(void);

/* A new private folder there. temporary_remove() deletes it with its contents. */
char *temporary_folder(struct error *error);

/*
 * A new file in the folder of `final_path`, open in `*fd`. It ends in temporary_publish() or
 * temporary_remove(). Here and below, a `final_path` that is a link stands for what it leads to.
 */
char *temporary_file_beside(const char *final_path, int *fd, struct error *error);

/* The same for a folder. It ends in temporary_publish_folder() or temporary_remove(). */
char *temporary_folder_beside(const char *final_path, struct error *error);

/* An open file with no name in the folder of `path`, or -1. It is gone once it is closed. */
int temporary_scratch_beside(const char *path, struct error *error);

/* The same under $TMPDIR. */
int temporary_scratch(struct error *error);

/*
 * Syncs the file and renames it to `final_path`; without `replace`, a file that is already there
 * is an error. On success `path` is freed.
 */
bool temporary_publish(char *path, const char *final_path, bool replace, struct error *error);

/*
 * The same for a folder whose files are synced. It takes the place of an empty folder; with
 * `replace`, of any, which is then deleted.
 */
bool temporary_publish_folder(char *path, const char *final_path, bool replace,
                              struct error *error);

/* Deletes a temporary file or folder and frees `path`, which may be NULL. */
void temporary_remove(char *path);

/* Deletes all that this process made, as it is about to end. Safe in a signal handler. */
void temporary_remove_all(void);
