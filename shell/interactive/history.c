#include "shell/interactive/history.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/temporary.h"
#include "shell/terminal/message.h"

enum {
    KEPT_ENTRIES = 2000,
};

static History *new_entries(void)
{
    HistEvent event;
    History *entries = history_init();
    history(entries, &event, H_SETSIZE, KEPT_ENTRIES);
    history(entries, &event, H_SETUNIQUE, 1);
    return entries;
}

static char *history_path(void)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && *state == '/') {
        return xasprintf("%s/tracelite/history", state);
    }
    return home && *home ? xasprintf("%s/.local/state/tracelite/history", home) : NULL;
}

/* A failure shows when the file is opened. */
static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/*
 * libedit begins an empty file with its header, and writes each entry on one line. A write that
 * fails is taken back. Closes `fd`.
 */
static bool append_entries(int fd, History *entries)
{
    FILE *file = fd < 0 ? NULL : fdopen(fd, "a");
    if (!file) {
        return false;
    }
    flock(fd, LOCK_EX);
    fseeko(file, 0, SEEK_END);
    off_t size = ftello(file);
    HistEvent event;
    bool is_saved =
        history(entries, &event, H_SAVE_FP, file) >= 0 && fflush(file) == 0 && !ferror(file);
    if (!is_saved) {
        int cause = errno;
        __fpurge(file);
        (void)!ftruncate(fd, size);
        errno = cause;
    }
    return fclose(file) == 0 && is_saved;
}

static void save(struct saved_history *saved, History *entries)
{
    if (saved->path &&
        !append_entries(open(saved->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
                        entries)) {
        print_message("warning: cannot keep the history in %s: %s", saved->path, strerror(errno));
        free(saved->path);
        saved->path = NULL;
    }
}

/* If this fails, the file only stays long. */
static void shorten_file(const struct saved_history *saved)
{
    struct error ignored;
    int fd = -1;
    char *draft = temporary_file_beside(saved->path, &fd, &ignored);
    if (draft && !(fchmod(fd, 0600) == 0 && append_entries(fd, saved->entries) &&
                   temporary_publish(draft, saved->path, true, &ignored))) {
        temporary_remove(draft);
    }
}

struct saved_history saved_history_open(void)
{
    struct saved_history saved = {new_entries(), history_path()};
    if (saved.path) {
        make_folders(saved.path);
        HistEvent event;
        if (history(saved.entries, &event, H_LOAD, saved.path) > 2 * KEPT_ENTRIES) {
            shorten_file(&saved);
        }
    }
    return saved;
}

void saved_history_add(struct saved_history *saved, const char *entry)
{
    HistEvent event;
    bool is_new = history(saved->entries, &event, H_ENTER, entry) > 0;
    if (is_new) {
        History *one = new_entries();
        history(one, &event, H_ENTER, entry);
        save(saved, one);
        history_end(one);
    }
}

void saved_history_close(struct saved_history *saved)
{
    history_end(saved->entries);
    free(saved->path);
}
