#include "common/shared_file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/sql.h"
#include "common/temporary.h"

enum {
    PAUSE_MS = 10,
    PAUSES_PER_SECOND = 1000 / PAUSE_MS,
    SILENT_PAUSES = PAUSES_PER_SECOND / 2,
    DEFAULT_WAIT_SECONDS = 60,
};

static double wait_seconds(void)
{
    const char *setting = getenv("TRACELITE_LOCK_WAIT");
    char *end = NULL;
    double seconds = setting ? strtod(setting, &end) : 0;
    return setting && end != setting && !*end && seconds >= 0 ? seconds : DEFAULT_WAIT_SECONDS;
}

static int pause_for_lock(void *context, int pauses)
{
    const struct lock_wait *wait = context;
    if (pauses >= wait_seconds() * PAUSES_PER_SECOND) {
        return false;
    }
    if (pauses == SILENT_PAUSES && wait && wait->tell) {
        wait->tell(wait->context, wait->message);
    }
    sqlite3_sleep(PAUSE_MS);
    return true;
}

void shared_file_wait(sqlite3 *db, const struct lock_wait *wait)
{
    sqlite3_busy_handler(db, pause_for_lock, (void *)wait);
}

sqlite3 *shared_file_open(const char *path, const struct lock_wait *wait, struct error *error)
{
    /* A relative path could begin with "file:", which SQLite would take for a URI. */
    char *plain = xasprintf("%s%s", path[0] == '/' ? "" : "./", path);
    sqlite3 *db = NULL;
    int status = sqlite3_open_v2(plain, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    free(plain);
    if (status != SQLITE_OK) {
        sql_error(db, error);
        sqlite3_close(db);
        return NULL;
    }
    shared_file_wait(db, wait);
    return db;
}

bool shared_file_roll_back(const char *path, struct error *error)
{
    sqlite3 *db = shared_file_open(path, NULL, error);
    bool is_whole = db && sql_run(db, error, "PRAGMA schema_version");
    if (!is_whole && sqlite3_errcode(db) != SQLITE_BUSY) {
        error_set(error,
                  "a change to it was interrupted, and %s-journal holds what undoes that; keep the"
                  " two together, and open it once with leave to write to both and their folder",
                  path);
    }
    sqlite3_close(db);
    return is_whole;
}

static bool remove_side_file(const char *path, const char *suffix, struct error *error)
{
    char *side = xasprintf("%s%s", path, suffix);
    bool is_gone = unlink(side) == 0 || errno == ENOENT || errno == ENAMETOOLONG ||
                   error_set_errno(error, "cannot remove the stale %s", side);
    free(side);
    return is_gone;
}

bool shared_file_publish(char *path, const char *final_path, bool replace, struct error *error)
{
    bool exists = access(final_path, F_OK) == 0;
    if (exists && !replace) {
        return temporary_publish(path, final_path, false, error);
    }
    /* Taking the lock rolls a journal back. What is no database has no lock to take. */
    sqlite3 *old = exists ? shared_file_open(final_path, NULL, error) : NULL;
    bool is_free =
        !old || sql_run(old, error, "BEGIN IMMEDIATE") || sqlite3_errcode(old) != SQLITE_BUSY;
    bool done = (is_free || error_wrap(error, "cannot replace %s", final_path)) &&
                remove_side_file(final_path, "-journal", error) &&
                remove_side_file(final_path, "-wal", error) &&
                temporary_publish(path, final_path, replace, error);
    sqlite3_close(old);
    return done;
}
