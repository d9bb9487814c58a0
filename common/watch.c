#include "common/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "common/map.h"
#include "common/memory.h"

enum {
    TAIL_BYTES = 64,
};

struct watched_file {
    char *path;
    struct stat first;
    bool is_read;
    size_t tail_length;    /* 0 until it is opened */
    char tail[TAIL_BYTES]; /* of its first size: growth keeps these bytes, and a rewrite does not */
};

static struct {
    pthread_mutex_t lock;
    bool is_on;
    struct text_map by_path;
    ARRAY(struct watched_file *) files;
    bool has_fault;
    struct error fault;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

void watch_begin(void)
{
    watch.is_on = true;
}

void watch_end(void)
{
    for (size_t i = 0; i < watch.files.count; i++) {
        free(watch.files.items[i]->path);
        free(watch.files.items[i]);
    }
    free(watch.files.items);
    memset(&watch.files, 0, sizeof watch.files);
    text_map_free(&watch.by_path, NULL);
    watch.is_on = watch.has_fault = false;
}

/* The functions from here to watch_listed() need the lock. */

static void note_change(const char *path, const char *change)
{
    if (!watch.has_fault) {
        error_set(&watch.fault, "%s %s while it was being read", path, change);
    }
    watch.has_fault = true;
}

static void note_failure(const char *path)
{
    if (errno == ENOENT && text_map_get(&watch.by_path, text_of(path))) {
        note_change(path, "was moved or removed");
    } else if (!watch.has_fault && (errno == EIO || errno == EMFILE || errno == ENFILE ||
                                    errno == ENOMEM || errno == ESTALE || errno == ENOTCONN)) {
        error_set_errno(&watch.fault, "cannot read %s", path);
        watch.has_fault = true;
    }
}

/* NULL for what has no size to go by, such as a pipe or a file of /proc. */
static struct watched_file *find_or_add(const char *path, const struct stat *status)
{
    struct watched_file *file = text_map_get(&watch.by_path, text_of(path));
    if (!file && S_ISREG(status->st_mode) && status->st_size > 0) {
        file = *ARRAY_ADD(watch.files) = xmalloc(sizeof *file);
        *file = (struct watched_file){.path = xstrdup(path), .first = *status};
        text_map_put(&watch.by_path, text_of(path), file);
    }
    return file;
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static void compare_tail(struct watched_file *file, int fd)
{
    char tail[TAIL_BYTES] = {0};
    size_t length = file->first.st_size < TAIL_BYTES ? (size_t)file->first.st_size : TAIL_BYTES;
    if (read_all_at(fd, tail, length, (uint64_t)file->first.st_size - length) < 0) {
        note_failure(file->path);
    } else if (file->tail_length > 0 && memcmp(tail, file->tail, length) != 0) {
        note_change(file->path, "was written over");
    }
    memcpy(file->tail, tail, length);
    file->tail_length = length;
}

static void compare(struct watched_file *file, int fd, const struct stat *now)
{
    if (!is_same_file(now, &file->first)) {
        note_change(file->path, "was replaced");
    } else if (now->st_size < file->first.st_size) {
        note_change(file->path, "shrank");
    } else if (file->is_read) {
        compare_tail(file, fd);
    }
}

void watch_listed(const char *path, const struct stat *status)
{
    if (watch.is_on) {
        pthread_mutex_lock(&watch.lock);
        find_or_add(path, status);
        pthread_mutex_unlock(&watch.lock);
    }
}

void watch_failure(const char *path)
{
    int cause = errno;
    if (watch.is_on) {
        pthread_mutex_lock(&watch.lock);
        note_failure(path);
        pthread_mutex_unlock(&watch.lock);
    }
    errno = cause;
}

static int open_and_compare(const char *path, bool is_read)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat now;
    if (fd < 0) {
        watch_failure(path);
    } else if (watch.is_on && fstat(fd, &now) == 0) {
        pthread_mutex_lock(&watch.lock);
        struct watched_file *file = find_or_add(path, &now);
        if (file) {
            file->is_read |= is_read;
            compare(file, fd, &now);
        }
        pthread_mutex_unlock(&watch.lock);
    }
    return fd;
}

int watch_open(const char *path)
{
    return open_and_compare(path, true);
}

/* Closes `fd`, which may be -1. */
static ssize_t read_once(int fd, const char *path, void *bytes, size_t length, uint64_t offset)
{
    if (fd < 0) {
        return -1;
    }
    ssize_t got = read_all_at(fd, bytes, length, offset);
    int cause = errno;
    if (got < 0) {
        watch_failure(path);
    } else if (watch.is_on && (size_t)got < length) {
        pthread_mutex_lock(&watch.lock);
        const struct watched_file *file = text_map_get(&watch.by_path, text_of(path));
        if (file && offset + (uint64_t)got < (uint64_t)file->first.st_size) {
            note_change(path, "shrank");
        }
        pthread_mutex_unlock(&watch.lock);
    }
    close(fd);
    errno = cause;
    return got;
}

ssize_t watch_read(const char *path, void *bytes, size_t length, uint64_t offset)
{
    return read_once(open_and_compare(path, true), path, bytes, length, offset);
}

ssize_t watch_peek(const char *path, void *bytes, size_t length)
{
    return read_once(open_and_compare(path, false), path, bytes, length, 0);
}

void watch_look_again(void)
{
    for (size_t i = 0; i < watch.files.count; i++) {
        int fd = watch.files.items[i]->is_read ? watch_open(watch.files.items[i]->path) : -1;
        if (fd >= 0) {
            close(fd);
        }
    }
}

bool watch_check(struct error *error)
{
    pthread_mutex_lock(&watch.lock);
    bool is_well = !watch.has_fault;
    if (!is_well) {
        *error = watch.fault;
    }
    pthread_mutex_unlock(&watch.lock);
    return is_well;
}

bool watch_has_read(const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    for (size_t i = 0; exists && i < watch.files.count; i++) {
        if (watch.files.items[i]->is_read && is_same_file(&watch.files.items[i]->first, &status)) {
            return true;
        }
    }
    return false;
}
