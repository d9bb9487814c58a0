/* gprofng experiments as a format: finds them all, and reads them onto one timeline. */
#include <stdlib.h>

#include "indexer/readers/gprofng/experiment.h"
#include "indexer/readers/text_file.h"

#define GROUP_HEADING "#analyzer experiment group"

enum {
    MAX_EXPERIMENTS = 100000,
    MAX_GROUP_BYTES = 16 * 1024 * 1024,
};

/* Two runs whose wall clocks agree this well are of one boot, and share the clock. */
#define SAME_BOOT_NS (INT64_C(2) * NS_PER_SECOND)

struct finder {
    struct collection *collection;
    struct text_map seen;
    struct error first_failure;
};

static bool is_log(const char *path)
{
    return strcmp(base_name_of(path), "log.xml") == 0 && text_file_starts_with(path, "<experiment");
}

static bool recognises(const char *path)
{
    return is_log(path) || text_file_starts_with(path, GROUP_HEADING);
}

static void leave_out(struct finder *finder, const struct error *failure)
{
    opening_add_damage(finder->collection->opening, failure->message);
    if (!*finder->first_failure.message) {
        finder->first_failure = *failure;
    }
}

/* NULL if it cannot be read, or has been. */
static struct experiment *add_experiment(struct finder *finder, struct location folder)
{
    struct pool *pool = &finder->collection->opening->pool;
    struct stat status;
    struct error failure;
    if (stat(folder.path, &status) != 0) {
        error_set_errno(&failure, "cannot open %s", folder.name);
        leave_out(finder, &failure);
        return NULL;
    }
    if (finder->collection->experiments.count > MAX_EXPERIMENTS ||
        !is_first_visit(&finder->seen, &status, "")) {
        return NULL;
    }
    struct experiment *experiment = pool_allocate(pool, sizeof *experiment);
    *experiment = (struct experiment){.folder = folder, .founder = experiment};
    if (!read_head(experiment, pool, &failure)) {
        leave_out(finder, &failure);
        return NULL;
    }
    *ARRAY_ADD(finder->collection->experiments) = experiment;
    return experiment;
}

static void add_family(struct finder *finder, struct location location)
{
    const struct experiment *founder = add_experiment(finder, location);
    struct folder folder = {0};
    struct error failure;
    if (founder && !folder_list(location, &finder->collection->opening->pool, &folder, &failure)) {
        leave_out(finder, &failure);
    }
    for (size_t i = 0; i < folder.entries.count; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        const char *extension = strrchr(entry->base_name, '.');
        bool is_descendant = *entry->base_name == '_' && extension && strcmp(extension, ".er") == 0;
        struct experiment *descendant =
            is_descendant ? add_experiment(finder, entry->location) : NULL;
        if (descendant) {
            descendant->founder = founder;
        }
    }
    free(folder.entries.items);
}

/* A path a line, from the group's own folder. */
static bool add_group(struct finder *finder, struct location file, struct error *error)
{
    struct pool *pool = &finder->collection->opening->pool;
    char *lines = read_text_file(file, MAX_GROUP_BYTES, pool, error);
    if (!lines) {
        return false;
    }
    struct location folder = folder_of(file, pool);
    size_t members = 0;
    char *rest = NULL;
    for (char *line = strtok_r(lines, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        line += strspn(line, " \t");
        if (!*line || *line == '#') {
            continue;
        }
        if (++members > MAX_EXPERIMENTS) {
            return error_set(error, "%s lists over the limit of %d experiments", file.name,
                             MAX_EXPERIMENTS);
        }
        const char *path =
            *line == '/' ? line : pool_adopt(pool, xasprintf("%s/%s", folder.path, line));
        add_family(finder, (struct location){path, line});
    }
    return true;
}

static bool find_experiments(struct collection *collection, struct error *error)
{
    struct opening *opening = collection->opening;
    struct finder finder = {.collection = collection};
    bool ok = true;
    for (size_t i = 0; ok && i < opening->files.count; i++) {
        struct location file = opening->files.items[i];
        if (is_log(file.path)) {
            add_family(&finder, folder_of(file, &opening->pool));
        } else {
            ok = add_group(&finder, file, error);
        }
    }
    text_map_free(&finder.seen, NULL);
    if (ok && collection->experiments.count == 0) {
        error_set(error, "%s lists no experiment", opening->files.items[0].name);
        *error = *finder.first_failure.message ? finder.first_failure : *error;
        return false;
    }
    return ok && (collection->experiments.count <= MAX_EXPERIMENTS ||
                  error_set(error, "there are over the limit of %d experiments", MAX_EXPERIMENTS));
}

static int64_t start_of(const struct experiment *experiment)
{
    return experiment->clock_start + experiment->clock_offset;
}

static int compare_starts(const void *left, const void *right)
{
    const struct experiment *a = *(struct experiment *const *)left;
    const struct experiment *b = *(struct experiment *const *)right;
    if (start_of(a) != start_of(b)) {
        return start_of(a) < start_of(b) ? -1 : 1;
    }
    return strcmp(a->folder.path, b->folder.path);
}

/* Founders come before their descendants here. */
static bool align_clocks(struct collection *collection, struct error *error)
{
    const struct experiment *first = collection->experiments.items[0];
    for (size_t i = 0; i < collection->experiments.count; i++) {
        struct experiment *experiment = collection->experiments.items[i];
        if (experiment->founder != experiment) {
            experiment->clock_offset = experiment->founder->clock_offset;
            continue;
        }
        if (first->hostname && experiment->hostname &&
            strcmp(first->hostname, experiment->hostname) != 0) {
            return error_set(error, "%s is from %s and %s from %s; name those of one machine",
                             first->folder.name, first->hostname, experiment->folder.name,
                             experiment->hostname);
        }
        bool has_date = first->wall_start && experiment->wall_start;
        int64_t own = has_date ? experiment->wall_start - experiment->clock_start : 0;
        bool is_apart = has_date && (i == 0 || llabs(own - first->clock_offset) > SAME_BOOT_NS);
        experiment->clock_offset = is_apart ? own : first->clock_offset;
    }
    qsort(collection->experiments.items, collection->experiments.count, sizeof(struct experiment *),
          compare_starts);
    return true;
}

static void describe(struct collection *collection)
{
    struct opening *opening = collection->opening;
    const struct experiment *first = collection->experiments.items[0];
    const char *release = first->os ? strchr(first->os, ' ') : NULL;
    opening->info = (struct input_info){
        .format = pool_adopt(&opening->pool, xasprintf("gprofng experiment %s", first->version)),
        .tracer = first->collector
                      ? pool_adopt(&opening->pool, xasprintf("gprofng %s", first->collector))
                      : "gprofng",
        .hostname = first->hostname,
        .kernel = release ? release + 1 : NULL,
        .cpus = first->cpus,
        .date_error = NS_PER_SECOND,
        .has_epoch = first->clock_offset != 0,
        .clock_offset = first->clock_offset,
        .copies = &collection->copy_paths,
    };
    const struct producer producer = {
        "gprofng", -1, -1, -1, release ? release + 1 : "", first->arch ? first->arch : "", NULL};
    collection->timeline.producer = catalog_add_producer(opening->catalog, &producer);
    /* They would have been recorded, had there been any. */
    timeline_type(&collection->timeline, LAYOUT_FORK, NULL);
}

static void read_experiment(struct collection *collection, const struct experiment *experiment)
{
    struct reading reading = {
        .collection = collection,
        .timeline = &collection->timeline,
        .experiment = experiment,
        .start = start_of(experiment),
        .last = start_of(experiment),
        .last_record = start_of(experiment),
    };
    read_log(&reading);
    read_map(&reading);
    life_begin(&reading);
    read_data(&reading);
    read_notes(&reading);
    life_end(&reading);
    pool_free(&reading.pool);
}

static void close_collection(void *pointer)
{
    struct collection *collection = pointer;
    sorter_free(collection->timeline.sorter);
    map_free(&collection->lives, NULL);
    text_map_free(&collection->copy_paths, NULL);
    text_map_free(&collection->copy_names, NULL);
    free(collection->experiments.items);
    free(collection);
}

static bool read_collection(struct collection *collection, struct error *error)
{
    if (!xml_load(error) || !find_experiments(collection, error) ||
        !align_clocks(collection, error)) {
        return false;
    }
    describe(collection);
    for (size_t i = 0; i < collection->experiments.count; i++) {
        read_experiment(collection, collection->experiments.items[i]);
    }
    collection->opening->info.bytes = collection->timeline.input_bytes;
    return sorter_finish(collection->timeline.sorter, error) ||
           error_wrap(error, "in %s", collection->experiments.items[0]->folder.name);
}

static void *open_collection(struct opening *opening, struct error *error)
{
    struct collection *collection = xcalloc(1, sizeof *collection);
    collection->opening = opening;
    collection->timeline = (struct timeline){.catalog = opening->catalog, .sorter = sorter_new()};
    if (!read_collection(collection, error)) {
        close_collection(collection);
        return NULL;
    }
    return collection;
}

static bool start_pass(void *collection, struct stream_list *streams, struct error *error)
{
    (void)error;
    *ARRAY_ADD(streams->all) = timeline_open_stream(&((struct collection *)collection)->timeline);
    return true;
}

const struct format gprofng_format = {
    .name = "gprofng",
    .recognises = recognises,
    .open = open_collection,
    .start = start_pass,
    .close = close_collection,
};
