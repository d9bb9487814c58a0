/* What a recording says about itself: its attributes, and what perf calls features. */
#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/folder.h"
#include "indexer/readers/perf/record.h"
#include "indexer/readers/window.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"

enum {
    MAGIC_BYTES = 8,
    PIPE_HEADER_BYTES = 16,
    FILE_HEADER_BYTES = 104,
    SECTION_BYTES = 16,
    FIRST_ATTRIBUTE_BYTES = 64,
    FREQUENCY_FLAG = 10,
    TRAILERS_FLAG = 18,      /* sample_id_all */
    NO_USER_CHAIN_FLAG = 22, /* exclude_callchain_user */
    OVERWRITE_FLAG = 27,     /* write_backward */
    BUILD_ID_BYTES = 20,
    MISC_HAS_BUILD_ID_SIZE = 1 << 15,
    UPDATE_NAME = 2,

    MAX_ATTRIBUTES = 65536,
    MAX_IDS = 2 * 1024 * 1024,
    MAX_BUILD_IDS = 65536,
    MAX_NAME_BYTES = 1024,
};

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_MACHINE = 6,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_THREAD_FILES = 24,
    FEATURE_CLOCK = 29,
};

struct section {
    uint64_t offset, size;
};

bool perf_has_magic(const char *path)
{
    char magic[MAGIC_BYTES];
    return read_file_start(path, magic, sizeof magic) == sizeof magic &&
           (!memcmp(magic, MAGIC, sizeof magic) || !memcmp(magic, SWAPPED_MAGIC, sizeof magic));
}

static struct section take_section(struct bytes *from)
{
    uint64_t offset = take_u64(from);
    return (struct section){offset, take_u64(from)};
}

/* Valid until the window moves. Marked as overrun unless all of it is there. */
static struct bytes load(const struct recording *recording, struct window *window,
                         struct section section)
{
    struct bytes bytes = {(const uint8_t *)"", 0, recording->is_big_endian, .was_overrun = true};
    window_open(window, recording->file.location.path, recording->file.size);
    if (section.offset <= recording->file.size && section.size <= MAX_SECTION_BYTES) {
        window_cover(window, section.offset, (size_t)section.size);
        bytes.at = window->bytes;
        bytes.left = window->length;
        bytes.was_overrun = window->length < section.size;
    }
    return bytes;
}

static const char *keep_name(struct recording *recording, struct bytes bytes)
{
    struct text name = text_in_bytes(bytes);
    size_t length = name.length < MAX_NAME_BYTES ? name.length : MAX_NAME_BYTES;
    return length > 0 ? pool_text(&recording->opening->pool, name.data, length) : NULL;
}

static struct bytes take_string(struct bytes *from)
{
    return take_bytes(from, take_u32(from));
}

/* Big-endian machines fill a bit field from the top. */
static bool has_flag(const struct recording *recording, uint64_t flags, int flag)
{
    return flags >> (recording->is_big_endian ? 63 - flag : flag) & 1;
}

static bool check_attribute_limits(uint64_t attributes, uint64_t ids, struct error *error)
{
    return (attributes <= MAX_ATTRIBUTES && ids <= MAX_IDS) ||
           error_set(error, "it is over the limit of %d kinds of event and %d ids", MAX_ATTRIBUTES,
                     MAX_IDS);
}

/* Any size will do from the first version's on: a field that it lacks reads as 0. */
static bool add_attribute(struct recording *recording, struct bytes fields, struct bytes ids,
                          struct error *error)
{
    recording->id_count += ids.left / sizeof(uint64_t);
    if (!check_attribute_limits(recording->attributes.count + 1, recording->id_count, error)) {
        return false;
    }
    struct attribute *attribute = pool_allocate(&recording->opening->pool, sizeof *attribute);
    *ARRAY_ADD(recording->attributes) = attribute;
    attribute->type = take_u32(&fields);
    take_u32(&fields);
    attribute->config = take_u64(&fields);
    uint64_t period = take_u64(&fields);
    attribute->sample_type = take_u64(&fields);
    attribute->read_format = take_u64(&fields);
    uint64_t flags = take_u64(&fields);
    attribute->fixed_period = has_flag(recording, flags, FREQUENCY_FLAG) ? 0 : period;
    attribute->has_trailers = has_flag(recording, flags, TRAILERS_FLAG);
    attribute->lacks_user_chain = has_flag(recording, flags, NO_USER_CHAIN_FLAG);
    attribute->overwrites = has_flag(recording, flags, OVERWRITE_FLAG);
    skip_words(&fields, 4); /* from wakeup_events to branch_sample_type */
    attribute->user_registers = take_u64(&fields);
    take_bytes(&fields, 20); /* from sample_stack_user to aux_watermark */
    attribute->max_frames = take_u16(&fields);
    while (ids.left >= sizeof(uint64_t)) {
        map_put(&recording->attributes_by_id, take_u64(&ids), attribute);
    }
    return true;
}

static void read_event_names(struct recording *recording, struct bytes from)
{
    uint32_t count = take_u32(&from);
    uint32_t attribute_size = take_u32(&from);
    for (uint32_t i = 0; i < count && i < recording->attributes.count; i++) {
        take_bytes(&from, attribute_size);
        uint32_t id_count = take_u32(&from);
        struct bytes name = take_string(&from);
        struct bytes ids = take_bytes(&from, id_count * sizeof(uint64_t));
        struct attribute *attribute = id_count
                                          ? map_get(&recording->attributes_by_id, take_u64(&ids))
                                          : recording->attributes.items[i];
        if (attribute && !attribute->name && !from.was_overrun) {
            attribute->name = keep_name(recording, name);
        }
    }
}

static void read_clock(struct input_info *info, struct bytes from)
{
    uint32_t version = take_u32(&from);
    take_u32(&from);
    uint64_t wall_time = take_u64(&from);
    uint64_t reading = take_u64(&from);
    if (version == 1 && !from.was_overrun && wall_time <= MAX_PERF_TIME &&
        reading <= MAX_PERF_TIME) {
        info->has_epoch = true;
        info->clock_offset = (int64_t)wall_time - (int64_t)reading;
    }
}

void perf_append_build_id(struct buffer *out, struct bytes id, size_t size)
{
    for (size_t i = 0; i < size && i < id.left && i < BUILD_ID_BYTES; i++) {
        buffer_printf(out, "%02x", id.at[i]);
    }
}

static void read_build_id(struct recording *recording, const struct perf_record *record)
{
    struct bytes body = record->body;
    take_u32(&body); /* the pid of a guest */
    struct bytes id = take_words(&body, 3);
    struct text path = text_in_bytes(body);
    if (path.length == 0 || recording->build_id_count == MAX_BUILD_IDS ||
        (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_GUEST_KERNEL ||
        text_map_get(&recording->build_ids, path)) {
        return;
    }
    struct buffer hex = {0};
    perf_append_build_id(
        &hex, id, record->misc & MISC_HAS_BUILD_ID_SIZE ? id.at[BUILD_ID_BYTES] : BUILD_ID_BYTES);
    text_map_put(&recording->build_ids, path, buffer_release(&hex));
    recording->build_id_count++;
}

static void read_feature(struct recording *recording, uint64_t feature, struct bytes from)
{
    struct input_info *info = &recording->opening->info;
    const char **const strings[] = {
        [FEATURE_HOSTNAME] = &info->hostname,
        [FEATURE_RELEASE] = &info->kernel,
        [FEATURE_VERSION] = &recording->version,
        [FEATURE_MACHINE] = &recording->machine,
    };
    if (feature < COUNT_OF(strings) && strings[feature] && !*strings[feature]) {
        *strings[feature] = keep_name(recording, take_string(&from));
    } else if (feature == FEATURE_EVENT_NAMES) {
        read_event_names(recording, from);
    } else if (feature == FEATURE_BUILD_IDS) {
        for (struct perf_record record; record_take(&from, &record);) {
            read_build_id(recording, &record);
        }
    } else if (feature == FEATURE_CLOCK) {
        read_clock(info, from);
    }
}

bool perf_read_header_record(struct recording *recording, const struct perf_record *record,
                             struct error *error)
{
    uint32_t type = record->type;
    struct bytes body = record->body;
    if (type == RECORD_BUILD_ID) {
        read_build_id(recording, record);
    } else if (type == RECORD_ATTRIBUTE) {
        struct bytes start = body;
        take_u32(&start);
        struct bytes fields = take_bytes(&body, take_u32(&start));
        return fields.left < FIRST_ATTRIBUTE_BYTES || add_attribute(recording, fields, body, error);
    } else if (type == RECORD_FEATURE) {
        uint64_t feature = take_u64(&body);
        read_feature(recording, feature, body);
    } else if (type == RECORD_EVENT_UPDATE && take_u64(&body) == UPDATE_NAME) {
        struct attribute *attribute = map_get(&recording->attributes_by_id, take_u64(&body));
        if (attribute && !attribute->name) {
            attribute->name = keep_name(recording, body);
        }
    }
    return true;
}

static bool refuse_attributes(struct section table, struct error *error)
{
    return error_set(error, "its list of events at offset %" PRIu64 " is cut short or damaged",
                     table.offset);
}

/* Each entry is an attribute and the section that lists its ids. */
static bool read_attributes(struct recording *recording, struct section table, uint64_t entry_size,
                            struct error *error)
{
    if (entry_size < FIRST_ATTRIBUTE_BYTES + SECTION_BYTES || table.size == 0 ||
        table.size > recording->file.size) {
        return refuse_attributes(table, error);
    }
    struct window table_window = {0};
    struct window id_window = {0};
    struct bytes entries = load(recording, &table_window, table);
    bool ok = check_attribute_limits(table.size / entry_size, 0, error) &&
              (!entries.was_overrun || refuse_attributes(table, error));
    while (ok && entries.left > 0) {
        struct bytes fields = take_bytes(&entries, entry_size - SECTION_BYTES);
        struct bytes ids = load(recording, &id_window, take_section(&entries));
        /* No two attributes share an id, so the file has room for them all. */
        bool is_sound = !entries.was_overrun && !ids.was_overrun &&
                        recording->id_count <= recording->file.size / sizeof(uint64_t);
        ok = is_sound ? add_attribute(recording, fields, ids, error)
                      : refuse_attributes(table, error);
    }
    window_free(&table_window);
    window_free(&id_window);
    return ok;
}

static void report_description(struct recording *recording, const char *fault)
{
    struct error damage;
    error_set(&damage, "%s: the description after offset %" PRIu64 " %s",
              recording->file.location.name, recording->data_end, fault);
    opening_add_damage(recording->opening, damage.message);
}

/* After the data is a table with a section for each feature that is present. */
static void read_features(struct recording *recording, uint64_t present)
{
    struct window window = {0};
    struct section entry = {recording->data_end, SECTION_BYTES};
    bool is_whole = true;
    bool is_too_large = false;
    for (unsigned feature = 0; feature <= FEATURE_CLOCK; feature++) {
        if (!(present >> feature & 1)) {
            continue;
        }
        struct bytes place = load(recording, &window, entry);
        struct section section = take_section(&place);
        entry.offset += SECTION_BYTES;
        is_whole &= !place.was_overrun && section.offset <= recording->file.size &&
                    section.size <= recording->file.size - section.offset;
        if (feature == FEATURE_TRACING_DATA) {
            perf_read_formats(recording, section.offset, section.size);
        } else {
            is_too_large |= section.size > MAX_SECTION_BYTES;
            read_feature(recording, feature, load(recording, &window, section));
        }
    }
    window_free(&window);
    if (!is_whole) {
        report_description(recording, "is cut short or damaged");
    } else if (is_too_large) {
        report_description(recording, "has a section over the limit of 32 MiB, which is left out");
    }
}

/* The bitmap is of longs, and those that matter are in the first 32 bits. */
static uint32_t take_feature_bits(struct bytes *from)
{
    uint64_t bits = take_u64(from);
    bool has_short_longs = from->is_big_endian && !(bits >> FEATURE_HOSTNAME & 1);
    return (uint32_t)(has_short_longs ? bits >> 32 : bits);
}

static bool read_file_header(struct recording *recording, struct bytes header, struct error *error)
{
    uint64_t entry_size = take_u64(&header);
    struct section attributes = take_section(&header);
    struct section data = take_section(&header);
    take_section(&header);
    uint32_t features = take_feature_bits(&header);
    if (header.was_overrun || data.offset > recording->file.size || data.size > INT64_MAX) {
        return error_set(error, "its header is cut short or damaged");
    }
    if (!read_attributes(recording, attributes, entry_size, error)) {
        return false;
    }
    recording->has_thread_files = features >> FEATURE_THREAD_FILES & 1;
    recording->is_unfinished = data.size == 0;
    recording->data_start = data.offset;
    recording->data_end = data.size ? data.offset + data.size : recording->file.size;
    if (!recording->is_unfinished && recording->data_end <= recording->file.size) {
        read_features(recording, features);
    }
    return true;
}

bool perf_read_header(struct recording *recording, struct error *error)
{
    uint8_t start[FILE_HEADER_BYTES] = {0};
    struct bytes header = {.at = start};
    header.left = read_file_start(recording->file.location.path, start, sizeof start);
    header.is_big_endian = recording->is_big_endian = start[0] == SWAPPED_MAGIC[0];
    take_bytes(&header, MAGIC_BYTES);
    recording->is_pipe = take_u64(&header) == PIPE_HEADER_BYTES;
    recording->data_start = PIPE_HEADER_BYTES;
    recording->data_end = recording->file.size;
    return recording->is_pipe || read_file_header(recording, header, error);
}

static char *name_by_number(const struct attribute *attribute)
{
    static const char *const hardware[] = {
        "cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses",
    };
    static const char *const software[] = {
        "cpu-clock",      "task-clock",   "page-faults",  "context-switches",
        "cpu-migrations", "minor-faults", "major-faults",
    };
    if (attribute->type == PERF_TYPE_HARDWARE && attribute->config < COUNT_OF(hardware)) {
        return xstrdup(hardware[attribute->config]);
    }
    if (attribute->type == PERF_TYPE_SOFTWARE && attribute->config < COUNT_OF(software)) {
        return xstrdup(software[attribute->config]);
    }
    if (attribute->type == PERF_TYPE_TRACEPOINT) {
        return xasprintf("tracepoint_%" PRIu64, attribute->config);
    }
    return xasprintf("type_%" PRIu32 "_config_%#" PRIx64, attribute->type, attribute->config);
}

void perf_name_attributes(struct recording *recording)
{
    for (size_t i = 0; i < recording->attributes.count; i++) {
        struct attribute *attribute = recording->attributes.items[i];
        /* A tracepoint goes by the kernel's name, whatever the user called it. */
        if (attribute->tracepoint && attribute->tracepoint->type) {
            attribute->name = attribute->tracepoint->type->name;
        } else if (!attribute->name) {
            attribute->name = pool_adopt(&recording->opening->pool, name_by_number(attribute));
        }
    }
}
