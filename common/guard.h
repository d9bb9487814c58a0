/* Keeps the SQL of a connection, the file's own included, from running code or writing files. */
#pragma once

#include <sqlite3.h>

#include "common/error.h"

/* Before the file is first read. TEMP tables and views still work. */
bool guard_connection(sqlite3 *db, struct error *error);

/* For statements of the program's own that the guard would refuse. guard_restore() follows. */
void guard_lift(sqlite3 *db);
void guard_restore(sqlite3 *db);

/* Its rules, for an authorizer that takes the place of the guard's. */
bool guard_permits(int action, const char *first, const char *second);
