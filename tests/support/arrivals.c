#include "tests/support/arrivals.h"

#include <stdlib.h>
#include <unistd.h>

#include "indexer/readers/ctf/packet.h"
#include "indexer/readers/folder.h"
#include "tests/support/transcript.h"

struct packet_end {
    int64_t ts;
    size_t offset;
};

struct source_file {
    const char *name; /* from the trace's folder */
    struct text bytes;
    bool is_metadata;
    uint64_t stream; /* equal for the files of one stream */
    ARRAY(struct packet_end) packets;
    size_t *cuts; /* how much has come before each arrival, and after the last */
};

struct arrivals {
    enum arrival_style style;
    unsigned count, given;
    const char *root;
    struct pool pool;
    ARRAY(struct source_file) files;
    ARRAY(int64_t) times; /* of every packet's end */
    ARRAY(const char *) latest_paths;
};

static void find_packets(struct arrivals *arrivals, struct source_file *file, const char *path,
                         struct ctf_metadata *metadata)
{
    struct packet_reader reader = {.metadata = metadata};
    struct error ignored;
    window_open(&reader.window, path, file->bytes.length);
    for (size_t at = 0; at < file->bytes.length && packet_read(&reader, at, &ignored);) {
        at += reader.packet.bytes;
        *ARRAY_ADD(file->packets) = (struct packet_end){reader.packet.end, at};
        *ARRAY_ADD(arrivals->times) = reader.packet.end;
        file->stream = (uint64_t)reader.packet.cpu << 8 | metadata->uuid[0];
    }
    packet_reader_free(&reader);
}

/* `location.name` leads from the trace's folder. */
static void find_files(struct arrivals *arrivals, struct location location)
{
    struct folder folder = {0};
    struct error error;
    assert_true(folder_list(location, &arrivals->pool, &folder, &error));
    const char *description = path_in(location.path, "metadata");
    struct ctf_metadata *metadata =
        access(description, R_OK) == 0 ? ctf_metadata_parse(contents_of(description)) : NULL;
    for (size_t i = 0; i < folder.entries.count; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        if (!folder_entry_is_file(entry)) {
            find_files(arrivals, entry->location);
        } else if (metadata) {
            struct source_file *file = ARRAY_ADD(arrivals->files);
            file->name = entry->location.name + strlen("/");
            file->bytes = contents_of(entry->location.path);
            file->is_metadata = strcmp(entry->base_name, "metadata") == 0;
            find_packets(arrivals, file, entry->location.path, metadata);
        }
    }
    if (metadata) {
        ctf_metadata_free(metadata);
    }
    free(folder.entries.items);
}

static int compare_times(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Anywhere from the share of the arrival before to that of the one after. */
static size_t choose_cut(const struct arrivals *arrivals, const struct source_file *file,
                         unsigned arrival, uint64_t *seed)
{
    size_t total = arrivals->times.count;
    size_t place = ((arrival - 1) * total + random_below(seed, 2 * total)) / arrivals->count;
    uint64_t chance = random_next(seed);
    bool is_ragged = arrivals->style == ARRIVE_IN_BYTES;
    if (file->is_metadata) {
        bool is_cut = is_ragged && arrival > 1 && chance % 4 == 0;
        return file->bytes.length - (is_cut ? chance / 4 % (file->bytes.length / 8) : 0);
    }
    size_t cut = 0;
    for (size_t i = 0; i < file->packets.count; i++) {
        const struct packet_end *end = &file->packets.items[i];
        if (end->ts > arrivals->times.items[place]) {
            /* Half of the ragged ends fall in or near the packet's header. */
            size_t reach = chance % 2 ? end->offset - cut : 128;
            return cut + (is_ragged && i > 0 ? chance / 2 % reach : 0);
        }
        cut = end->offset;
    }
    return file->bytes.length;
}

struct arrivals *arrivals_plan(const char *trace, enum arrival_style style, unsigned count,
                               uint64_t seed)
{
    struct arrivals *arrivals = xmalloc(sizeof *arrivals);
    *arrivals = (struct arrivals){.style = style, .count = count, .root = new_scratch_folder()};
    find_files(arrivals, (struct location){trace, ""});
    assert_true(arrivals->times.count > 0);
    qsort(arrivals->times.items, arrivals->times.count, sizeof(int64_t), compare_times);
    for (size_t i = 0; i < arrivals->files.count; i++) {
        struct source_file *file = &arrivals->files.items[i];
        uint64_t own_seed = seed * 1000003 + file->stream;
        file->cuts = pool_allocate(&arrivals->pool, (count + 1) * sizeof *file->cuts);
        for (unsigned k = 1; k < count; k++) {
            size_t cut = choose_cut(arrivals, file, k, &own_seed);
            file->cuts[k] = file->is_metadata || cut > file->cuts[k - 1] ? cut : file->cuts[k - 1];
        }
        file->cuts[count] = file->bytes.length;
    }
    return arrivals;
}

static void write_with_folders(const char *path, const char *bytes, size_t length)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *folder = xstrndup(path, (size_t)(slash - path));
        mkdir(folder, 0755);
        free(folder);
    }
    write_test_file(path, bytes, length);
}

static const char *folder_of_arrival(struct arrivals *arrivals, unsigned arrival)
{
    bool is_chunk = arrivals->style == ARRIVE_IN_CHUNKS || arrivals->style == ARRIVE_IN_LONE_CHUNKS;
    return is_chunk ? path_in(arrivals->root,
                              pool_adopt(&arrivals->pool, xasprintf("chunk-%u", arrival)))
                    : arrivals->root;
}

static void write_arrival(struct arrivals *arrivals, unsigned arrival)
{
    bool grows = arrivals->style == ARRIVE_IN_PACKETS || arrivals->style == ARRIVE_IN_BYTES;
    for (size_t i = 0; i < arrivals->files.count; i++) {
        const struct source_file *file = &arrivals->files.items[i];
        const char *path = path_in(folder_of_arrival(arrivals, arrival), file->name);
        if (arrivals->style == ARRIVE_IN_FILES && !file->is_metadata) {
            path = pool_adopt(&arrivals->pool, xasprintf("%s_%u", path, arrival));
        }
        size_t from = grows || file->is_metadata ? 0 : file->cuts[arrival];
        write_with_folders(path, file->bytes.data + from, file->cuts[arrival + 1] - from);
        *ARRAY_ADD(arrivals->latest_paths) = path;
    }
}

const char *arrivals_next(struct arrivals *arrivals)
{
    if (arrivals->given == arrivals->count) {
        return NULL;
    }
    bool is_lone = arrivals->style == ARRIVE_IN_LONE_CHUNKS;
    bool deletes = is_lone || arrivals->style == ARRIVE_IN_FILES;
    for (size_t i = 0; deletes && i < arrivals->latest_paths.count; i++) {
        assert_int_equal(unlink(arrivals->latest_paths.items[i]), 0);
    }
    arrivals->latest_paths.count = 0;
    unsigned arrival = arrivals->given++;
    write_arrival(arrivals, arrival);
    return is_lone ? folder_of_arrival(arrivals, arrival) : arrivals->root;
}

const char *arrivals_whole(struct arrivals *arrivals)
{
    for (unsigned arrival = 0; arrival < arrivals->count; arrival++) {
        write_arrival(arrivals, arrival);
    }
    return arrivals->root;
}

void arrivals_free(struct arrivals *arrivals)
{
    for (size_t i = 0; i < arrivals->files.count; i++) {
        free(arrivals->files.items[i].packets.items);
    }
    free(arrivals->files.items);
    free(arrivals->times.items);
    free(arrivals->latest_paths.items);
    pool_free(&arrivals->pool);
    free(arrivals);
}
