#include "shell/session/database_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/buffer.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/shared_file.h"
#include "common/temporary.h"
#include "schema/format.h"

#define SQLITE_MAGIC "SQLite format 3"
#define GZIP_MAGIC "\x1f\x8b"

/* Places in the header, from https://sqlite.org/fileformat2.html */
enum {
    AT_PAGE_SIZE = 16,
    AT_READ_VERSION = 19,
    AT_CHANGE_COUNTER = 24,
    AT_PAGE_COUNT = 28,
    AT_USER_VERSION = 60,
    AT_APPLICATION_ID = 68,
    AT_VALID_FOR = 92,
    HEADER_BYTES = 100,
};

enum {
    WAL_READ_VERSION = 2,
    ANY_WRITE_BIT = S_IWUSR | S_IWGRP | S_IWOTH,
    COPY_STEP = 256 * 1024,
    /* Real databases pack to between a third and a twentieth. */
    FREE_EXPANSION_MIB = 64,
    MAX_EXPANSION = 200,
};

struct header {
    uint8_t bytes[HEADER_BYTES];
    size_t length;
};

static uint32_t header_word(const struct header *header, size_t at)
{
    const uint8_t *bytes = header->bytes + at;
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* 0 if the header does not say. */
static uint64_t declared_size(const struct header *header)
{
    uint64_t page_size = header_word(header, AT_PAGE_SIZE) >> 16;
    bool is_current = header_word(header, AT_CHANGE_COUNTER) == header_word(header, AT_VALID_FOR);
    return is_current ? (page_size == 1 ? 65536 : page_size) * header_word(header, AT_PAGE_COUNT)
                      : 0;
}

static bool check_header(const struct header *header, struct error *error)
{
    if (header->length == 0) {
        return error_set(error, "it is empty");
    }
    size_t compared = header->length < sizeof SQLITE_MAGIC ? header->length : sizeof SQLITE_MAGIC;
    if (memcmp(header->bytes, SQLITE_MAGIC, compared) != 0) {
        return error_set(error, "it is not an SQLite database; if it is a trace, "
                                "'tracelite index' makes one from it");
    }
    if (header->length < HEADER_BYTES) {
        return error_set(error, "it is cut short, inside its header");
    }
    return format_check_marks(header_word(header, AT_APPLICATION_ID),
                              (int32_t)header_word(header, AT_USER_VERSION), error);
}

static bool check_size(const struct header *header, uint64_t size, struct error *error)
{
    return size >= declared_size(header) ||
           error_set(error, "it is cut short: %" PRIu64 " of its %" PRIu64 " bytes are there", size,
                     declared_size(header));
}

static bool check_stream(gzFile stream, struct error *error)
{
    int status;
    gzerror(stream, &status);
    if (status == Z_ERRNO) {
        return error_set_errno(error, "reading it failed");
    }
    return status == Z_OK ||
           error_set(error, "its gzip data is %s", status == Z_BUF_ERROR ? "cut short" : "damaged");
}

/* `packed` is how much has been read, or negative for a pipe, which has no offset. */
static bool check_expansion(const struct header *header, uint64_t size, int64_t packed,
                            struct error *error)
{
    uint64_t declared = declared_size(header);
    if (declared && size > declared) {
        return error_set(error, "it holds more than the %" PRIu64 " bytes that it declares",
                         declared);
    }
    return packed < 0 || size <= (FREE_EXPANSION_MIB << 20) + (uint64_t)packed * MAX_EXPANSION ||
           error_set(error,
                     "it unpacks to more than the limit of %d MiB plus %d times its size; gunzip it"
                     " first if that is right",
                     FREE_EXPANSION_MIB, MAX_EXPANSION);
}

static bool copy_rest(gzFile stream, const struct header *header, int fd, const char *folder,
                      struct error *error)
{
    char *chunk = xmalloc(COPY_STEP);
    memcpy(chunk, header->bytes, HEADER_BYTES);
    uint64_t size = 0;
    bool done = true;
    for (int length = HEADER_BYTES; done && length > 0; length = gzread(stream, chunk, COPY_STEP)) {
        done = check_expansion(header, size + (uint64_t)length, gzoffset(stream), error) &&
               (write_all_at(fd, chunk, (size_t)length, size) ||
                error_set_errno(error, "cannot unpack it into %s", folder));
        size += (uint64_t)length;
    }
    free(chunk);
    return done && check_stream(stream, error) && check_size(header, size, error);
}

bool database_file_make_private(struct database_file *file, struct error *error)
{
    file->folder = temporary_folder(error);
    file->path = file->folder ? xasprintf("%s/private.db", file->folder) : NULL;
    return file->path != NULL;
}

/* The header is judged first, so that the wrong file is refused before any is unpacked. */
static bool copy_stream(gzFile stream, struct database_file *file, struct error *error)
{
    struct header header = {0};
    int length = gzread(stream, header.bytes, HEADER_BYTES);
    header.length = length > 0 ? (size_t)length : 0;
    if (!check_stream(stream, error) || !check_header(&header, error) ||
        !database_file_make_private(file, error)) {
        return false;
    }
    int fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        return error_set_errno(error, "cannot unpack it into %s", file->folder);
    }
    bool done = copy_rest(stream, &header, fd, file->folder, error);
    close(fd);
    return done;
}

/* For what SQLite cannot read in place: gzip data, or a pipe. Takes over `fd`. */
static bool copy_to_temporary(int fd, struct database_file *file, struct error *error)
{
    gzFile stream = gzdopen(fd, "rb");
    if (!stream) {
        close(fd);
        return error_set(error, "out of memory");
    }
    gzbuffer(stream, COPY_STEP);
    bool done = copy_stream(stream, file, error);
    gzclose(stream);
    return done;
}

static bool has_side_file(const struct database_file *file, const char *suffix)
{
    char *path = xasprintf("%s%s", file->path, suffix);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

/* While another program writes, the file and its header may disagree. */
static bool may_be_changing(const struct database_file *file, const struct stat *earlier)
{
    struct stat now;
    return has_side_file(file, "-wal") || has_side_file(file, "-journal") ||
           (stat(file->path, &now) == 0 && now.st_size != earlier->st_size);
}

static bool take_in_place(struct database_file *file, const char *path, const struct stat *status,
                          const struct header *header, struct error *error)
{
    /* Root could write to a file that nobody is meant to. */
    if (file->is_written && (access(path, W_OK) != 0 || !(status->st_mode & ANY_WRITE_BIT))) {
        return error_set(error, "it is read-only");
    }
    file->path = realpath(path, NULL);
    if (!file->path) {
        return error_set(error, "%s", strerror(errno));
    }
    file->is_wal = header->bytes[AT_READ_VERSION] == WAL_READ_VERSION;
    return check_header(header, error) && shared_file_check_sides(file->path, error) &&
           (check_size(header, (uint64_t)status->st_size, error) || may_be_changing(file, status));
}

bool database_file_find(struct database_file *file, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        return error_set(error, "it is a folder; if it holds a trace, 'tracelite index' makes a "
                                "database from it");
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return error_set(error, "%s", strerror(errno));
    }
    struct header header = {0};
    bool is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    ssize_t length = is_regular ? read_all_at(fd, header.bytes, HEADER_BYTES, 0) : -1;
    bool is_plain = length >= 0 && memcmp(header.bytes, GZIP_MAGIC, strlen(GZIP_MAGIC)) != 0;
    if (!is_plain && !file->is_written) {
        return copy_to_temporary(fd, file, error);
    }
    close(fd);
    if (!is_plain) {
        return error_set(error, is_regular
                                    ? "it is gzipped, and so cannot be changed; gunzip it first"
                                    : "it is not a regular file, and so cannot be changed");
    }
    header.length = (size_t)length;
    return take_in_place(file, path, &status, &header, error);
}

char *database_file_uri(const struct database_file *file)
{
    struct buffer uri = {0};
    buffer_append_string(&uri, "file:");
    for (const unsigned char *at = (const unsigned char *)file->path; *at; at++) {
        buffer_printf(&uri, isalnum(*at) ? "%c" : "%%%02x", *at);
    }
    /* SQLite makes side files even to read a file that another tool has left in WAL mode. */
    if (file->folder || (file->is_wal && !file->is_written && !has_side_file(file, "-wal"))) {
        buffer_append_string(&uri, "?immutable=1");
    }
    return buffer_release(&uri);
}

void database_file_free(struct database_file *file)
{
    temporary_remove(file->folder);
    free(file->path);
}
