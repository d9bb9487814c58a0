#include "common/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/guard.h"
#include "common/io.h"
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

/* SQLite ends a journal with this only after the name of a super-journal. */
static bool names_super_journal(const char *journal, off_t size)
{
    static const char magic[] = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
    char end[sizeof magic - 1];
    int fd = size > (off_t)sizeof end ? open(journal, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        return false;
    }
    bool has_end = read_all_at(fd, end, sizeof end, (uint64_t)size - sizeof end) == sizeof end;
    close(fd);
    return has_end && memcmp(end, magic, sizeof end) == 0;
}

static bool check_side_file(const char *path, const char *suffix, struct error *error)
{
    char *side = xasprintf("%s%s", path, suffix);
    struct stat status;
    bool exists = lstat(side, &status) == 0;
    bool is_harmless = true;
    if (exists && !S_ISREG(status.st_mode)) {
        is_harmless = error_set(error, "%s is not a regular file; remove it", side);
    } else if (exists && strcmp(suffix, "-journal") == 0 &&
               names_super_journal(side, status.st_size)) {
        is_harmless = error_set(error,
                                "%s names another file, which SQLite would delete on rolling it"
                                " back; if it is your own, open the database once in sqlite3",
                                side);
    }
    free(side);
    return is_harmless;
}

bool shared_file_check_sides(const char *path, struct error *error)
{
    return check_side_file(path, "-journal", error) && check_side_file(path, "-wal", error) &&
           check_side_file(path, "-shm", error);
}

sqlite3 *shared_file_open(const char *path, const struct lock_wait *wait, struct error *error)
{
    sqlite3 *db = sql_open(path, SQLITE_OPEN_READWRITE, error);
    /* The side files are beside what a link leads to. */
    if (!db || !shared_file_check_sides(sqlite3_db_filename(db, "main"), error) ||
        !guard_connection(db, error)) {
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
    if (db && !is_whole && sqlite3_errcode(db) != SQLITE_BUSY) {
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
