/* map.xml: where code was, and which file in archives/ is a copy of it. */
#include <stdlib.h>

#include "indexer/readers/gprofng/experiment.h"

enum {
    MODE_EXECUTE = 4,
    CRC_POLYNOMIAL = 0x807,
    HASH_CHARACTERS = 11,
};

struct map_reading {
    struct reading *reading;
    int64_t first_ts; /* of the first list, which shows what was there from the start */
    bool has_first;
    const char *commanded; /* the last part of the path that the command begins with */
    bool exe_is_commanded;
};

/* The archiver adds a hash of a file's folder to its name. The caller frees the result. */
static char *archived_name(const char *path)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    const char *base = base_name_of(path);
    uint64_t crc = 0;
    for (const char *at = path; at < base; at++) {
        crc ^= (uint64_t)(unsigned char)*at << 56;
        for (int bit = 0; bit < 8; bit++) {
            crc = crc << 1 ^ (crc >> 63 ? CRC_POLYNOMIAL : 0);
        }
    }
    char hash[HASH_CHARACTERS + 1] = {0};
    for (int i = 0; i < HASH_CHARACTERS; i++) {
        hash[i] = digits[crc >> 6 * i & 0x3f];
    }
    return xasprintf("%s_%s", base, hash);
}

/* An event has no path of this machine, which may be a temporary one. Namesakes are numbered. */
static const char *name_of_copy(struct collection *collection, const char *path, const char *base)
{
    struct pool *pool = &collection->opening->pool;
    char *name = text_map_get(&collection->copy_names, text_of(path));
    if (!name) {
        name = pool_adopt(pool, text_map_get(&collection->copy_paths, text_of(base))
                                    ? xasprintf("%s#%zu", base, ++collection->numbered_copies)
                                    : xstrdup(base));
        text_map_put(&collection->copy_names, text_of(path), name);
        text_map_put(&collection->copy_paths, text_of(name), pool_adopt(pool, xstrdup(path)));
    }
    return name;
}

/* A descendant's copies are in its founder's folder. */
static int64_t find_copy(const struct reading *reading, const char *path)
{
    static const char *const folders[] = {"archives", "../archives"};
    const char *folder = reading->experiment->folder.path;
    size_t choices = *base_name_of(folder) == '_' ? 2 : 1;
    char *name = archived_name(path);
    int64_t found = 0;
    for (size_t i = 0; i < choices && !found; i++) {
        char *copy = xasprintf("%s/%s/%s", folder, folders[i], name);
        char *real = realpath(copy, NULL);
        struct stat status;
        if (real && stat(real, &status) == 0 && S_ISREG(status.st_mode)) {
            found = timeline_text(reading->timeline,
                                  text_of(name_of_copy(reading->collection, real, name)));
        }
        free(real);
        free(copy);
    }
    free(name);
    return found;
}

/* The program is the file that the command names, or else the one that is mapped lowest. */
static void consider_as_exe(struct map_reading *map, const char *path)
{
    struct reading *reading = map->reading;
    bool is_commanded = strcmp(map->commanded, base_name_of(path)) == 0;
    if (!reading->exe || (is_commanded && !map->exe_is_commanded)) {
        reading->exe = keep_string(&reading->pool, path);
        map->exe_is_commanded = is_commanded;
    }
}

static void add_segment(struct map_reading *map, const struct element *element, int64_t ts)
{
    struct reading *reading = map->reading;
    const char *path = attribute(element, "name");
    if (*path != '/' || !(number_attribute(element, "modes", 0) & MODE_EXECUTE)) {
        return;
    }
    if (ts == reading->start) {
        consider_as_exe(map, path);
    }
    int64_t pid = reading->experiment->pid;
    note_time(reading, ts);
    ADD_EVENT(reading->timeline, LAYOUT_MAP, ts, pid, pid, number_attribute(element, "vaddr", 0),
              number_attribute(element, "size", 0), number_attribute(element, "foffset", 0),
              timeline_text(reading->timeline, text_of(path)), find_copy(reading, path));
}

static void add_function(struct reading *reading, const struct element *element, int64_t ts)
{
    const char *name = attribute(element, "name");
    const char *function = attribute(element, "funcname");
    /* The vDSO's functions are listed first and the whole of it later, though both never move. */
    bool is_vdso = *name == '[';
    int64_t pid = reading->experiment->pid;
    struct timeline *timeline = reading->timeline;
    ts = is_vdso ? reading->start : ts;
    note_time(reading, ts);
    ADD_EVENT(timeline, *function ? LAYOUT_FUNCTION : LAYOUT_REGION, ts, pid, pid,
              number_attribute(element, "vaddr", 0), number_attribute(element, "size", 0),
              timeline_text(timeline, text_of(*function || is_vdso ? name : "[generated]")),
              timeline_text(timeline, text_of(*function ? function : name)));
}

static void take_element(void *context, const struct element *element)
{
    struct map_reading *map = context;
    struct reading *reading = map->reading;
    int64_t ts = time_of_element(reading, element);
    int64_t address = number_attribute(element, "vaddr", 0);
    if (attribute_is(element, "object", "segment")) {
        map->first_ts = map->has_first ? map->first_ts : ts;
        map->has_first = true;
        add_segment(map, element, ts == map->first_ts ? reading->start : ts);
    } else if (attribute_is(element, "object", "function") ||
               attribute_is(element, "object", "dynfunc")) {
        add_function(reading, element, ts);
    } else if (attribute_is(element, "kind", "unmap") && address) {
        int64_t pid = reading->experiment->pid;
        note_time(reading, ts);
        ADD_EVENT(reading->timeline, LAYOUT_UNMAP, ts, pid, pid, address);
    }
}

void read_map(struct reading *reading)
{
    const char *command = reading->command ? reading->command : "";
    char *word = xstrndup(command, strcspn(command, " "));
    struct map_reading map = {.reading = reading, .commanded = base_name_of(word)};
    read_xml_part(reading, "map.xml", take_element, &map);
    free(word);
}
