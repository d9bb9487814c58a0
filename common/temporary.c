#include "common/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

enum {
    MAX_TEMPORARIES = 1024,
    NAME_ATTEMPTS = 100,
};

/* Atomic slots and no lock, because a signal handler reads them. */
static const char *_Atomic live_paths[MAX_TEMPORARIES];

static bool remember(const char *path, struct error *error)
{
    for (size_t i = 0; i < MAX_TEMPORARIES; i++) {
        const char *free_slot = NULL;
        if (atomic_compare_exchange_strong(&live_paths[i], &free_slot, path)) {
            return true;
        }
    }
    return error_set(error, "more than %d temporary files are needed at once", MAX_TEMPORARIES);
}

static void forget_and_free(char *path)
{
    for (size_t i = 0; i < MAX_TEMPORARIES; i++) {
        if (live_paths[i] == path) {
            live_paths[i] = NULL;
        }
    }
    free(path);
}

/* Uses system calls alone, since opendir() and nftw() allocate. Never follows a link. */
static void remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0) {
        return;
    }
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) {
        return;
    }
    _Alignas(struct dirent64) char entries[1024];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
                remove_tree(folder, entry->d_name);
            }
            at += entry->d_reclen;
        }
    }
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, (size_t)(slash - path) + 1) : xstrdup("./");
}

char *temporary_folder(struct error *error)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char *path = xasprintf("%s/tracelite-XXXXXX", parent);
    if (!mkdtemp(path)) {
        error_set_errno(error, "cannot make a temporary folder in %s", parent);
        free(path);
        return NULL;
    }
    if (!remember(path, error)) {
        temporary_remove(path);
        return NULL;
    }
    return path;
}

static int create_file(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static int create_folder(const char *path)
{
    return mkdir(path, 0777);
}

/* Not mkstemp() or mkdtemp(), whose private mode the finished output would keep. */
static char *create_beside(const char *final_path, int (*create)(const char *), int *result,
                           struct error *error)
{
    char *folder = folder_of(final_path);
    bool exists = access(final_path, F_OK) == 0;
    char *path = NULL;
    *result = -1;
    for (unsigned attempt = 0; *result < 0 && attempt < NAME_ATTEMPTS; attempt++) {
        unsigned suffix = attempt;
        (void)!getrandom(&suffix, sizeof suffix, GRND_NONBLOCK);
        free(path);
        path = xasprintf("%s.tracelite-%08x.tmp", folder, suffix);
        *result = create(path);
        if (*result < 0 && errno != EEXIST) {
            break;
        }
    }
    if (*result < 0) {
        error_set_errno(error, exists ? "cannot create a file beside %s" : "cannot create %s",
                        final_path);
        free(path);
        path = NULL;
    } else if (!remember(path, error)) {
        temporary_remove(path);
        path = NULL;
    }
    free(folder);
    return path;
}

char *temporary_file_beside(const char *final_path, int *fd, struct error *error)
{
    char *path = create_beside(final_path, create_file, fd, error);
    if (!path && *fd >= 0) {
        close(*fd);
        *fd = -1;
    }
    return path;
}

char *temporary_folder_beside(const char *final_path, struct error *error)
{
    int result;
    return create_beside(final_path, create_folder, &result, error);
}

int temporary_scratch_beside(const char *path, struct error *error)
{
    int fd = -1;
    temporary_remove(temporary_file_beside(path, &fd, error));
    return fd;
}

static bool sync_path(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return false;
    }
    bool synced = fsync(fd) == 0;
    int reason = errno;
    close(fd);
    errno = reason;
    return synced;
}

/* The output is whole by now, so a folder that cannot be synced is no reason to fail. */
static void sync_folder_of(const char *path)
{
    char *folder = folder_of(path);
    sync_path(folder);
    free(folder);
}

static bool rename_if_absent(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) {
        return true;
    }
    if (errno != EINVAL && errno != ENOSYS) {
        return false;
    }
    /* NFS and some FUSE file systems have no atomic form of this. */
    if (access(to, F_OK) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(from, to) == 0;
}

bool temporary_publish(char *path, const char *final_path, bool replace, struct error *error)
{
    if (!sync_path(path)) {
        return error_set_errno(error, "cannot write %s", final_path);
    }
    if (replace ? rename(path, final_path) != 0 : !rename_if_absent(path, final_path)) {
        return error_set_errno(error, "cannot create %s", final_path);
    }
    forget_and_free(path);
    sync_folder_of(final_path);
    return true;
}

/* Afterwards `path` holds the old folder, or is gone. */
static bool replace_folder(const char *path, const char *final_path)
{
    if (renameat2(AT_FDCWD, path, AT_FDCWD, final_path, RENAME_EXCHANGE) == 0) {
        return true;
    }
    if (errno != EINVAL && errno != ENOSYS) {
        return false;
    }
    /* Where the file system cannot swap them, the old one steps aside first. */
    char *aside = xasprintf("%s.old", path);
    bool is_aside = rename(final_path, aside) == 0;
    bool is_replaced = is_aside && rename(path, final_path) == 0;
    int reason = errno;
    if (is_aside) {
        rename(aside, is_replaced ? path : final_path);
    }
    free(aside);
    errno = reason;
    return is_replaced;
}

bool temporary_publish_folder(char *path, const char *final_path, bool replace, struct error *error)
{
    sync_path(path);
    if (rename(path, final_path) != 0 &&
        !(replace && (errno == ENOTEMPTY || errno == EEXIST) && replace_folder(path, final_path))) {
        return error_set_errno(error, "cannot create %s", final_path);
    }
    sync_folder_of(final_path);
    temporary_remove(path);
    return true;
}

void temporary_remove(char *path)
{
    if (path) {
        remove_tree(AT_FDCWD, path);
        forget_and_free(path);
    }
}

void temporary_remove_all(void)
{
    for (size_t i = 0; i < MAX_TEMPORARIES; i++) {
        const char *path = live_paths[i];
        if (path) {
            remove_tree(AT_FDCWD, path);
        }
    }
}

static void remove_and_end(int number)
{
    temporary_remove_all();
    signal(number, SIG_DFL);
    raise(number);
}

void temporary_remove_on_signals(void)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        /* A signal that the caller ignores, as nohup does, stays ignored. */
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            action = (struct sigaction){.sa_handler = remove_and_end};
            sigfillset(&action.sa_mask);
            sigaction(endings[i], &action, NULL);
        }
    }
    /* A file size limit then shows as a failed write, with a message. */
    signal(SIGXFSZ, SIG_IGN);
}
