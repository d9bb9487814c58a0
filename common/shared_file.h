/* A database file that other programs may be reading or writing, or were killed while writing. */
#pragma once

#include <sqlite3.h>

#include "common/error.h"

/* What to say once a wait for a lock has become noticeable. `tell` may be NULL. */
struct lock_wait {
    const char *message;
    void (*tell)(void *context, const char *message);
    void *context;
};

/* The connection waits for a lock for a minute, or for $TRACELITE_LOCK_WAIT seconds. */
void shared_file_wait(sqlite3 *db, const struct lock_wait *wait);

/* Refuses a journal, WAL or WAL index that would lead SQLite to any other file. */
bool shared_file_check_sides(const char *path, struct error *error);

/* Opens a file to write it, guarded. `wait` may be NULL, or must last until sqlite3_close(). */
sqlite3 *shared_file_open(const char *path, const struct lock_wait *wait, struct error *error);

/* Undoes an interrupted change, which only a connection that can write does. */
bool shared_file_roll_back(const char *path, struct error *error);

/*
 * temporary_publish() for a database. SQLite finds a journal by its name alone, so this waits for
 * a change to the old file to end, and leaves no journal that would be applied to the new one.
 */
bool shared_file_publish(char *path, const char *final_path, bool replace, struct error *error);
