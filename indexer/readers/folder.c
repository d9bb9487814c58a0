#include "indexer/readers/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "common/watch.h"

static const char *join(struct pool *pool, const char *folder, const char *name)
{
    size_t length = strlen(folder);
    const char *separator = length > 0 && folder[length - 1] == '/' ? "" : "/";
    return pool_adopt(pool, xasprintf("%s%s%s", folder, separator, name));
}

static int is_proper_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

bool folder_list(struct location location, struct pool *pool, struct folder *folder,
                 struct error *error)
{
    struct dirent **names = NULL;
    int count = scandir(location.path, &names, is_proper_entry, versionsort);
    if (count < 0) {
        watch_failure(location.path);
        return error_set_errno(error, "cannot list %s", location.name);
    }
    watch_listing(location.path);
    bool is_within_limit = count <= MAX_FOLDER_ENTRIES;
    for (int i = 0; i < count; i++) {
        if (is_within_limit) {
            struct folder_entry *entry = ARRAY_ADD(folder->entries);
            entry->location.path = join(pool, location.path, names[i]->d_name);
            entry->location.name = join(pool, location.name, names[i]->d_name);
            entry->base_name = base_name_of(entry->location.path);
            entry->failure = stat(entry->location.path, &entry->status) == 0 ? 0 : errno;
            if (entry->failure) {
                watch_failure(entry->location.path);
            } else {
                watch_listed(location.path, entry->location.path, &entry->status);
            }
        }
        free(names[i]);
    }
    free(names);
    return is_within_limit ||
           error_set(error, "%s has more than %d entries", location.name, MAX_FOLDER_ENTRIES);
}

const char *base_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *parent(struct pool *pool, const char *path)
{
    size_t length = (size_t)(base_name_of(path) - path);
    return length == 0 ? "." : pool_adopt(pool, xstrndup(path, length > 1 ? length - 1 : 1));
}

struct location folder_of(struct location file, struct pool *pool)
{
    return (struct location){parent(pool, file.path), parent(pool, file.name)};
}

bool is_first_visit(struct text_map *seen, const struct stat *status, const char *name)
{
    char *key = xasprintf("%ju %ju %s", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino, name);
    bool is_first = !text_map_get(seen, text_of(key));
    if (is_first) {
        text_map_put(seen, text_of(key), seen);
    }
    free(key);
    return is_first;
}

size_t read_file_start(const char *path, void *bytes, size_t length)
{
    ssize_t got = watch_peek(path, bytes, length);
    return got < 0 ? 0 : (size_t)got;
}
