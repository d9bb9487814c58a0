#include "tests/support/lttng0_writer.h"

#include "tests/support/bytes.h"
#include "tests/support/database.h"
#include "tests/support/transcript.h"

enum {
    SUBBUFFER_BYTES = 2048,
    /* The short time in an event's header wraps 25 cycles in. */
    FIRST_CYCLE = (1 << 27) - 25,
    END = 1000,
};

enum marker_id {
    SCHEDULE,
    CALL_ENTRY,
    CALL_EXIT,
    FAULT_ENTRY,
    FAULT_EXIT,
    IRQ_ENTRY,
    IRQ_EXIT,
    WAKEUP,
    FORK,
    OPEN,
    READ,
    PROCESS,
    MAP,
    WIDE,
    MARKER_COUNT,
};

/* `sizes` has a digit for each integer and an s for a string; l is a long. */
static const struct marker {
    const char *channel, *name, *format, *sizes;
    unsigned id;
} markers[MARKER_COUNT] = {
    {"kernel", "sched_schedule", "prev_pid %d next_pid %d prev_state #2d%ld", "442", 0},
    {"kernel", "syscall_entry", "ip #p%ld syscall_id #2u%u", "l2", 1},
    {"kernel", "syscall_exit", "ret %ld", "l", 2},
    {"kernel", "page_fault_nosem_entry", "trap_id #2u%u", "2", 3},
    {"kernel", "page_fault_nosem_exit", " ", "", 4},
    {"kernel", "irq_entry", "irq_id #2u%u kernel_mode #1u%u", "21", 5},
    {"kernel", "irq_exit", "handled #1u%u", "1", 6},
    {"kernel", "sched_try_wakeup", "pid %d cpu_id %u", "44", 7},
    {"kernel", "process_fork", "parent_pid %d child_pid %d child_tgid %d", "444", 8},
    {"fs", "open", "fd %d filename %s", "4s", 0},
    {"fs", "read", "count %zu fd %u", "l4", 1},
    {"task_state", "process_state", "pid %d parent_pid %d name %s tgid %d", "44s4", 0},
    {"vm_state", "vm_map", "pid %d", "4", 0},
    {"kernel", "wide", "rw(A,B) #1d%d sector %llu ip 0x%lX", "18l", 300},
};

struct sample {
    unsigned cycle;
    enum marker_id marker;
    int64_t values[5];
    const char *texts[3];
    unsigned cpu;
};

static const struct sample story[] = {
    {0, PROCESS, {10, 1, 10}, {"cat"}, 0}, {1, MAP, {10}, {0}, 0},
    {10, CALL_ENTRY, {0, 5}, {0}, 0},      {12, OPEN, {3}, {"/etc/motd"}, 0},
    {14, CALL_EXIT, {3}, {0}, 0},          {20, CALL_ENTRY, {0, 3}, {0}, 0},
    {22, READ, {100, 3}, {0}, 0},          {30, FAULT_ENTRY, {14}, {0}, 0},
    {35, WAKEUP, {20, 0}, {0}, 0},         {40, SCHEDULE, {10, 20, 2}, {0}, 0},
    {50, IRQ_ENTRY, {9, 0}, {0}, 0},       {52, WAKEUP, {10, 1}, {0}, 0},
    {54, IRQ_EXIT, {1}, {0}, 0},           {60, SCHEDULE, {0, 10, 0}, {0}, 1},
    {62, IRQ_ENTRY, {9, 1}, {0}, 1},       {65, IRQ_EXIT, {1}, {0}, 1},
    {70, FAULT_EXIT, {0}, {0}, 1},         {80, CALL_EXIT, {-14}, {0}, 1},
    {85, FORK, {10, 11, 11}, {0}, 1},      {90, WIDE, {-2, INT64_C(1) << 40, 7}, {0}, 1},
};

static unsigned long_size(struct lttng0_variant variant)
{
    return variant.is_64_bit ? 8 : 4;
}

static void align(struct bytes *out, struct lttng0_variant variant, size_t size)
{
    size = variant.minor == 3 && size > variant.alignment ? variant.alignment : size;
    while (variant.alignment && out->buffer.length % size) {
        bytes_put(out, 1, 0);
    }
}

static void put_event(struct bytes *out, struct lttng0_variant variant, unsigned id,
                      const char *layout, const struct sample *sample)
{
    char resolved[8] = {0};
    for (size_t i = 0; layout[i]; i++) {
        resolved[i] = (char)(layout[i] == 'l' ? '0' + (int)long_size(variant) : layout[i]);
    }
    const char *sizes = resolved;
    uint64_t cycle = FIRST_CYCLE + sample->cycle;
    align(out, variant, 4);
    bytes_put(out, 4, (uint64_t)(id > 28 ? 29 : id) << 27 | cycle % (1 << 27));
    if (id > 28) {
        bytes_put(out, 2, id);
        bytes_put(out, 2, 0);
        align(out, variant, 8);
        bytes_put(out, 8, cycle);
    }
    for (const char *size = "248"; *size; size++) {
        align(out, variant, strchr(sizes, *size) ? (size_t)(*size - '0') : 1);
    }
    const int64_t *value = sample->values;
    const char *const *text = sample->texts;
    for (; *sizes; sizes++) {
        if (*sizes == 's') {
            bytes_put_string(out, *text++);
        } else {
            align(out, variant, (size_t)(*sizes - '0'));
            bytes_put(out, (size_t)(*sizes - '0'), (uint64_t)*value++);
        }
    }
}

static void declare(struct bytes *out, struct lttng0_variant variant, const struct marker *marker)
{
    const struct sample declaration = {
        .values = {marker->id, 4, long_size(variant), long_size(variant), long_size(variant)},
        .texts = {marker->channel, marker->name, marker->format}};
    put_event(out, variant, 0, "ss21111", &declaration);
    bytes_put(out, 1, variant.alignment);
    put_event(out, variant, 1, "sss", &declaration);
}

static void put_metadata(struct bytes *out, struct lttng0_variant variant)
{
    for (const struct marker *marker = markers; marker < markers + MARKER_COUNT; marker++) {
        declare(out, variant, marker);
    }
    for (unsigned id = 0; id < variant.extra_markers; id++) {
        declare(out, variant,
                &(struct marker){"extra", formatted("m%u", id), variant.extra_format, "", id});
    }
}

static void write_channel(const char *folder, struct lttng0_variant variant, const char *channel,
                          unsigned cpu)
{
    struct bytes out = {.is_big_endian = variant.is_big_endian};
    bool is_lossy = variant.lossy_channel && strcmp(variant.lossy_channel, channel) == 0;
    const uint64_t header[][2] = {
        {8, FIRST_CYCLE},
        {8, FIRST_CYCLE + END},
        {4, 0x00D6B7ED},
        {1, 2},
        {1, variant.minor},
        {1, long_size(variant)},
        {1, variant.alignment},
        {8, 1262304000},
        {8, 5},
        {8, 1000000000},
        {4, 1},
        {4, 0},
        {4, 0},
        {4, is_lossy ? 7 : 0},
        {4, 0},
    };
    for (size_t i = 0; i < COUNT_OF(header); i++) {
        bytes_put(&out, header[i][0], header[i][1]);
    }
    if (strcmp(channel, "metadata") == 0) {
        put_metadata(&out, variant);
    }
    for (const struct sample *sample = story; sample < story + COUNT_OF(story); sample++) {
        const struct marker *marker = &markers[sample->marker];
        if (sample->cpu == cpu && strcmp(marker->channel, channel) == 0) {
            put_event(&out, variant, marker->id, marker->sizes, sample);
        }
    }
    for (unsigned i = 0; strcmp(channel, "extra") == 0 && i < variant.extra_events; i++) {
        put_event(&out, variant, variant.extra_markers - 1, "s",
                  &(struct sample){.texts = {variant.extra_text}});
    }
    size_t used = out.buffer.length;
    size_t size = variant.is_unpadded ? used : SUBBUFFER_BYTES;
    bool counts_unused = variant.minor == 3 || (variant.minor == 4 && variant.alignment);
    bytes_set(&out, 52, 4, counts_unused ? size - used : used);
    bytes_set(&out, 56, 4, size);
    bytes_pad_to(&out, size);
    write_test_file(formatted("%s/%s_%u", folder, channel, cpu), out.buffer.data, size);
    buffer_free(&out.buffer);
}

const char *lttng0_write(struct lttng0_variant variant)
{
    const char *folder = new_scratch_folder();
    const char *channels[] = {"metadata", "kernel", "fs", "task_state", "vm_state"};
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        write_channel(folder, variant, channels[i], 0);
    }
    write_channel(folder, variant, "kernel", 1);
    if (variant.extra_events > 0) {
        write_channel(folder, variant, "extra", 0);
    }
    return folder;
}
