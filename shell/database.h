/* Opens a database that anyone may have made. */
#pragma once

#include <sqlite3.h>

#include "common/error.h"

/*
 * Takes a tracelite database, plain or gzipped, and refuses anything else with the cause. Neither
 * the file's own SQL nor the user's can then run code or write files, though TEMP tables and views
 * work. It sees one version of the file: an append waits until sqlite3_close() or
 * database_let_go().
 */
sqlite3 *database_open(const char *path, struct error *error);

/* The same, for the program's own changes. It refuses a file that is gzipped or read-only. */
sqlite3 *database_open_to_write(const char *path, struct error *error);

/* For a connection that stays open: lets writers in, and then holds on to what they have left. */
void database_let_go(sqlite3 *connection);
bool database_catch_up(sqlite3 *connection, struct error *error);

/* The rules above, for an authorizer that takes the place of the one that the connection has. */
bool database_permits(int action, const char *first, const char *second);

/* Adds another database as the schema `name`, if the connection's authorizer lets it. */
bool database_attach(sqlite3 *connection, const char *path, const char *name, struct error *error);
