/* Opens a database that anyone may have made, under the guard of common/guard.h. */
#pragma once

#include <sqlite3.h>

#include "common/error.h"

/*
 * Takes a tracelite database, plain or gzipped, and refuses anything else with the cause. One of an
 * older format is migrated in a private copy. The connection sees one state of the file: an append
 * waits until sqlite3_close() or database_let_go().
 */
sqlite3 *database_open(const char *path, struct error *error);

/* For a connection that stays open: lets writers in, and then holds on to what they have left. */
void database_let_go(sqlite3 *connection);
bool database_catch_up(sqlite3 *connection, struct error *error);

/* Adds another database as the schema `name`, if the connection's authorizer lets it. */
bool database_attach(sqlite3 *connection, const char *path, const char *name, struct error *error);

/* Refuses what database_open() does, and a file that is gzipped or read-only. */
bool database_check_writable(const char *path, struct error *error);

/*
 * The same, and then begins a transaction in which an older file is migrated. Closing the
 * connection without a COMMIT leaves the file as it was.
 */
sqlite3 *database_begin_change(const char *path, struct error *error);
