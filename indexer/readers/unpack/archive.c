#include "indexer/readers/unpack/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io.h"
#include "common/temporary.h"
#include "common/watch.h"
#include "indexer/readers/folder.h"
#include "indexer/readers/unpack/expand.h"
#include "indexer/readers/unpack/libarchive.h"

enum {
    READ_BLOCK_BYTES = 64 * 1024,
    MAX_ENTRIES = 200000,
};

struct unpacking {
    struct archive *archive;
    const char *name;
    const char *folder;
    int64_t room; /* bytes that may still be written */
    int64_t whole_room;
    int folders; /* that have been made */
    enum unpack_result result;
    struct error *error;
};

static bool note_damage(struct unpacking *unpacking)
{
    const char *cause = libarchive.error_string(unpacking->archive);
    if (unpacking->result == UNPACKED) {
        unpacking->result = UNPACKED_IN_PART;
        error_set(unpacking->error, "%s, offset %" PRId64 ": the archive is damaged: %s",
                  unpacking->name, (int64_t)libarchive.filter_bytes(unpacking->archive, -1),
                  cause ? cause : "it ends early");
    }
    return true;
}

/*
 * Where an entry goes, with its folders made, or NULL; the caller frees it. Dropping each ".."
 * keeps it inside, since no symbolic link is ever made.
 */
static char *place_entry(struct unpacking *unpacking, const char *name)
{
    struct buffer path = {0};
    buffer_append_string(&path, unpacking->folder);
    for (int depth = 0; *name;) {
        /* Some zip tools on Windows write backslashes. */
        size_t length = strcspn(name, "/\\");
        if (length > 2 || strspn(name, ".") < length) {
            if (depth > MAX_FOLDER_DEPTH) {
                buffer_free(&path);
                error_set(unpacking->error, "it has folders more than %d deep", MAX_FOLDER_DEPTH);
                return NULL;
            }
            /* A failure shows when the file is created. */
            if (depth++ > 0 && mkdir(buffer_string(&path), 0700) == 0) {
                unpacking->folders++;
            }
            buffer_append_char(&path, '/');
            buffer_append(&path, name, length);
        }
        name += length + (name[length] != '\0');
    }
    return buffer_release(&path);
}

static bool is_all_zeros(const char *bytes, size_t length)
{
    return length == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0);
}

/* Zeros, as in the padding of packets, are left as holes. */
static bool copy_data(struct unpacking *unpacking, int fd, int64_t declared_size)
{
    int64_t size = 0;
    for (;;) {
        const void *block = NULL;
        size_t length = 0;
        la_int64_t offset = 0;
        int status = libarchive.read_data_block(unpacking->archive, &block, &length, &offset);
        if (status == ARCHIVE_EOF) {
            break;
        }
        if (status != ARCHIVE_OK) {
            note_damage(unpacking);
            declared_size = 0;
            break;
        }
        if (offset < 0 || offset > unpacking->room - (int64_t)length) {
            return refuse_expansion(unpacking->error);
        }
        if (!is_all_zeros(block, length) && !write_all_at(fd, block, length, (uint64_t)offset)) {
            return error_set_errno(unpacking->error, "cannot write in %s", unpacking->folder);
        }
        size = offset + (int64_t)length > size ? offset + (int64_t)length : size;
    }
    size = size > declared_size ? size : declared_size;
    unpacking->room -= size;
    return ftruncate(fd, size) == 0 ||
           error_set_errno(unpacking->error, "cannot write in %s", unpacking->folder);
}

static bool unpack_file(struct unpacking *unpacking, struct archive_entry *entry, const char *path)
{
    if (libarchive.entry_is_encrypted(entry)) {
        return error_set(unpacking->error, "it is encrypted");
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0) {
        return error_set_errno(unpacking->error, "cannot create %s",
                               libarchive.entry_pathname(entry));
    }
    bool ok = copy_data(unpacking, fd, libarchive.entry_size(entry));
    close(fd);
    return ok;
}

/* This is how tar stores a file that it has stored before. It will be read again, so it counts. */
static bool link_file(struct unpacking *unpacking, const char *same_as, const char *name,
                      const char *path)
{
    char *original = place_entry(unpacking, same_as);
    bool ok = original && (link(original, path) == 0 || errno == EEXIST || errno == ENOENT ||
                           error_set_errno(unpacking->error, "cannot create %s", name));
    free(original);
    struct stat status;
    unpacking->room -= ok && stat(path, &status) == 0 ? status.st_size : 0;
    return ok && (unpacking->room >= 0 || refuse_expansion(unpacking->error));
}

static bool is_single_file(const struct unpacking *unpacking)
{
    return libarchive.format(unpacking->archive) == ARCHIVE_FORMAT_RAW;
}

static bool unpack_entry(struct unpacking *unpacking, struct archive_entry *entry)
{
    const char *name = is_single_file(unpacking) ? SOLE_FILE : libarchive.entry_pathname(entry);
    const char *same_as = libarchive.entry_hardlink(entry);
    if (libarchive.entry_size(entry) > unpacking->room) {
        return refuse_expansion(unpacking->error);
    }
    if (!name || !*name || name[strlen(name) - 1] == '\\' ||
        (!same_as && libarchive.entry_filetype(entry) != AE_IFREG)) {
        return true;
    }
    char *path = place_entry(unpacking, name);
    bool ok = path && (same_as ? link_file(unpacking, same_as, name, path)
                               : unpack_file(unpacking, entry, path));
    free(path);
    return ok;
}

/* A compressed file that holds nothing has no entry. */
static bool unpack_nothing(struct unpacking *unpacking, char **folder)
{
    unpacking->result = UNPACKED;
    unpacking->folder = *folder = temporary_folder(unpacking->error);
    if (!*folder) {
        return false;
    }
    char *path = place_entry(unpacking, SOLE_FILE);
    bool ok = mknod(path, S_IFREG | 0600, 0) == 0 ||
              error_set_errno(unpacking->error, "cannot write in %s", *folder);
    free(path);
    return ok;
}

/* What is passed over takes time to decompress, though it is never written. */
static bool has_read_too_much(const struct unpacking *unpacking)
{
    return libarchive.filter_bytes(unpacking->archive, 0) > unpacking->whole_room;
}

static bool unpack_entries(struct unpacking *unpacking, char **folder)
{
    for (int count = 0; count <= MAX_ENTRIES && unpacking->folders <= MAX_ENTRIES; count++) {
        struct archive_entry *entry = NULL;
        int status = libarchive.read_next_header(unpacking->archive, &entry);
        /* A tar reader asks to be called again, to look for the next header. */
        while (status == ARCHIVE_RETRY && count > 0 && !has_read_too_much(unpacking)) {
            note_damage(unpacking);
            status = libarchive.read_next_header(unpacking->archive, &entry);
        }
        if (has_read_too_much(unpacking)) {
            return refuse_expansion(unpacking->error);
        }
        if (status == ARCHIVE_EOF &&
            libarchive.format(unpacking->archive) == ARCHIVE_FORMAT_EMPTY) {
            return unpack_nothing(unpacking, folder);
        }
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            return count == 0 || status == ARCHIVE_EOF || note_damage(unpacking);
        }
        if (is_single_file(unpacking) && libarchive.filter_count(unpacking->archive) == 1) {
            /* It is not compressed either. */
            return true;
        }
        if (count == 0) {
            unpacking->result = UNPACKED;
            unpacking->folder = *folder = temporary_folder(unpacking->error);
        }
        if (!*folder || !unpack_entry(unpacking, entry)) {
            return false;
        }
    }
    return error_set(unpacking->error, "it has more than %d entries", MAX_ENTRIES);
}

enum unpack_result unpack_archive(const char *path, const char *name, char **folder,
                                  struct error *error)
{
    struct stat status;
    int64_t size = stat(path, &status) == 0 ? status.st_size : 0;
    return unpack_within(&(int64_t){EXPANSION_ALLOWANCE + size * MAX_EXPANSION}, path, name, folder,
                         error);
}

enum unpack_result unpack_within(int64_t *room, const char *path, const char *name, char **folder,
                                 struct error *error)
{
    *folder = NULL;
    int fd = watch_open(path);
    if (fd < 0) {
        error_set_errno(error, "cannot read %s", name);
        return UNPACK_FAILED;
    }
    close(fd);
    if (!libarchive_load(error)) {
        error_wrap(error, "cannot read %s", name);
        return UNPACK_FAILED;
    }
    /* In the C locale, libarchive drops the name of a zip entry that is not ASCII. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    struct unpacking unpacking = {
        .archive = libarchive.read_new(),
        .name = name,
        .room = *room,
        .whole_room = *room,
        .result = NOT_AN_ARCHIVE,
        .error = error,
    };
    libarchive.read_support_filter_gzip(unpacking.archive);
    libarchive.read_support_filter_bzip2(unpacking.archive);
    libarchive.read_support_filter_xz(unpacking.archive);
    libarchive.read_support_filter_zstd(unpacking.archive);
    libarchive.read_support_format_empty(unpacking.archive);
    libarchive.read_support_format_raw(unpacking.archive);
    libarchive.read_support_format_tar(unpacking.archive);
    libarchive.read_support_format_zip(unpacking.archive);
    if (libarchive.read_open_filename(unpacking.archive, path, READ_BLOCK_BYTES) == ARCHIVE_OK &&
        !unpack_entries(&unpacking, folder)) {
        error_wrap(error, "cannot unpack %s", name);
        unpacking.result = UNPACK_FAILED;
    }
    errno = libarchive.error_number(unpacking.archive);
    watch_failure(path);
    libarchive.read_free(unpacking.archive);
    uselocale(previous);
    if (utf8) {
        freelocale(utf8);
    }
    *room = unpacking.room;
    return unpacking.result;
}
