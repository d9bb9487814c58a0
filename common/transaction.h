/* A change to a user's database that leaves no journal behind, unless SIGKILL cuts it short. */
#pragma once

#include <sqlite3.h>

#include "common/error.h"

typedef bool transaction_change(const void *context, struct error *error);

/*
 * Makes the change and commits it, or rolls it back. The caller has run BEGIN EXCLUSIVE, so that
 * Ctrl-C can end the wait for the lock; from here on, signals wait. No other thread may be running.
 */
bool transaction_complete(sqlite3 *db, transaction_change *change, const void *context,
                          struct error *error);
