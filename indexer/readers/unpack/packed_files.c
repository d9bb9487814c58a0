#include "indexer/readers/unpack/packed_files.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/temporary.h"
#include "indexer/readers/unpack/archive.h"
#include "indexer/readers/unpack/expand.h"

enum {
    MAX_PACKED_FILES = 4096,
    TAR_MAGIC_OFFSET = 257,
};

struct view {
    struct location root;
    struct opening *opening;
    char **folder;
    int64_t room;
    bool is_in_archive; /* whose own size gave all the room there is */
    size_t packed_files;
    struct text_map folders_seen;
    struct error *error;
};

bool is_packed(const char *path)
{
    static const char *const marks[] = {"\x1f\x8b", "BZh", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd",
                                        "PK\3\4"};
    char start[512] = {0};
    read_file_start(path, start, sizeof start - 1);
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (starts_with(start, marks[i])) {
            return true;
        }
    }
    return starts_with(start + TAR_MAGIC_OFFSET, "ustar");
}

/* Where a file goes in the view, with its folders made. The caller frees it. */
static char *place_of(const struct view *view, const struct folder_entry *entry)
{
    char *place = xasprintf("%s/%s", *view->folder, entry->location.path + strlen(view->root.path));
    for (char *slash = place + strlen(*view->folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        /* A failure shows when the file is placed. */
        mkdir(place, 0700);
        *slash = '/';
    }
    return place;
}

static void drop_suffix(char *path)
{
    static const char *const suffixes[] = {".gz", ".bz2", ".xz", ".zst"};
    const char *dot = strrchr(base_name_of(path) + 1, '.');
    for (size_t i = 0; dot && i < COUNT_OF(suffixes); i++) {
        if (strcmp(dot, suffixes[i]) == 0) {
            path[dot - path] = '\0';
        }
    }
}

/* Every format ends the name of a stream with a number. */
void note_packed_stream(struct opening *opening, const struct folder_entry *entry)
{
    char *plain = xstrdup(entry->location.path);
    drop_suffix(plain);
    if (folder_entry_is_file(entry) && isdigit((unsigned char)plain[strlen(plain) - 1]) &&
        access(plain, F_OK) != 0) {
        struct error damage;
        error_set(&damage, "%s was left out, as only part of its trace is compressed; unpack it",
                  entry->location.name);
        opening_add_damage(opening, damage.message);
    }
    free(plain);
}

/* A compressed file takes back its name, which some formats go by. An archive becomes a folder. */
static bool move_contents(const char *unpacked, char *place)
{
    char *sole = xasprintf("%s/" SOLE_FILE, unpacked);
    struct stat status;
    bool is_sole = stat(sole, &status) == 0 && S_ISREG(status.st_mode);
    if (is_sole) {
        drop_suffix(place);
    }
    bool ok = rename(is_sole ? sole : unpacked, place) == 0;
    free(sole);
    return ok;
}

static bool add_unpacked(struct view *view, const struct folder_entry *entry, char *place)
{
    if (++view->packed_files > MAX_PACKED_FILES) {
        return error_set(view->error, "%s has more than %d compressed files; name the trace",
                         view->root.name, MAX_PACKED_FILES);
    }
    view->room += view->is_in_archive ? 0 : entry->status.st_size * MAX_EXPANSION;
    char *unpacked = NULL;
    struct location file = entry->location;
    enum unpack_result result =
        unpack_within(&view->room, file.path, file.name, &unpacked, view->error);
    if (result == NOT_AN_ARCHIVE) {
        error_set(view->error, "%s " PACKED_BUT_UNREADABLE, file.name);
    }
    if (result == NOT_AN_ARCHIVE || result == UNPACKED_IN_PART) {
        opening_add_damage(view->opening, view->error->message);
    }
    bool ok =
        result != UNPACK_FAILED && (!unpacked || move_contents(unpacked, place) ||
                                    error_set_errno(view->error, "cannot unpack %s", file.name));
    temporary_remove(unpacked);
    return ok;
}

static bool add_link(struct view *view, const struct folder_entry *entry, const char *place)
{
    char *target = realpath(entry->location.path, NULL);
    bool ok = (target && (symlink(target, place) == 0 || errno == EEXIST)) ||
              error_set_errno(view->error, "cannot link to %s", entry->location.name);
    free(target);
    return ok;
}

static bool add_file(struct view *view, const struct folder_entry *entry)
{
    if (!*view->folder && !(*view->folder = temporary_folder(view->error))) {
        return false;
    }
    char *place = place_of(view, entry);
    bool ok = is_packed(entry->location.path) ? add_unpacked(view, entry, place)
                                              : add_link(view, entry, place);
    free(place);
    return ok;
}

/* Plain files are taken along only where they lie beside a packed one. */
static bool add_folder(struct view *view, struct location location, int depth)
{
    struct folder folder = {0};
    struct error already_told;
    folder_list(location, &view->opening->pool, &folder, &already_told);
    bool has_packed = false;
    for (size_t i = 0; i < folder.entries.count && !has_packed; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        has_packed = folder_entry_is_file(entry) && is_packed(entry->location.path);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < folder.entries.count; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        if (folder_entry_is_file(entry)) {
            ok = !has_packed || add_file(view, entry);
        } else if (!entry->failure && S_ISDIR(entry->status.st_mode) && depth < MAX_FOLDER_DEPTH &&
                   is_first_visit(&view->folders_seen, &entry->status, "")) {
            ok = add_folder(view, entry->location, depth + 1);
        }
    }
    free(folder.entries.items);
    return ok;
}

bool unpack_files_under(struct location root, const struct stat *origin, struct opening *opening,
                        char **view, struct error *error)
{
    bool is_in_archive = S_ISREG(origin->st_mode);
    struct view making = {
        .root = root,
        .opening = opening,
        .folder = view,
        .room = EXPANSION_ALLOWANCE + (is_in_archive ? origin->st_size * MAX_EXPANSION : 0),
        .is_in_archive = is_in_archive,
        .error = error,
    };
    *view = NULL;
    is_first_visit(&making.folders_seen, origin, "");
    bool ok = add_folder(&making, root, 0);
    text_map_free(&making.folders_seen, NULL);
    return ok;
}
