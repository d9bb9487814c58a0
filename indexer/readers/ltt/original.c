/* The original LTT: its own files, formats 2.2 and 2.3, and the folder that its converter made. */
#include <ctype.h>
#include <stdlib.h>

#include "indexer/readers/ltt/buffers.h"
#include "indexer/readers/ltt/companions.h"
#include "indexer/readers/text_file.h"
#include "indexer/readers/unpack/packed_files.h"

/* Offsets in a file, most of them in the record that starts the trace. */
enum {
    AT_MAGIC = 28,
    AT_ARCHITECTURE = 32,
    AT_MAJOR = 44,
    AT_MINOR = 45,
    AT_BUFFER_SIZE = 46,
    AT_DETAILS = 58,
    AT_LOGS_CPU = 66,
    AT_COUNTS_CYCLES = 67,
    AT_RECORD_SIZE = 68, /* in format 2.3, a byte further on */
    HEADER_BYTES = 71,
};

enum {
    TRACE_START_BYTES = 47, /* in format 2.3, one more */
    ARCHITECTURE_S390 = 4,
    MAX_LTT_CPUS = 256,
};

#define ONLY_32_BITS "is from a 64-bit machine; only 32-bit LTT traces can be read"

struct trace {
    struct opening *opening;
    ARRAY(struct buffer_file) files;
    struct walk_file process_file; /* with no path if there is none */
    struct record_types types;
    const char *description; /* the text of sysInfo.out or system.xml */
    const char *machine;
    int64_t start_ts;
};

static bool read_header(const char *path, uint8_t header[HEADER_BYTES], bool *is_big_endian)
{
    return read_file_start(path, header, HEADER_BYTES) == HEADER_BYTES &&
           header[0] == RECORD_BUFFER_START && header[BUFFER_START_BYTES] == RECORD_TRACE_START &&
           has_ltt_magic(header + AT_MAGIC, is_big_endian);
}

/* The first record holds a struct timeval, which a 64-bit kernel makes 8 bytes longer. */
static bool has_wide_header(const char *path)
{
    uint8_t header[HEADER_BYTES];
    bool is_big_endian = false;
    return read_file_start(path, header, HEADER_BYTES) == HEADER_BYTES &&
           header[0] == RECORD_BUFFER_START && has_ltt_magic(header + AT_MAGIC + 8, &is_big_endian);
}

static bool recognises_original(const char *path)
{
    uint8_t header[HEADER_BYTES];
    bool is_big_endian = false;
    return read_header(path, header, &is_big_endian) || has_wide_header(path);
}

static bool recognises_converted(const char *path)
{
    if (strcmp(base_name_of(path), "system.xml") != 0) {
        return false;
    }
    char start[4096];
    read_text_start(path, start, sizeof start);
    return strstr(start, "ltt_block_size=") != NULL;
}

/* Only a file's name tells its CPU: the last number in it, which for a lone file must end it. */
static unsigned long cpu_of_name(const char *name, bool is_alone)
{
    const char *digits = name + strlen(name);
    while (!is_alone && digits > name && !isdigit((unsigned char)digits[-1])) {
        digits--;
    }
    while (digits > name && isdigit((unsigned char)digits[-1])) {
        digits--;
    }
    return isdigit((unsigned char)*digits) ? strtoul(digits, NULL, 10) : 0;
}

static bool add_file(struct trace *trace, const struct buffer_file *file, struct error *error)
{
    const char *name = file->file.location.name;
    if (file->buffer_size < MIN_BUFFER_BYTES) {
        return error_set(error, "the buffers of %s have no valid size", name);
    }
    *ARRAY_ADD(trace->files) = *file;
    trace->opening->info.bytes += file->file.size;
    return true;
}

static bool claim_cpu(const char *owners[MAX_LTT_CPUS], unsigned long cpu, const char *name,
                      struct error *error)
{
    if (cpu >= MAX_LTT_CPUS) {
        return error_set(
            error,
            "the last number in the name of %s is taken for its CPU, and is over the limit of %d",
            name, MAX_LTT_CPUS - 1);
    }
    if (owners[cpu]) {
        return error_set(error,
                         "%s and %s are not two CPUs of one LTT trace; index one trace at a time, "
                         "with each CPU's number in the name of its file",
                         owners[cpu], name);
    }
    owners[cpu] = name;
    return true;
}

static bool add_original_file(struct trace *trace, struct location location, int32_t cpu,
                              struct error *error)
{
    static const char *const machines[] = {"", "i386", "ppc", "sh", "s390", "mips", "arm"};
    uint8_t header[HEADER_BYTES];
    bool is_big = false;
    struct stat status;
    if (stat(location.path, &status) != 0 || !read_header(location.path, header, &is_big)) {
        return has_wide_header(location.path)
                   ? error_set(error, "%s " ONLY_32_BITS, location.name)
                   : error_set_errno(error, "cannot read %s", location.name);
    }
    if (header[AT_MAJOR] != 2 || header[AT_MINOR] < 2 || header[AT_MINOR] > 3) {
        return error_set(error, "%s is in LTT format %d.%d; only 2.2 and 2.3 can be read",
                         location.name, header[AT_MAJOR], header[AT_MINOR]);
    }
    /* Some kernels wrote 2.3 and called it 2.2, so the record's own size decides. */
    bool is_later = load_integer(header + AT_RECORD_SIZE, 2, is_big) != TRACE_START_BYTES;
    if (is_later && load_integer(header + AT_RECORD_SIZE + 1, 2, is_big) != TRACE_START_BYTES + 1) {
        return error_set(error, "%s, at byte %d: the trace's start record is damaged",
                         location.name, BUFFER_START_BYTES);
    }
    uint64_t architecture = load_integer(header + AT_ARCHITECTURE, 4, is_big);
    trace->machine = machines[architecture < COUNT_OF(machines) ? architecture : 0];
    trace->opening->info.format = is_later ? "LTT 2.3" : "LTT 2.2";
    const struct buffer_file file = {
        .file = {location, (uint64_t)status.st_size, header[AT_LOGS_CPU] ? NO_CPU : cpu},
        .layout = {.is_big_endian = is_big,
                   .has_wide_traps = architecture == ARCHITECTURE_S390,
                   .details = load_integer(header + AT_DETAILS, 8, false)},
        .buffer_size = (uint32_t)load_integer(header + AT_BUFFER_SIZE, 4, is_big),
        .trace_start_bytes = TRACE_START_BYTES + is_later,
        .ns_per_fraction = NS_PER_US,
        .counts_cycles = header[AT_COUNTS_CYCLES],
    };
    return add_file(trace, &file, error);
}

static size_t shared_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length]) {
        length++;
    }
    return length;
}

/* Of several process files, the trace's is the one that is named most like it. */
static void find_companions(struct trace *trace)
{
    struct opening *opening = trace->opening;
    struct location first = opening->files.items[0];
    struct folder folder = {0};
    struct error damage;
    size_t best = 0;
    if (!folder_list(folder_of(first, &opening->pool), &opening->pool, &folder, &damage)) {
        opening_add_damage(opening, damage.message);
    }
    for (size_t i = 0; i < folder.entries.count; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        size_t likeness = 1 + shared_length(entry->base_name, base_name_of(first.path));
        if (!folder_entry_is_file(entry)) {
            continue;
        }
        if (strcmp(entry->base_name, "sysInfo.out") == 0) {
            const char *text =
                read_text_file(entry->location, MAX_DESCRIPTION_BYTES, &opening->pool, &damage);
            trace->description = text ? text : "";
            if (!text) {
                opening_add_damage(opening, damage.message);
            }
        } else if (likeness > best && is_process_file(entry->location.path)) {
            best = likeness;
            trace->process_file =
                (struct walk_file){entry->location, (uint64_t)entry->status.st_size, NO_CPU};
        }
    }
    if (best > 0 && !check_encoding(trace->process_file.location, &damage)) {
        opening_add_damage(opening, damage.message);
        trace->process_file = (struct walk_file){0};
    }
    free(folder.entries.items);
}

static bool find_original(struct trace *trace, struct error *error)
{
    const struct opening *opening = trace->opening;
    const char *owners[MAX_LTT_CPUS] = {0};
    for (size_t i = 0; i < opening->files.count; i++) {
        struct location file = opening->files.items[i];
        bool is_alone = opening->files.count == 1;
        unsigned long cpu = cpu_of_name(base_name_of(file.path), is_alone);
        /* A lone file may as well end in a date. */
        cpu = is_alone && cpu >= MAX_LTT_CPUS ? 0 : cpu;
        if (!claim_cpu(owners, cpu, file.name, error) ||
            !add_original_file(trace, file, (int32_t)cpu, error)) {
            return false;
        }
    }
    find_companions(trace);
    return true;
}

/* Early converters left microseconds where later ones put nanoseconds. */
static void choose_fraction(struct trace *trace)
{
    bool has_nanoseconds = false;
    for (size_t i = 0; i < trace->files.count; i++) {
        has_nanoseconds |= buffers_sample_clock(&trace->files.items[i]).largest_fraction >=
                           NS_PER_SECOND / NS_PER_US;
    }
    for (size_t i = 0; i < trace->files.count; i++) {
        trace->files.items[i].ns_per_fraction = has_nanoseconds ? 1 : NS_PER_US;
    }
}

/* The folder `cpu` that is beside `info`. */
static struct location cpu_folder(struct location system_file, struct pool *pool)
{
    struct location info = folder_of(system_file, pool);
    bool is_named = strcmp(base_name_of(info.path), "info") == 0;
    struct location from = is_named ? folder_of(info, pool) : info;
    const char *way = is_named ? "cpu" : "../cpu";
    return (struct location){pool_adopt(pool, xasprintf("%s/%s", from.path, way)),
                             pool_adopt(pool, xasprintf("%s/%s", from.name, way))};
}

/* Each is `model` with a place and a CPU of its own. */
static bool add_converted_files(struct trace *trace, struct location system,
                                struct buffer_file model, struct error *error)
{
    struct opening *opening = trace->opening;
    const char *owners[MAX_LTT_CPUS] = {0};
    struct folder folder = {0};
    bool ok = folder_list(cpu_folder(system, &opening->pool), &opening->pool, &folder, error);
    for (size_t i = 0; ok && i < folder.entries.count; i++) {
        const struct folder_entry *entry = &folder.entries.items[i];
        if (folder_entry_is_file(entry) &&
            !entry->base_name[strspn(entry->base_name, "0123456789")]) {
            unsigned long cpu = cpu_of_name(entry->base_name, true);
            model.file =
                (struct walk_file){entry->location, (uint64_t)entry->status.st_size, (int32_t)cpu};
            ok = claim_cpu(owners, cpu, entry->location.name, error) &&
                 add_file(trace, &model, error);
        }
        note_packed_stream(opening, entry);
    }
    free(folder.entries.items);
    return ok &&
           (trace->files.count > 0 ||
            error_set(error, "%s describes an LTT trace, but its folder cpu has no file 0, 1...",
                      system.name));
}

static bool find_converted(struct trace *trace, struct error *error)
{
    struct opening *opening = trace->opening;
    const struct location *systems = opening->files.items;
    if (opening->files.count > 1) {
        return error_set(error, "%s and %s describe two LTT traces; index one at a time",
                         systems[0].name, systems[1].name);
    }
    trace->description = read_text_file(systems[0], MAX_DESCRIPTION_BYTES, &opening->pool, error);
    if (!trace->description) {
        return false;
    }
    const char *size = system_value(trace->description, "ltt_block_size", &opening->pool);
    const char *order = system_value(trace->description, "endian", &opening->pool);
    const char *words = system_value(trace->description, "arch_size", &opening->pool);
    if (words && strstr(words, "64")) {
        return error_set(error, "%s " ONLY_32_BITS, systems[0].name);
    }
    unsigned long long block_size = size ? strtoull(size, NULL, 10) : 0;
    const struct buffer_file model = {
        .layout = {.is_converted = true,
                   .is_big_endian = order && strcmp(order, "BIG_ENDIAN") == 0,
                   .details = UINT64_MAX},
        .buffer_size = block_size <= UINT32_MAX ? (uint32_t)block_size : 0,
        .ns_per_fraction = 1,
        .counts_cycles = true,
    };
    if (!add_converted_files(trace, systems[0], model, error)) {
        return false;
    }
    choose_fraction(trace);
    opening->info.format = "converted LTT";
    return true;
}

/* A file with no whole buffer borrows the rate of another CPU. */
static void settle_clocks(struct trace *trace)
{
    struct clock_rate any = {0};
    trace->start_ts = FOREVER;
    for (size_t i = 0; i < trace->files.count; i++) {
        struct clock_sample sample = buffers_sample_clock(&trace->files.items[i]);
        trace->files.items[i].rate = sample.rate;
        any = any.cycles ? any : sample.rate;
        if (sample.start_ts != NO_TIME && sample.start_ts < trace->start_ts) {
            trace->start_ts = sample.start_ts;
        }
    }
    for (size_t i = 0; i < trace->files.count; i++) {
        struct clock_rate *rate = &trace->files.items[i].rate;
        *rate = rate->cycles ? *rate : any;
    }
}

static void describe(struct trace *trace)
{
    struct opening *opening = trace->opening;
    struct input_info *info = &opening->info;
    const char *machine = system_value(trace->description, "machine", &opening->pool);
    info->tracer = "LTT";
    info->hostname = system_value(trace->description, "node_name", &opening->pool);
    info->kernel = system_value(trace->description, "kernel_release", &opening->pool);
    info->has_epoch = info->finds_types_late = true;
    const struct producer producer = {
        .tracer = "ltt",
        .major = -1,
        .minor = -1,
        .patch = -1,
        .kernel_release = info->kernel ? info->kernel : "",
        .machine = !trace->machine[0] && machine ? machine : trace->machine,
    };
    trace->types.catalog = opening->catalog;
    trace->types.producer = catalog_add_producer(opening->catalog, &producer);
}

static void close_trace(void *memory)
{
    struct trace *trace = memory;
    map_free(&trace->types.by_key, NULL);
    free(trace->files.items);
    free(trace);
}

static void *open_with(bool (*find)(struct trace *, struct error *), struct opening *opening,
                       struct error *error)
{
    struct trace *trace = xcalloc(1, sizeof *trace);
    trace->opening = opening;
    trace->description = trace->machine = "";
    if (!find(trace, error)) {
        close_trace(trace);
        return NULL;
    }
    settle_clocks(trace);
    describe(trace);
    return trace;
}

static void *open_original(struct opening *opening, struct error *error)
{
    return open_with(find_original, opening, error);
}

static void *open_converted(struct opening *opening, struct error *error)
{
    return open_with(find_converted, opening, error);
}

static bool start(void *memory, struct stream_list *streams, struct error *error)
{
    (void)error;
    struct trace *trace = memory;
    if (trace->process_file.location.path && trace->start_ts != FOREVER) {
        process_file_add_stream(streams, &trace->process_file, trace->start_ts, &trace->types);
    }
    for (size_t i = 0; i < trace->files.count; i++) {
        buffers_add_stream(streams, &trace->files.items[i], &trace->types);
    }
    return true;
}

const struct format ltt_format = {
    .name = "LTT",
    .recognises = recognises_original,
    .open = open_original,
    .start = start,
    .close = close_trace,
};

const struct format converted_ltt_format = {
    .name = "converted LTT",
    .recognises = recognises_converted,
    .open = open_converted,
    .start = start,
    .close = close_trace,
};
