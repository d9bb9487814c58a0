#include "common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "common/watch.h"

enum {
    READ_STEP = 64 * 1024,
};

bool write_all_at(int fd, const void *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t step =
            pwrite(fd, (const char *)bytes + done, length - done, (off_t)(offset + done));
        if (step < 0 && errno != EINTR) {
            return false;
        }
        done += step > 0 ? (size_t)step : 0;
    }
    return true;
}

ssize_t read_all_at(int fd, void *bytes, size_t length, uint64_t offset)
{
    size_t done = 0;
    while (done < length) {
        ssize_t step = pread(fd, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (step == 0) {
            break;
        }
        if (step < 0 && errno != EINTR) {
            return -1;
        }
        done += step > 0 ? (size_t)step : 0;
    }
    return (ssize_t)done;
}

bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool check_output(const char *output, const char *const *inputs, size_t input_count, bool replaces,
                  struct error *error)
{
    struct stat target;
    if (stat(output, &target) != 0) {
        return lstat(output, &target) != 0 ||
               error_set(error, "cannot write %s: it is a link that leads nowhere", output);
    }
    if (!S_ISREG(target.st_mode)) {
        return error_set(error, "cannot write %s: it is %s", output,
                         S_ISDIR(target.st_mode) ? "a folder" : "not a regular file");
    }
    for (size_t i = 0; i < input_count; i++) {
        struct stat input;
        int status = strcmp(inputs[i], "-") ? stat(inputs[i], &input) : fstat(STDIN_FILENO, &input);
        if (status == 0 && is_same_file(&input, &target)) {
            return error_set(error, "cannot write %s: it is the input", output);
        }
    }
    return replaces || error_set(error, "%s already exists; give --force to replace it", output);
}

static bool read_to_end(int fd, const char *name, size_t limit, struct buffer *out,
                        struct error *error)
{
    struct stat status;
    bool too_large = fstat(fd, &status) == 0 && (uint64_t)status.st_size > limit;
    for (size_t total = 0; !too_large; too_large = total > limit) {
        ssize_t step = read(fd, buffer_reserve(out, READ_STEP), READ_STEP);
        if (step == 0) {
            return true;
        }
        if (step < 0 && errno != EINTR) {
            watch_failure(name);
            return error_set_errno(error, "cannot read %s", name);
        }
        if (step > 0) {
            out->length += (size_t)step;
            total += (size_t)step;
        }
    }
    return error_set(error, "%s is larger than the limit of %zu bytes", name, limit);
}

bool read_file_as(const char *path, const char *name, size_t limit, struct buffer *out,
                  struct error *error)
{
    int fd = watch_open(path);
    if (fd < 0) {
        return error_set_errno(error, "cannot open %s", name);
    }
    bool done = read_to_end(fd, name, limit, out, error);
    watch_close(fd, path);
    return done;
}

bool read_file(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    return path ? read_file_as(path, path, limit, out, error)
                : read_to_end(STDIN_FILENO, "standard input", limit, out, error);
}

bool is_gzip_name(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".gz") == 0;
}
