#include "indexer/readers/unpack/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "common/io.h"
#include "common/temporary.h"
#include "common/watch.h"
#include "indexer/readers/folder.h"
#include "indexer/readers/unpack/expand.h"

enum {
    BLOCK_BYTES = 64 * 1024,
    /* atrace and adb may print a few lines before the data. */
    MAX_PREAMBLE_BYTES = 4096,
};

static int create_sole_file(char **folder, struct error *error)
{
    *folder = temporary_folder(error);
    if (!*folder) {
        return -1;
    }
    char *path = xasprintf("%s/" SOLE_FILE, *folder);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_set_errno(error, "cannot write in %s", *folder);
    }
    free(path);
    return fd;
}

static bool copy_stream(int from, int to, const char *folder, struct error *error)
{
    char block[BLOCK_BYTES];
    for (uint64_t size = 0;;) {
        ssize_t length = read(from, block, sizeof block);
        if (length < 0 && errno == EINTR) {
            continue;
        }
        if (length <= 0) {
            return length == 0 || error_set_errno(error, "a read failed");
        }
        if (!write_all_at(to, block, (size_t)length, size)) {
            return error_set_errno(error, "cannot write in %s", folder);
        }
        size += (uint64_t)length;
    }
}

bool spool_stream(const char *path, char **folder, struct error *error)
{
    *folder = NULL;
    int from = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0) {
        return error_set_errno(error, "it cannot be opened");
    }
    bool is_piped = !isatty(from) || error_set(error, "it is a terminal; pipe a trace into it");
    int to = is_piped ? create_sole_file(folder, error) : -1;
    bool ok = to >= 0 && copy_stream(from, to, *folder, error);
    if (to >= 0) {
        close(to);
    }
    close(from);
    return ok;
}

/* Where the zlib stream begins, or 0 if there is none. */
static size_t find_atrace_stream(const char *path)
{
    uint8_t start[MAX_PREAMBLE_BYTES + 4] = {0};
    size_t length = read_file_start(path, start, MAX_PREAMBLE_BYTES);
    const uint8_t *at = memmem(start, length, "TRACE:", strlen("TRACE:"));
    if (!at || memchr(start, 0, (size_t)(at - start))) {
        return 0;
    }
    at += strlen("TRACE:");
    at += *at == '\r';
    bool is_zlib = at[0] == '\n' && at[1] == 0x78 && (at[1] * 256 + at[2]) % 31 == 0;
    return is_zlib ? (size_t)(at + 1 - start) : 0;
}

static enum unpack_result inflate_file(z_stream *zlib, int from, uint64_t offset, int to,
                                       struct error *error)
{
    uint8_t packed[BLOCK_BYTES];
    uint8_t plain[BLOCK_BYTES];
    int status = Z_OK;
    while (status == Z_OK) {
        ssize_t length = read_all_at(from, packed, sizeof packed, offset + zlib->total_in);
        if (length < 0) {
            error_set_errno(error, "a read failed");
            return UNPACK_FAILED;
        }
        uint64_t written = zlib->total_out;
        zlib->next_in = packed;
        zlib->avail_in = (uInt)length;
        zlib->next_out = plain;
        zlib->avail_out = sizeof plain;
        status = inflate(zlib, Z_NO_FLUSH);
        zlib->next_in = zlib->next_out = NULL;
        if (!check_expansion(zlib->total_out, zlib->total_in, error)) {
            return UNPACK_FAILED;
        }
        if (!write_all_at(to, plain, zlib->total_out - written, written)) {
            error_set_errno(error, "cannot write its temporary copy");
            return UNPACK_FAILED;
        }
    }
    return status == Z_STREAM_END ? UNPACKED : UNPACKED_IN_PART;
}

enum unpack_result spool_atrace(const char *path, const char *name, char **folder,
                                struct error *error)
{
    *folder = NULL;
    size_t offset = find_atrace_stream(path);
    int from = offset ? watch_open(path) : -1;
    if (from < 0) {
        return NOT_AN_ARCHIVE;
    }
    enum unpack_result result = UNPACK_FAILED;
    z_stream zlib = {0};
    int to = create_sole_file(folder, error);
    if (to >= 0) {
        if (inflateInit(&zlib) == Z_OK || error_set(error, "zlib cannot start")) {
            result = inflate_file(&zlib, from, offset, to, error);
        }
        close(to);
    }
    if (result == UNPACKED_IN_PART) {
        error_set(error, "%s, offset %lu: the compressed data is damaged: %s", name,
                  offset + zlib.total_in, zlib.msg ? zlib.msg : "it ends early");
    } else if (result == UNPACK_FAILED) {
        error_wrap(error, "cannot unpack %s", name);
    }
    inflateEnd(&zlib);
    close(from);
    return result;
}
