#include "common/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/ending.h"
#include "common/memory.h"
#include "common/remove_tree.h"
#include "common/text.h"

enum {
    MAX_TEMPORARIES = 1024,
    NAME_ATTEMPTS = 100,
    BOOT_ID_DIGITS = 8,
};

/* Atomic slots and no lock, because a signal handler reads them. */
static struct {
    const char *_Atomic path;
    _Atomic pid_t owner; /* a child inherits the slots, but not the files */
} slots[MAX_TEMPORARIES];

static atomic_bool is_ending;

static bool remember(const char *path)
{
    for (size_t i = 0; i < MAX_TEMPORARIES; i++) {
        const char *free_slot = NULL;
        if (atomic_compare_exchange_strong(&slots[i].path, &free_slot, path)) {
            slots[i].owner = getpid();
            return true;
        }
    }
    errno = EMFILE;
    return false;
}

static void forget_and_free(char *path)
{
    for (size_t i = 0; i < MAX_TEMPORARIES; i++) {
        if (slots[i].path == path) {
            slots[i].path = NULL;
        }
    }
    /* A handler on another thread may be reading it. */
    if (!is_ending) {
        free(path);
    }
}

/* The caller frees it. */
static char *through_links(const char *path)
{
    struct stat status;
    bool is_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
    char *target = is_link ? realpath(path, NULL) : NULL;
    return target ? target : xstrdup(path);
}

/* The caller frees it. */
static char *folder_of(const char *path)
{
    char *target = through_links(path);
    const char *slash = strrchr(target, '/');
    char *folder =
        slash ? xstrndup(target, slash > target ? (size_t)(slash - target) : 1) : xstrdup(".");
    free(target);
    return folder;
}

/*
 * A name is this stem, a process id and a random number. The stem says which boot and which pid
 * namespace the id is of, since a folder may be shared. The caller frees it.
 */
static char *name_stem(bool *is_distinct)
{
    char boot[BOOT_ID_DIGITS + 1] = "";
    struct stat pids = {0};
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    *is_distinct = fd >= 0 && read(fd, boot, BOOT_ID_DIGITS) == BOOT_ID_DIGITS &&
                   stat("/proc/self/ns/pid", &pids) == 0;
    if (fd >= 0) {
        close(fd);
    }
    return xasprintf("tracelite-%s%jx-", boot, (uintmax_t)pids.st_ino);
}

static bool is_left_over(int folder, const char *name, const char *stem)
{
    const char *visible = name + (*name == '.');
    if (!starts_with(visible, stem)) {
        return false;
    }
    char *rest = NULL;
    long owner = strtol(visible + strlen(stem), &rest, 10);
    struct stat status;
    return owner > 0 && strcmp(rest + strspn(rest, "-0123456789abcdef"), ".tmp") == 0 &&
           kill((pid_t)owner, 0) != 0 && errno == ESRCH &&
           fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_uid == geteuid();
}

static void remove_leftovers(const char *path, const char *stem)
{
    DIR *folder = opendir(path);
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (is_left_over(dirfd(folder), entry->d_name, stem)) {
            char *leftover = xasprintf("%s/%s", path, entry->d_name);
            remove_tree(leftover);
            free(leftover);
        }
    }
    closedir(folder);
}

/* Not mkstemp() or mkdtemp(), whose private mode the finished output would keep. */
static int create_file(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static int create_private_file(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static int make_folder(const char *path, mode_t mode)
{
    return remove_tree_prepare() ? mkdir(path, mode) : -1;
}

static int create_folder(const char *path)
{
    return make_folder(path, 0777);
}

static int create_private_folder(const char *path)
{
    return make_folder(path, 0700);
}

/* Gives the path and what `create` returned, or NULL and errno. */
static char *create_in(const char *folder, bool is_hidden, int (*create)(const char *), int *result)
{
    bool is_distinct = false;
    char *stem = name_stem(&is_distinct);
    if (is_distinct) {
        remove_leftovers(folder, stem);
    }
    char *path = NULL;
    int cause = EEXIST;
    for (unsigned attempt = 0; !path && cause == EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
        unsigned suffix = attempt;
        (void)!getrandom(&suffix, sizeof suffix, GRND_NONBLOCK);
        path =
            xasprintf("%s/%s%s%d-%08x.tmp", folder, is_hidden ? "." : "", stem, getpid(), suffix);
        /* In this order, no signal finds a file that is not remembered. */
        *result = remember(path) ? create(path) : -1;
        if (*result < 0) {
            cause = errno;
            forget_and_free(path);
            path = NULL;
        }
    }
    free(stem);
    errno = cause;
    return path;
}

const char *temporary_parent(void)
{
    const char *parent = getenv("TMPDIR");
    return parent && *parent ? parent : "/tmp";
}

char *temporary_folder(struct error *error)
{
    int result;
    char *path = create_in(temporary_parent(), false, create_private_folder, &result);
    if (!path) {
        error_set_errno(error, "cannot make a temporary folder in %s", temporary_parent());
    }
    return path;
}

static char *create_beside(const char *final_path, int (*create)(const char *), int *result,
                           struct error *error)
{
    char *folder = folder_of(final_path);
    bool exists = access(final_path, F_OK) == 0;
    char *path = create_in(folder, true, create, result);
    if (!path) {
        error_set_errno(error, exists ? "cannot create a file beside %s" : "cannot create %s",
                        final_path);
    }
    free(folder);
    return path;
}

char *temporary_file_beside(const char *final_path, int *fd, struct error *error)
{
    return create_beside(final_path, create_file, fd, error);
}

char *temporary_folder_beside(const char *final_path, struct error *error)
{
    int result;
    return create_beside(final_path, create_folder, &result, error);
}

static int scratch_in(const char *folder, struct error *error)
{
    int fd = open(folder, O_RDWR | O_TMPFILE | O_EXCL | O_CLOEXEC, 0600);
    /* Not every file system has O_TMPFILE. */
    char *path = fd < 0 ? create_in(folder, true, create_private_file, &fd) : NULL;
    if (fd < 0) {
        error_set_errno(error, "cannot make a scratch file in %s", folder);
    }
    temporary_remove(path);
    return fd;
}

int temporary_scratch_beside(const char *path, struct error *error)
{
    char *folder = folder_of(path);
    int fd = scratch_in(folder, error);
    free(folder);
    return fd;
}

int temporary_scratch(struct error *error)
{
    return scratch_in(temporary_parent(), error);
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

/* What was private stays so. */
static void narrow_mode(const char *path, const char *old_path)
{
    struct stat old;
    struct stat status;
    if (stat(old_path, &old) == 0 && stat(path, &status) == 0) {
        chmod(path, status.st_mode & (old.st_mode | S_IRWXU | S_ISGID) & ALLPERMS);
    }
}

static bool refuse_name(const char *final_path, struct error *error)
{
    return errno == EEXIST || errno == ENOTEMPTY
               ? error_set(error, "cannot create %s: another program has made it meanwhile",
                           final_path)
               : error_set_errno(error, "cannot create %s", final_path);
}

bool temporary_publish(char *path, const char *final_path, bool replace, struct error *error)
{
    char *target = through_links(final_path);
    narrow_mode(path, target);
    bool done = (sync_path(path) || error_set_errno(error, "cannot write %s", final_path)) &&
                ((replace ? rename(path, target) == 0 : rename_if_absent(path, target)) ||
                 refuse_name(final_path, error));
    if (done) {
        forget_and_free(path);
        sync_folder_of(target);
    }
    free(target);
    return done;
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
    sigset_t before = signals_hold();
    bool is_aside = rename(final_path, aside) == 0;
    bool is_replaced = is_aside && rename(path, final_path) == 0;
    int reason = errno;
    if (is_aside) {
        rename(aside, is_replaced ? path : final_path);
    }
    signals_release(&before);
    free(aside);
    errno = reason;
    return is_replaced;
}

bool temporary_publish_folder(char *path, const char *final_path, bool replace, struct error *error)
{
    char *target = through_links(final_path);
    narrow_mode(path, target);
    sync_path(path);
    bool done =
        rename(path, target) == 0 ||
        (replace && (errno == ENOTEMPTY || errno == EEXIST) && replace_folder(path, target)) ||
        refuse_name(final_path, error);
    if (done) {
        sync_folder_of(target);
        temporary_remove(path);
    }
    free(target);
    return done;
}

void temporary_remove(char *path)
{
    if (path) {
        remove_tree(path);
        forget_and_free(path);
    }
}

void temporary_remove_all(void)
{
    is_ending = true;
    pid_t self = getpid();
    for (size_t i = 0; i < MAX_TEMPORARIES; i++) {
        const char *path = slots[i].path;
        if (path && slots[i].owner == self) {
            remove_tree(path);
        }
    }
}
