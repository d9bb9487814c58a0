#include "indexer/readers/input/outline.h"

#include <stdlib.h>

#include "common/clock.h"
#include "indexer/readers/ctf/stamp.h"

struct look {
    struct outline outline;
    struct text_map folders_seen;
};

static uint64_t stamp_of(const struct folder_entry *file)
{
    const struct stat *status = &file->status;
    char *facts = xasprintf("%s %jd %jd.%ld", file->location.path, (intmax_t)status->st_size,
                            (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
    uint64_t stamp = ctf_hash_string(facts);
    free(facts);
    return stamp;
}

static void look_into(struct look *look, const char *path, int depth)
{
    struct pool pool = {0};
    struct folder folder = {0};
    struct error ignored;
    bool has_metadata = false;
    bool has_data = false;
    folder_list((struct location){path, path}, &pool, &folder, &ignored);
    for (size_t i = 0; i < folder.entries.count; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        if (folder_entry_is_file(entry)) {
            look->outline.stamp += stamp_of(entry);
            *(strcmp(entry->base_name, "metadata") == 0 ? &has_metadata : &has_data) |=
                entry->status.st_size > 0;
        } else if (!entry->failure && S_ISDIR(entry->status.st_mode) && depth < MAX_FOLDER_DEPTH &&
                   is_first_visit(&look->folders_seen, &entry->status, "")) {
            look_into(look, entry->location.path, depth + 1);
        }
    }
    look->outline.has_trace |= has_metadata && has_data;
    free(folder.entries.items);
    pool_free(&pool);
}

struct outline outline_of(const char *const *folders, size_t count)
{
    struct look look = {0};
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < count; i++) {
        look_into(&look, folders[i], 0);
    }
    text_map_free(&look.folders_seen, NULL);
    look.outline.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    return look.outline;
}
