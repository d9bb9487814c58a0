#include "common/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "common/map.h"
#include "common/memory.h"

enum {
    TAIL_BYTES = 64,
    GROWTH_WAIT_MS = 20,
};

struct watched_file {
    char *path;
    struct stat first;
    struct watched_file *next_in_folder;
    bool is_opened;
    bool is_read;          /* beyond a look at its start */
    size_t tail_length;    /* 0 until it is read */
    char tail[TAIL_BYTES]; /* of its first size: growth keeps these bytes, and a rewrite does not */
};

static struct {
    pthread_mutex_t lock;
    bool is_on;
    struct text_map by_path;
    struct text_map by_folder; /* the head of a list */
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
    text_map_free(&watch.by_folder, NULL);
    watch.is_on = watch.has_fault = false;
}

/* The functions from here to watch_listing() need the lock. */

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

static bool is_touched(const struct watched_file *file, const struct stat *now)
{
    return now->st_mtim.tv_sec != file->first.st_mtim.tv_sec ||
           now->st_mtim.tv_nsec != file->first.st_mtim.tv_nsec;
}

/* A write at the end of a file changes its time a moment before its size. */
static bool is_about_to_grow(const struct watched_file *file, int fd)
{
    struct stat later;
    poll(NULL, 0, GROWTH_WAIT_MS);
    return fstat(fd, &later) == 0 && later.st_size > file->first.st_size;
}

static void compare(struct watched_file *file, int fd, const struct stat *now)
{
    if (watch.has_fault) {
        return;
    }
    bool is_changed = file->is_read && is_touched(file, now);
    if (!is_same_file(now, &file->first)) {
        note_change(file->path, "was replaced");
    } else if (now->st_size < file->first.st_size) {
        note_change(file->path, "shrank");
    } else if (is_changed && now->st_size == file->first.st_size && !is_about_to_grow(file, fd)) {
        note_change(file->path, "was written over");
    } else if (is_changed || (file->is_read && file->tail_length == 0)) {
        compare_tail(file, fd);
    }
}

void watch_listing(const char *folder)
{
    pthread_mutex_lock(&watch.lock);
    for (const struct watched_file *file = text_map_get(&watch.by_folder, text_of(folder)); file;
         file = file->next_in_folder) {
        if (file->is_opened && access(file->path, F_OK) != 0) {
            note_failure(file->path);
        }
    }
    pthread_mutex_unlock(&watch.lock);
}

/* Such files come and go, and no tracer writes them. */
static bool is_hidden(const char *path)
{
    return *basename(path) == '.';
}

void watch_listed(const char *folder, const char *path, const struct stat *status)
{
    pthread_mutex_lock(&watch.lock);
    bool is_new = watch.is_on && !is_hidden(path) && !text_map_get(&watch.by_path, text_of(path));
    struct watched_file *file = is_new ? find_or_add(path, status) : NULL;
    if (file) {
        file->next_in_folder = text_map_get(&watch.by_folder, text_of(folder));
        text_map_put(&watch.by_folder, text_of(folder), file);
    }
    pthread_mutex_unlock(&watch.lock);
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

static void look_at(int fd, const char *path, bool is_read)
{
    struct stat now;
    if (watch.is_on && (is_read || !is_hidden(path)) && fstat(fd, &now) == 0) {
        pthread_mutex_lock(&watch.lock);
        struct watched_file *file = find_or_add(path, &now);
        if (file) {
            file->is_opened = true;
            file->is_read |= is_read;
            compare(file, fd, &now);
        }
        pthread_mutex_unlock(&watch.lock);
    }
}

static int open_and_look(const char *path, bool is_read)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        watch_failure(path);
    } else {
        look_at(fd, path, is_read);
    }
    return fd;
}

int watch_open(const char *path)
{
    return open_and_look(path, true);
}

void watch_close(int fd, const char *path)
{
    int cause = errno;
    look_at(fd, path, false);
    close(fd);
    errno = cause;
}

/* Closes `fd`, which may be -1. */
static ssize_t read_once(int fd, const char *path, void *bytes, size_t length, uint64_t offset)
{
    if (fd < 0) {
        return -1;
    }
    ssize_t got = read_all_at(fd, bytes, length, offset);
    if (got < 0) {
        watch_failure(path);
    }
    watch_close(fd, path);
    return got;
}

ssize_t watch_read(const char *path, void *bytes, size_t length, uint64_t offset)
{
    return read_once(open_and_look(path, true), path, bytes, length, offset);
}

ssize_t watch_peek(const char *path, void *bytes, size_t length)
{
    return read_once(open_and_look(path, false), path, bytes, length, 0);
}

void watch_forget(const char *folder)
{
    pthread_mutex_lock(&watch.lock);
    for (size_t i = 0; i < watch.files.count; i++) {
        watch.files.items[i]->is_read &= !starts_with(watch.files.items[i]->path, folder);
    }
    pthread_mutex_unlock(&watch.lock);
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

bool watch_has_shrunk(void)
{
    /* The lock stays taken, since the program is ending. */
    size_t count = pthread_mutex_trylock(&watch.lock) == 0 ? watch.files.count : 0;
    for (size_t i = 0; i < count; i++) {
        const struct watched_file *file = watch.files.items[i];
        struct stat now;
        if (file->is_read && stat(file->path, &now) == 0 && now.st_size < file->first.st_size) {
            return true;
        }
    }
    return false;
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
