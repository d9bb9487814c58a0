/* Finds the traces under a path, unpacking it if need be. */
#include <stdlib.h>

#include "indexer/readers/ctf/stamp.h"
#include "indexer/readers/folder.h"
#include "indexer/readers/input/input.h"
#include "indexer/readers/unpack/packed_files.h"
#include "indexer/readers/unpack/spool.h"

static const struct format *const formats[] = {
    &ctf_format, &perf_format,          &tracedat_format, &perfetto_format, &lttng0_format,
    &ltt_format, &converted_ltt_format, &gprofng_format,  &text_format};

/* The search under one path. */
struct search {
    struct input *input;
    bool has_found;
    bool takes_last_resort;
    bool is_in_view; /* of packed files, within which nothing more is unpacked */
    struct text_map folders_seen;
};

static bool offer_file(struct search *search, struct location file)
{
    struct input *input = search->input;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if ((input->format && input->format != formats[i]) ||
            (formats[i]->is_last_resort && !search->takes_last_resort) ||
            !formats[i]->recognises(file.path)) {
            continue;
        }
        input->format = formats[i];
        search->has_found = true;
        /* Two traces may share one file through a link, so it is known by its folder. */
        struct stat folder;
        if (stat(folder_of(file, &input->opening.pool).path, &folder) != 0 ||
            is_first_visit(&input->visited, &folder, base_name_of(file.path))) {
            *ARRAY_ADD(input->opening.files) = file;
        }
        return true;
    }
    return false;
}

/* The format of which a file is a mere part, or NULL. */
static const struct format *format_of_part(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const struct format *format = formats[i];
        if (format->is_part && format->is_part(path)) {
            return format;
        }
    }
    return NULL;
}

/* Takes `message`. */
static void note_omission(struct input *input, char *message)
{
    *ARRAY_ADD(input->omissions) = pool_adopt(&input->opening.pool, message);
}

static void note_unmerged(struct input *input, struct location location, const struct format *other)
{
    note_omission(input, xasprintf("%s was left out: %s cannot be merged with %s", location.name,
                                   other->name, input->format->name));
}

/* One recording of several must not be chosen in silence. */
static void note_other_recording(struct input *input, struct location file)
{
    for (size_t i = 0; input->format && i < COUNT_OF(formats); i++) {
        const struct format *other = formats[i];
        if (other != input->format && !other->is_part && !other->is_last_resort &&
            other->recognises(file.path)) {
            note_unmerged(input, file, other);
            return;
        }
    }
}

/* For a folder in which no trace was taken. */
static void note_orphans(struct input *input, struct location location, const struct folder *folder)
{
    const struct format *format = NULL;
    for (size_t i = 0; i < folder->entries.count && !format; i++) {
        const struct folder_entry *entry = &folder->entries.items[i];
        format = folder_entry_is_file(entry) ? format_of_part(entry->location.path) : NULL;
    }
    if (format && input->format && input->format != format) {
        note_unmerged(input, location, format);
    } else if (format) {
        struct error damage;
        error_set(&damage, "%s has stream files but no %s", location.name,
                  format->description_name);
        opening_add_damage(&input->opening, damage.message);
    }
}

static void note_if_still_packed(struct input *input, struct location file)
{
    if (is_packed(file.path)) {
        note_omission(input, xasprintf("%s was left out: it is packed more than one level inside "
                                       "what was named; unpack the outer levels",
                                       file.name));
    }
}

static void search_files(struct search *search, struct location location,
                         const struct folder *folder)
{
    bool has_trace = false;
    for (size_t i = 0; i < folder->entries.count; i++) {
        const struct folder_entry *entry = &folder->entries.items[i];
        has_trace |= folder_entry_is_file(entry) && offer_file(search, entry->location);
    }
    struct input *input = search->input;
    for (size_t i = 0; i < folder->entries.count; i++) {
        const struct folder_entry *entry = &folder->entries.items[i];
        if (has_trace && input->format->is_part) {
            note_packed_stream(&input->opening, entry);
        } else if (folder_entry_is_file(entry)) {
            note_other_recording(input, entry->location);
            if (search->is_in_view && !has_trace) {
                note_if_still_packed(input, entry->location);
            }
        }
    }
    if (!has_trace) {
        note_orphans(input, location, folder);
    }
}

/* Whether the folder is a trace that an earlier run was done with. */
static bool skip_spent_folder(struct search *search, struct location location,
                              const struct folder *folder)
{
    struct input *input = search->input;
    if (input->history.spent.count == 0 || (input->format && input->format != &ctf_format) ||
        !ctf_meet_spent(&input->history, ctf_folder_stamp(location, folder))) {
        return false;
    }
    input->format = &ctf_format;
    search->has_found = true;
    return true;
}

static void search_folder(struct search *search, struct location location,
                          const struct stat *status, int depth)
{
    struct opening *opening = &search->input->opening;
    if (!is_first_visit(&search->folders_seen, status, "")) {
        return;
    }
    struct folder folder = {0};
    struct error damage;
    if (depth > MAX_FOLDER_DEPTH) {
        error_set(&damage, "a folder more than %d deep was not searched: %s", MAX_FOLDER_DEPTH,
                  location.name);
        opening_add_damage(opening, damage.message);
    } else if (!folder_list(location, &opening->pool, &folder, &damage)) {
        opening_add_damage(opening, damage.message);
    }
    bool is_spent = skip_spent_folder(search, location, &folder);
    if (!is_spent) {
        search_files(search, location, &folder);
    }
    for (size_t i = 0; i < folder.entries.count; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        if (!entry->failure && S_ISDIR(entry->status.st_mode) &&
            !(is_spent && strcmp(entry->base_name, "index") == 0)) {
            search_folder(search, entry->location, &entry->status, depth + 1);
        }
    }
    free(folder.entries.items);
}

static void search_rounds(struct search *search, struct location root, const struct stat *status)
{
    struct opening *opening = &search->input->opening;
    size_t known_damage = opening->damage.count;
    size_t known_omissions = search->input->omissions.count;
    for (int round = 0; round < 2 && !search->has_found; round++) {
        opening->damage.count = known_damage;
        search->input->omissions.count = known_omissions;
        search->takes_last_resort = round > 0;
        search_folder(search, root, status, 0);
        text_map_free(&search->folders_seen, NULL);
    }
}

/* What the plain files lacked, from `known_damage` on, is void if the packed ones have it. */
static bool search_packed_files(struct search *search, struct location root,
                                const struct stat *status, size_t known_damage, struct error *error)
{
    struct opening *opening = &search->input->opening;
    size_t stale_end = opening->damage.count;
    char **view = ARRAY_ADD(search->input->unpacked);
    if (!unpack_files_under(root, status, opening, view, error)) {
        return false;
    }
    if (*view) {
        search->is_in_view = true;
        search_rounds(search, (struct location){*view, root.name}, status);
    }
    if (search->has_found) {
        for (size_t i = stale_end; i < opening->damage.count; i++) {
            opening->damage.items[known_damage + i - stale_end] = opening->damage.items[i];
        }
        opening->damage.count -= stale_end - known_damage;
    }
    return true;
}

static const char *known_formats(struct pool *pool)
{
    struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        buffer_printf(&known, "%s, ", formats[i]->name);
    }
    buffer_append_string(&known, "or an archive of one");
    return pool_adopt(pool, buffer_release(&known));
}

/* Damage from `first_damage` on is this path's, and may be why it has no trace. */
static bool search_tree(struct search *search, struct location root, const struct stat *status,
                        size_t first_damage, struct error *error)
{
    struct opening *opening = &search->input->opening;
    size_t known_damage = opening->damage.count;
    size_t first_omission = search->input->omissions.count;
    search_rounds(search, root, status);
    if (!search->has_found && !search_packed_files(search, root, status, known_damage, error)) {
        return false;
    }
    if (search->has_found) {
        return true;
    }
    const char *cause = opening->damage.count > first_damage ? opening->damage.items[first_damage]
                        : search->input->omissions.count > first_omission
                            ? search->input->omissions.items[first_omission]
                            : NULL;
    return cause ? error_set(error, "no trace was found in %s: %s", root.name, cause)
                 : error_set(error, "no trace was found in %s; the known formats are %s", root.name,
                             known_formats(&opening->pool));
}

static bool refuse_file(struct input *input, struct location file, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i]->is_part && formats[i]->is_part(file.path)) {
            return error_set(error, "%s is not a trace but one stream of one; name its folder",
                             file.name);
        }
        if (input->format && formats[i]->recognises(file.path)) {
            return error_set(error, "%s is %s, which cannot be merged with %s", file.name,
                             formats[i]->name, input->format->name);
        }
    }
    if (read_file_start(file.path, &(char){0}, 1) == 0) {
        return error_set(error, "%s is not a trace: it is empty", file.name);
    }
    if (is_packed(file.path)) {
        return error_set(error, "%s " PACKED_BUT_UNREADABLE, file.name);
    }
    return error_set(error, "%s is not a trace in a known format: %s", file.name,
                     known_formats(&input->opening.pool));
}

static struct location sole_file_in(struct input *input, const char *folder, const char *name)
{
    return (struct location){pool_adopt(&input->opening.pool, xasprintf("%s/" SOLE_FILE, folder)),
                             name};
}

static enum unpack_result unpack(struct location file, char **folder, struct error *error)
{
    enum unpack_result result = spool_atrace(file.path, file.name, folder, error);
    return result == NOT_AN_ARCHIVE ? unpack_archive(file.path, file.name, folder, error) : result;
}

static bool search_file(struct search *search, struct location file, const struct stat *status,
                        struct error *error)
{
    struct input *input = search->input;
    size_t first_damage = input->opening.damage.count;
    search->takes_last_resort = true;
    if (offer_file(search, file) || !is_first_visit(&input->visited, status, "")) {
        return true;
    }
    char **folder = ARRAY_ADD(input->unpacked);
    switch (unpack(file, folder, error)) {
    case UNPACK_FAILED:
        return false;
    case NOT_AN_ARCHIVE:
        return refuse_file(input, file, error);
    case UNPACKED_IN_PART:
        opening_add_damage(&input->opening, error->message);
        break;
    case UNPACKED:
        break;
    }
    struct location sole = sole_file_in(input, *folder, file.name);
    struct stat sole_status;
    if (stat(sole.path, &sole_status) == 0 && S_ISREG(sole_status.st_mode)) {
        return offer_file(search, sole) ||
               (input->opening.damage.count == first_damage && refuse_file(input, sole, error));
    }
    return search_tree(search, (struct location){*folder, file.name}, status, first_damage, error);
}

static bool search_stream(struct search *search, struct location stream, struct error *error)
{
    char **folder = ARRAY_ADD(search->input->unpacked);
    if (!spool_stream(stream.path, folder, error)) {
        return error_wrap(error, "cannot read %s", stream.name);
    }
    struct location copy = sole_file_in(search->input, *folder, stream.name);
    struct stat status;
    return stat(copy.path, &status) == 0 ? search_file(search, copy, &status, error)
                                         : error_set_errno(error, "cannot open %s", copy.path);
}

bool input_search(struct input *input, const char *given, struct error *error)
{
    const char *path = pool_adopt(&input->opening.pool, xstrdup(given));
    struct search search = {.input = input};
    struct location location = {path, path};
    struct stat status;
    if (strcmp(path, "-") == 0) {
        return search_stream(&search, (struct location){path, "standard input"}, error);
    }
    if (stat(path, &status) != 0) {
        return error_set_errno(error, "cannot open %s", path);
    }
    if (S_ISDIR(status.st_mode)) {
        return search_tree(&search, location, &status, input->opening.damage.count, error);
    }
    /* A shell's <(command) is such a pipe, and the kernel's own files claim to be empty. */
    if (S_ISFIFO(status.st_mode) ? starts_with(path, "/dev/fd/") || strcmp(path, "/dev/stdin") == 0
                                 : S_ISREG(status.st_mode) && status.st_size == 0) {
        return search_stream(&search, location, error);
    }
    if (!S_ISREG(status.st_mode)) {
        return error_set(error, "%s is not a trace: it is neither a file nor a folder", path);
    }
    return search_file(&search, location, &status, error);
}
