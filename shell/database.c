#include "shell/database.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/io.h"
#include "common/memory.h"
#include "common/shared_file.h"
#include "common/sql.h"
#include "common/temporary.h"
#include "common/text.h"
#include "schema/format.h"
#include "shell/message.h"
#include "shell/words.h"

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
};

struct header {
    uint8_t bytes[HEADER_BYTES];
    size_t length;
};

/* The file that SQLite is to read. */
struct source {
    char *path;
    char *folder; /* a temporary one that holds the file, or NULL */
    struct header header;
    uint64_t size;
    bool is_written;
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
    if (header_word(header, AT_APPLICATION_ID) != FORMAT_APPLICATION_ID) {
        return error_set(error, "it is an SQLite database, but not a tracelite one");
    }
    uint32_t version = header_word(header, AT_USER_VERSION);
    if (version != FORMAT_VERSION) {
        return error_set(error, "it has format version %" PRIu32 " and this program reads %d; %s",
                         version, FORMAT_VERSION,
                         version > FORMAT_VERSION ? "use a newer tracelite"
                                                  : "index the trace again");
    }
    return true;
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

static bool copy_rest(gzFile stream, int fd, struct source *source, struct error *error)
{
    uint64_t limit = declared_size(&source->header);
    char *chunk = xmalloc(COPY_STEP);
    memcpy(chunk, source->header.bytes, HEADER_BYTES);
    bool done = true;
    for (int length = HEADER_BYTES; done && length > 0;) {
        if (limit && source->size > limit) {
            done = error_set(error, "it holds more than the %" PRIu64 " bytes that it declares",
                             limit);
        } else if (!write_all_at(fd, chunk, (size_t)length, source->size)) {
            done = error_set_errno(error, "cannot unpack it into %s", source->folder);
        } else {
            source->size += (uint64_t)length;
            length = gzread(stream, chunk, COPY_STEP);
        }
    }
    free(chunk);
    return done && check_stream(stream, error);
}

/* The header is judged first, so that the wrong file is refused before any is unpacked. */
static bool copy_stream(gzFile stream, struct source *source, struct error *error)
{
    int length = gzread(stream, source->header.bytes, HEADER_BYTES);
    source->header.length = length > 0 ? (size_t)length : 0;
    if (!check_stream(stream, error) || !check_header(&source->header, error)) {
        return false;
    }
    source->folder = temporary_folder(error);
    if (!source->folder) {
        return false;
    }
    source->path = xasprintf("%s/unpacked.db", source->folder);
    int fd = open(source->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        return error_set_errno(error, "cannot unpack it into %s", source->folder);
    }
    bool done = copy_rest(stream, fd, source, error);
    close(fd);
    return done;
}

/* For what SQLite cannot read in place: gzip data, or a pipe. Takes over `fd`. */
static bool copy_to_temporary(int fd, struct source *source, struct error *error)
{
    gzFile stream = gzdopen(fd, "rb");
    if (!stream) {
        close(fd);
        return error_set(error, "out of memory");
    }
    gzbuffer(stream, COPY_STEP);
    bool done = copy_stream(stream, source, error);
    gzclose(stream);
    return done;
}

static bool find_source(const char *path, struct source *source, struct error *error)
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
    bool is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    ssize_t length = is_regular ? read_all_at(fd, source->header.bytes, HEADER_BYTES, 0) : -1;
    if (length < 0 || memcmp(source->header.bytes, GZIP_MAGIC, strlen(GZIP_MAGIC)) == 0) {
        if (source->is_written) {
            close(fd);
            return error_set(error, is_regular
                                        ? "it is gzipped, and so cannot be changed; gunzip it first"
                                        : "it is not a regular file, and so cannot be changed");
        }
        return copy_to_temporary(fd, source, error);
    }
    close(fd);
    /* Root could write to a file that nobody is meant to. */
    if (source->is_written && (access(path, W_OK) != 0 || !(status.st_mode & ANY_WRITE_BIT))) {
        return error_set(error, "it is read-only");
    }
    source->header.length = (size_t)length;
    source->size = (uint64_t)status.st_size;
    source->path = realpath(path, NULL);
    return source->path ? check_header(&source->header, error)
                        : error_set(error, "%s", strerror(errno));
}

static bool has_side_file(const struct source *source, const char *suffix)
{
    char *path = xasprintf("%s%s", source->path, suffix);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static bool check_size(const struct source *source, struct error *error)
{
    uint64_t declared = declared_size(&source->header);
    /* While another program writes, the file and its header may disagree. */
    struct stat now;
    if (source->size >= declared || has_side_file(source, "-wal") ||
        has_side_file(source, "-journal") ||
        (stat(source->path, &now) == 0 && (uint64_t)now.st_size != source->size)) {
        return true;
    }
    return error_set(error, "it is cut short: %" PRIu64 " of its %" PRIu64 " bytes are there",
                     source->size, declared);
}

static bool find_sound_source(const char *path, struct source *source, struct error *error)
{
    return find_source(path, source, error) && source->path && check_size(source, error);
}

static char *uri_for(const struct source *source)
{
    struct buffer uri = {0};
    buffer_append_string(&uri, "file:");
    for (const unsigned char *at = (const unsigned char *)source->path; *at; at++) {
        buffer_printf(&uri, isalnum(*at) ? "%c" : "%%%02x", *at);
    }
    /* SQLite makes side files even to read a file that another tool has left in WAL mode. */
    bool is_wal = source->header.bytes[AT_READ_VERSION] == WAL_READ_VERSION;
    if (source->folder || (is_wal && !source->is_written && !has_side_file(source, "-wal"))) {
        buffer_append_string(&uri, "?immutable=1");
    }
    return buffer_release(&uri);
}

bool database_permits(int action, const char *first, const char *second)
{
    static const char *const unsafe_functions[] = {"load_extension", "fts3_tokenizer", NULL};
    static const char *const unsafe_to_set[] = {
        "journal_mode", "writable_schema", "temp_store_directory", "data_store_directory", NULL};
    /* VACUUM INTO attaches its output too. */
    bool is_denied =
        action == SQLITE_ATTACH ||
        (action == SQLITE_FUNCTION && word_is_listed(text_of(second), unsafe_functions)) ||
        (action == SQLITE_PRAGMA && second && word_is_listed(text_of(first), unsafe_to_set));
    return !is_denied;
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *view)
{
    (void)context;
    (void)schema;
    (void)view;
    return database_permits(action, first, second) ? SQLITE_OK : SQLITE_DENY;
}

/* TRUSTED_SCHEMA stays on: without it SQLite 3.40 refuses json_object() in the events view. */
static bool restrict_connection(sqlite3 *connection)
{
    static const int settings[][2] = {
        {SQLITE_DBCONFIG_DEFENSIVE, 1},      {SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0},
        {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0}, {SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0},
        {SQLITE_DBCONFIG_DQS_DML, 0},        {SQLITE_DBCONFIG_DQS_DDL, 0},
    };
    static const char *kept_modules[] = {"json_each",  "json_tree", "jsonb_each",
                                         "jsonb_tree", "dbstat",    NULL};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (sqlite3_db_config(connection, settings[i][0], settings[i][1], NULL) != SQLITE_OK) {
            return false;
        }
    }
    return sqlite3_drop_modules(connection, kept_modules) == SQLITE_OK &&
           sqlite3_set_authorizer(connection, authorize, NULL) == SQLITE_OK;
}

static void tell_of_wait(void *context, const char *message)
{
    (void)context;
    print_message("%s", message);
}

/* A read-only connection cannot itself roll back the journal that a killed writer left. */
static bool read_first(sqlite3 *connection, const char *schema, struct error *error)
{
    static const char reading[] = "SELECT dur FROM \"%w\".trace LIMIT 0";
    if (sql_run(connection, error, reading, schema)) {
        return true;
    }
    int status = sqlite3_errcode(connection);
    bool may_be_hot = status == SQLITE_READONLY || status == SQLITE_CANTOPEN ||
                      sqlite3_extended_errcode(connection) == SQLITE_IOERR_DELETE;
    const char *path = sqlite3_db_filename(connection, schema);
    return may_be_hot && access(sqlite3_filename_journal(path), F_OK) == 0 &&
           shared_file_roll_back(path, error) && sql_run(connection, error, reading, schema);
}

/* In this mode a reader keeps its shared lock. A file in WAL mode would need more than that. */
bool database_catch_up(sqlite3 *connection, struct error *error)
{
    int64_t is_wal = 0;
    return read_first(connection, "main", error) &&
           sql_integer(connection, &is_wal, error,
                       "SELECT journal_mode = 'wal' FROM main.pragma_journal_mode") &&
           (is_wal || sql_run(connection, error,
                              "PRAGMA main.locking_mode = EXCLUSIVE; PRAGMA main.schema_version"));
}

void database_let_go(sqlite3 *connection)
{
    struct error failure;
    sql_run(connection, &failure, "PRAGMA main.locking_mode = NORMAL; PRAGMA main.schema_version");
}

static sqlite3 *connect_to(const struct source *source, struct error *error)
{
    static const struct lock_wait wait = {"waiting for another program to finish with the database",
                                          .tell = tell_of_wait};
    char *uri = uri_for(source);
    sqlite3 *connection = NULL;
    int flags = (source->is_written ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) |
                SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    bool is_open = (sqlite3_open_v2(uri, &connection, flags, NULL) == SQLITE_OK &&
                    restrict_connection(connection)) ||
                   sql_error(connection, error);
    if (is_open) {
        shared_file_wait(connection, &wait);
        is_open = sql_run(connection, error, "PRAGMA cell_size_check = ON") &&
                  (source->is_written ? read_first(connection, "main", error)
                                      : database_catch_up(connection, error));
    }
    if (!is_open) {
        sqlite3_close(connection);
        connection = NULL;
    }
    free(uri);
    return connection;
}

static sqlite3 *open_source(const char *path, bool is_written, struct error *error)
{
    struct source source = {.is_written = is_written};
    bool is_sound = find_sound_source(path, &source, error);
    sqlite3 *connection = is_sound ? connect_to(&source, error) : NULL;
    /* SQLite holds the copy open by now, so it needs no name. */
    temporary_remove(source.folder);
    free(source.path);
    if (!connection) {
        error_wrap(error, "cannot open %s", path);
    }
    return connection;
}

sqlite3 *database_open(const char *path, struct error *error)
{
    return open_source(path, false, error);
}

sqlite3 *database_open_to_write(const char *path, struct error *error)
{
    return open_source(path, true, error);
}

/* It is read-only because the connection is. */
static bool attach_source(sqlite3 *connection, const struct source *source, const char *name,
                          struct error *error)
{
    if (has_side_file(source, "-journal") && !shared_file_roll_back(source->path, error)) {
        return false;
    }
    char *uri = uri_for(source);
    bool is_attached = sql_run(connection, error, "ATTACH %Q AS %Q", uri, name);
    free(uri);
    if (is_attached && !read_first(connection, name, error)) {
        struct error later_failure;
        sql_run(connection, &later_failure, "DETACH %Q", name);
        return false;
    }
    return is_attached;
}

bool database_attach(sqlite3 *connection, const char *path, const char *name, struct error *error)
{
    struct source source = {0};
    bool is_attached =
        find_sound_source(path, &source, error) && attach_source(connection, &source, name, error);
    temporary_remove(source.folder);
    free(source.path);
    return is_attached || error_wrap(error, "cannot attach %s", path);
}
