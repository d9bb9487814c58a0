#include "indexer/readers/perfetto/scan.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io.h"
#include "common/temporary.h"
#include "common/watch.h"
#include "indexer/readers/perfetto/bundle.h"
#include "indexer/readers/perfetto/drops.h"
#include "indexer/readers/perfetto/packets.h"
#include "indexer/readers/unpack/expand.h"

enum {
    CLOCK_ID_REALTIME = 1,
    CLOCK_ID_RAW = 5,
    CLOCK_ID_BOOTTIME = 6,
    FTRACE_CLOCK_RAW = 4,
    FTRACE_CLOCKS,
    READ_BYTES = 256 * 1024,
    /* All compressed packets may expand to this, plus MAX_EXPANSION times the file's size. */
    EXPANDED_ALLOWANCE = 256 * 1024 * 1024,
    /* Each run holds one bundle in memory. */
    MAX_HELD_BYTES = 128 * 1024 * 1024,
    MAX_RUNS_PER_CPU = 16,
    MAX_TRACE_CPUS = 4096,
    MAX_DESCRIPTIONS = 4096,
    MAX_DESCRIPTION_BYTES = 4096,
};

static const char unreadable[] = "a packet is damaged or cut short";
static const char too_long[] = "a packet is over the limit of 32 MiB";

struct scanner {
    struct scan *scan;
    struct pool *pool;
    struct window window;
    uint64_t offset; /* of the packet in the file */
    struct expander expander;
    struct buffer expanded;
    bool is_expanded;
    uint64_t expanded_bytes;
    struct names names; /* of the bundle at hand */
    struct drops drops;
    uint64_t latest_ts;
    uint64_t held_bytes;
    struct ftrace_clock {
        uint64_t to_boot_time;
        bool is_settled;
    } clocks[FTRACE_CLOCKS];
};

/* What was there may have been any CPU's. */
static void note_damage(struct scanner *scanner, const char *what)
{
    scanner->scan->mishaps.damages++;
    scanner->scan->damage = (struct damage){scanner->offset, what};
}

/* The run that ends last before `ts`. Failing that a new one, or else the one that ends first. */
static struct run *run_for(struct cpu_runs *cpu, int32_t number, uint64_t ts)
{
    struct run *best = NULL;
    struct run *earliest = NULL;
    for (size_t i = 0; i < cpu->runs.count; i++) {
        struct run *run = &cpu->runs.items[i];
        best = run->end_ts <= ts && (!best || run->end_ts > best->end_ts) ? run : best;
        earliest = !earliest || run->end_ts < earliest->end_ts ? run : earliest;
    }
    if (!best && cpu->runs.count < MAX_RUNS_PER_CPU) {
        best = ARRAY_ADD(cpu->runs);
        *best = (struct run){.cpu = number, .first = NO_LINK};
    }
    return best ? best : earliest;
}

static bool append_link(struct scanner *scanner, struct run *run, struct link link,
                        struct text message, struct error *error)
{
    struct scan *scan = scanner->scan;
    const struct window *window = &scanner->window;
    link.next = NO_LINK;
    link.length = (uint32_t)message.length;
    link.is_copied = scanner->is_expanded;
    link.offset = link.is_copied
                      ? scanner->offset
                      : window->start + (uint64_t)((const uint8_t *)message.data - window->bytes);
    uint64_t held = link.length + scanner->names.all.count * sizeof(struct text);
    if (held > run->most_held) {
        scanner->held_bytes += held - run->most_held;
        run->most_held = held;
    }
    if (scanner->held_bytes > MAX_HELD_BYTES) {
        return error_set(error,
                         "%s: the bundles that must be held at once to put events in order are "
                         "over the limit of %d MiB",
                         scan->location.name, MAX_HELD_BYTES >> 20);
    }
    uint64_t place = scan->scratch_size;
    size_t copied = link.is_copied ? message.length : 0;
    if (!write_all_at(scan->scratch_fd, &link, sizeof link, place) ||
        !write_all_at(scan->scratch_fd, message.data, copied, place + sizeof link) ||
        (run->first != NO_LINK &&
         !write_all_at(scan->scratch_fd, &place, sizeof place, run->last))) {
        return error_set_errno(error, "cannot write a temporary file for %s", scan->location.name);
    }
    scan->scratch_size += sizeof link + copied;
    scan->bytes += message.length;
    run->first = run->first == NO_LINK ? place : run->first;
    run->last = place;
    return true;
}

/* False if it is damaged. With no items, `*first` is left after `*last`. */
static bool find_times(struct bundle *bundle, uint64_t base, uint64_t *first, uint64_t *last)
{
    struct item item;
    *first = UINT64_MAX;
    *last = 0;
    while (bundle_next(bundle, &item)) {
        uint64_t ts = item.ts + base;
        *first = ts < *first ? ts : *first;
        *last = ts > *last ? ts : *last;
    }
    return !bundle->is_damaged && *last < PERFETTO_MAX_TIME;
}

static void note_losses(struct cpu_runs *cpu, struct text bundle)
{
    cpu->has_lost |= proto_number(bundle, BUNDLE_LOST_EVENTS) != 0;
    /* The first that is left names one before it, which was overwritten. */
    cpu->has_lost |= cpu->runs.count == 0 && proto_number(bundle, BUNDLE_PREVIOUS_END) != 0;
}

static bool add_message(struct scanner *scanner, int32_t number, struct text message,
                        uint64_t time_base, struct error *error)
{
    struct scan *scan = scanner->scan;
    uint64_t first;
    uint64_t last;
    struct bundle bundle;
    bundle_open(&bundle, message, number == NO_CPU);
    if (!bundle_list_names(&bundle, &scanner->names)) {
        note_damage(scanner, "a bundle is over the limit of 65,536 names of 255 bytes");
        return true;
    }
    if (!find_times(&bundle, time_base, &first, &last)) {
        note_damage(scanner, unreadable);
        return true;
    }
    struct cpu_runs *cpu = ARRAY_AT(scan->cpus, number + 1);
    if (number != NO_CPU) {
        note_losses(cpu, message);
    }
    if (first > last) {
        return true;
    }
    struct link link = {.time_base = time_base, .damage = scan->damage};
    link.is_undated = number == NO_CPU && time_base == 0;
    if (number != NO_CPU) {
        link.may_lack_start = cpu->runs.count == 0 && !proto_has(message, BUNDLE_PREVIOUS_END);
        link.follows_loss = cpu->has_lost || cpu->told.losses != scan->mishaps.losses;
        link.follows_damage = cpu->told.damages != scan->mishaps.damages;
        scan->first_ts = scanner->latest_ts ? scan->first_ts : first;
        scanner->latest_ts = last;
    }
    cpu->told = scan->mishaps;
    cpu->has_lost = false;
    struct run *run = run_for(cpu, number, first);
    run->end_ts = last > run->end_ts ? last : run->end_ts;
    return append_link(scanner, run, link, message, error);
}

/*
 * Each bundle compares the clocks anew, and only to the microsecond. The first comparison stands
 * for all, since the others would put events out of order.
 */
static uint64_t time_base_of(struct scanner *scanner, struct text bundle)
{
    uint64_t id = proto_number(bundle, BUNDLE_CLOCK);
    struct ftrace_clock *clock = &scanner->clocks[id < FTRACE_CLOCKS ? id : 0];
    uint64_t ftrace_time = proto_number(bundle, BUNDLE_FTRACE_TIME);
    uint64_t boot_time = proto_number(bundle, BUNDLE_BOOT_TIME);
    if (!clock->is_settled && ftrace_time && boot_time) {
        clock->to_boot_time = boot_time - ftrace_time;
    }
    clock->is_settled |= proto_has(bundle, BUNDLE_EVENT) || proto_has(bundle, BUNDLE_COMPACT);
    return clock->to_boot_time;
}

static void keep_description(struct scanner *scanner, struct text entry)
{
    struct map *descriptions = &scanner->scan->descriptions;
    uint64_t number = proto_number(entry, DESCRIBED_EVENT);
    struct text bytes = proto_bytes(entry, DESCRIBED_AS);
    if (bytes.length > 0 && bytes.length <= MAX_DESCRIPTION_BYTES &&
        descriptions->count < MAX_DESCRIPTIONS && !map_get(descriptions, number)) {
        bytes.data = pool_copy(scanner->pool, bytes.data, bytes.length);
        map_put(descriptions, number, pool_copy(scanner->pool, &bytes, sizeof bytes));
    }
}

static bool add_bundle(struct scanner *scanner, struct text bundle, struct error *error)
{
    uint64_t cpu = proto_number(bundle, BUNDLE_CPU);
    if (cpu >= MAX_TRACE_CPUS) {
        note_damage(scanner, "a CPU number is over the limit of 4,095");
        return true;
    }
    struct proto_field field;
    for (struct text rest = bundle; proto_next(&rest, &field);) {
        scanner->scan->unparsed_pages += field.number == BUNDLE_ERROR;
        if (field.number == BUNDLE_DESCRIPTION) {
            keep_description(scanner, field.bytes);
        }
    }
    return add_message(scanner, (int32_t)cpu, bundle, time_base_of(scanner, bundle), error);
}

static bool add_process_tree(struct scanner *scanner, uint64_t packet_time, struct text tree,
                             struct error *error)
{
    uint64_t ts = packet_time ? packet_time : proto_number(tree, TREE_END_TIME);
    return add_message(scanner, NO_CPU, tree, ts ? ts : scanner->latest_ts, error);
}

static void read_clocks(struct scanner *scanner, struct text snapshot)
{
    struct scan *scan = scanner->scan;
    uint64_t times[CLOCK_ID_BOOTTIME + 1] = {0};
    struct proto_field clock;
    while (proto_find(&snapshot, SNAPSHOT_CLOCK, &clock)) {
        uint64_t id = proto_number(clock.bytes, CLOCK_ID);
        times[id < COUNT_OF(times) ? id : 0] = proto_number(clock.bytes, CLOCK_TIME);
    }
    uint64_t offset = times[CLOCK_ID_REALTIME] - times[CLOCK_ID_BOOTTIME];
    if (!scan->has_epoch && times[CLOCK_ID_BOOTTIME] && offset < PERFETTO_MAX_TIME) {
        scan->has_epoch = true;
        scan->epoch_offset = offset;
    }
    struct ftrace_clock *raw = &scanner->clocks[FTRACE_CLOCK_RAW];
    if (!raw->is_settled && times[CLOCK_ID_BOOTTIME] && times[CLOCK_ID_RAW]) {
        raw->to_boot_time = times[CLOCK_ID_BOOTTIME] - times[CLOCK_ID_RAW];
    }
}

static void read_system(struct scanner *scanner, struct text system)
{
    struct text utsname = proto_bytes(system, SYSTEM_UTSNAME);
    struct text release = proto_bytes(utsname, UTSNAME_RELEASE);
    struct text machine = proto_bytes(utsname, UTSNAME_MACHINE);
    if (release.length > 0 && !scanner->scan->release) {
        scanner->scan->release = pool_text(scanner->pool, release.data, release.length);
    }
    if (machine.length > 0 && !scanner->scan->machine) {
        scanner->scan->machine = pool_text(scanner->pool, machine.data, machine.length);
    }
}

static bool read_packet(struct scanner *scanner, struct text packet, struct error *error);

static bool read_compressed(struct scanner *scanner, const struct proto_field *packed,
                            struct error *error)
{
    if (scanner->is_expanded) {
        note_damage(scanner, "a compressed packet holds another, over the limit of one level");
        return true;
    }
    bool is_whole = expand(&scanner->expander,
                           packed->number == PACKET_ZLIB ? COMPRESSION_ZLIB : COMPRESSION_ZSTD,
                           packed->bytes, MAX_PACKET_BYTES, &scanner->expanded);
    scanner->expanded_bytes += scanner->expanded.length;
    if (scanner->expanded_bytes > EXPANDED_ALLOWANCE + scanner->window.file_size * MAX_EXPANSION) {
        return error_set(error,
                         "%s: its packets expand past the limit of %d MiB plus %d times its size",
                         scanner->scan->location.name, EXPANDED_ALLOWANCE >> 20, MAX_EXPANSION);
    }
    if (!is_whole) {
        note_damage(scanner, scanner->expanded.length > MAX_PACKET_BYTES ? too_long : unreadable);
        return true;
    }
    struct text packets = {scanner->expanded.data, scanner->expanded.length};
    struct proto_field packet;
    bool ok = true;
    scanner->is_expanded = true;
    while (ok && proto_find(&packets, TRACE_PACKET, &packet)) {
        ok = read_packet(scanner, packet.bytes, error);
    }
    scanner->is_expanded = false;
    if (packets.length > 0) {
        note_damage(scanner, unreadable);
    }
    return ok;
}

static bool read_packet(struct scanner *scanner, struct text packet, struct error *error)
{
    if (!packet.data || !proto_is_sound(packet)) {
        note_damage(scanner, unreadable);
        return true;
    }
    if (proto_number(packet, PACKET_MACHINE)) {
        scanner->scan->foreign_packets++;
        return true;
    }
    scanner->scan->mishaps.losses += drops_follow(&scanner->drops, packet);
    uint64_t time = proto_number(packet, PACKET_TIME);
    struct proto_field field;
    bool ok = true;
    for (struct text rest = packet; ok && proto_next(&rest, &field);) {
        if (field.number == PACKET_BUNDLE) {
            ok = add_bundle(scanner, field.bytes, error);
        } else if (field.number == PACKET_PROCESS_TREE) {
            ok = add_process_tree(scanner, time, field.bytes, error);
        } else if (field.number == PACKET_CLOCKS) {
            read_clocks(scanner, field.bytes);
        } else if (field.number == PACKET_SYSTEM) {
            read_system(scanner, field.bytes);
        } else if (field.number == PACKET_ZLIB || field.number == PACKET_ZSTD) {
            ok = read_compressed(scanner, &field, error);
        }
    }
    return ok;
}

static bool read_packets(struct scanner *scanner, struct error *error)
{
    bool ok = true;
    for (uint64_t next = 0; ok && next < scanner->window.file_size;) {
        struct text packet;
        scanner->offset = next;
        if (!next_packet(&scanner->window, &next, &packet)) {
            note_damage(scanner, unreadable);
            break;
        }
        if (packet.data) {
            ok = read_packet(scanner, packet, error);
        } else {
            note_damage(scanner, too_long);
        }
    }
    return ok;
}

bool scan_trace(struct scan *scan, struct location file, struct opening *opening,
                struct error *error)
{
    *scan = (struct scan){.location = file, .scratch_fd = -1};
    struct stat status;
    scan->trace_fd = watch_open(file.path);
    if (scan->trace_fd < 0 || fstat(scan->trace_fd, &status) != 0) {
        return error_set_errno(error, "cannot open %s", file.name);
    }
    scan->scratch_fd = temporary_scratch(error);
    struct scanner scanner = {scan, &opening->pool, .window.usual_length = READ_BYTES};
    window_open(&scanner.window, file.path, (uint64_t)status.st_size);
    bool ok = scan->scratch_fd >= 0 && read_packets(&scanner, error);
    scan->mishaps.losses += scanner.drops.has_discarded_end;
    scan->has_overwritten_start = scanner.drops.has_overwritten_start;
    window_free(&scanner.window);
    expander_free(&scanner.expander);
    buffer_free(&scanner.expanded);
    free(scanner.names.all.items);
    return ok;
}

void scan_free(struct scan *scan)
{
    for (size_t i = 0; i < scan->cpus.count; i++) {
        free(scan->cpus.items[i].runs.items);
    }
    free(scan->cpus.items);
    map_free(&scan->descriptions, NULL);
    if (scan->trace_fd >= 0) {
        close(scan->trace_fd);
    }
    if (scan->scratch_fd >= 0) {
        close(scan->scratch_fd);
    }
}

bool scan_load(const struct scan *scan, uint64_t place, struct link *link, struct buffer *message,
               struct error *error)
{
    if (read_all_at(scan->scratch_fd, link, sizeof *link, place) != sizeof *link) {
        return error_set_errno(error, "cannot read a temporary file for %s", scan->location.name);
    }
    link->time_base = link->is_undated ? scan->first_ts : link->time_base;
    link->follows_loss |= link->may_lack_start && scan->has_overwritten_start;
    message->length = 0;
    ssize_t got = read_all_at(link->is_copied ? scan->scratch_fd : scan->trace_fd,
                              buffer_reserve(message, link->length), link->length,
                              link->is_copied ? place + sizeof *link : link->offset);
    if (got != (ssize_t)link->length) {
        return error_set(error, "%s can no longer be read at offset %" PRIu64, scan->location.name,
                         link->offset);
    }
    message->length = link->length;
    return true;
}
