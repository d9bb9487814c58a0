#include "indexer/readers/ltt/records.h"

#include "indexer/readers/values.h"

enum {
    MAX_PARTS = 5,
    RECORD_TRAP_ENTRY = 3,
    FILE_SYSTEM_EXEC = 3,
    FILE_SYSTEM_OPEN = 4,
    MAX_VARIABLE_BYTES = 8192,
    CONVERTED_HEARTBEAT_BYTES = 16,
};

/* The sizes of a payload's fixed parts. One of more than 8 bytes is text. */
struct shape {
    bool has_kind; /* a byte before the parts */
    uint16_t sizes[MAX_PARTS];
};

static const struct shape shapes[RECORD_IDS] = {
    [1] = {false, {1, 4}},
    [3] = {false, {2, 4}},
    [5] = {false, {1, 1}},
    [7] = {false, {4, 4, 4}},
    [9] = {true, {4}},
    [10] = {true, {4, 4}},
    [11] = {true, {4, 4, 4}},
    [12] = {true, {1, 4, 4}},
    [13] = {true, {4}},
    [14] = {true, {4, 4}},
    [15] = {true, {4, 4}},
    [16] = {true, {4}},
    [19] = {false, {4, 20, 100, 4, 256}},
    [20] = {false, {4, 4, 4}},
    [21] = {false, {8}},
};

/*
 * Each id's rows end with that of kind 0, which also stands for kinds that are not known. A part
 * with no name is left out, and one whose name begins with '-' is signed.
 */
static const struct meaning {
    uint8_t id, kind;
    const char *name;
    const char *parts[MAX_PARTS];
    const char *tail; /* the name of the variable data */
} meanings[] = {
    {1, 0, "syscall_entry", .parts = {"syscall_id", "address"}},
    {2, 0, .name = "syscall_exit"},
    {3, 0, "trap_entry", .parts = {"trap_id", "address"}},
    {4, 0, .name = "trap_exit"},
    {5, 0, "irq_entry", .parts = {"irq_id", "kernel_mode"}},
    {6, 0, .name = "irq_exit"},
    {7, 0, "sched_change", .parts = {"prev_pid", "next_pid", "prev_state"}},
    {8, 0, .name = "kernel_timer"},
    {9, 1, "bottom_half", .parts = {"number"}},
    {9, 2, "softirq", .parts = {"softirq_id"}},
    {9, 3, "tasklet", .parts = {"function"}},
    {9, 4, "tasklet_high", .parts = {"function"}},
    {9, 0, "softirq", .parts = {"a"}},
    {10, 1, "process_kthread", .parts = {"-pid", "function"}},
    {10, 2, "process_fork", .parts = {"-child_pid"}},
    {10, 3, .name = "process_exit"},
    {10, 4, "process_wait", .parts = {"-pid"}},
    {10, 5, "process_signal", .parts = {"signal", "-pid"}},
    {10, 6, "process_wakeup", .parts = {"-pid", "state"}},
    {10, 7, "process_release", .parts = {"-pid"}},
    {10, 0, "process", .parts = {"a", "b"}},
    {11, 1, .name = "fs_buffer_wait_start"},
    {11, 2, .name = "fs_buffer_wait_end"},
    {11, 3, "fs_exec", .tail = "filename"},
    {11, 4, "fs_open", {"-fd"}, "filename"},
    {11, 5, "fs_close", .parts = {"-fd"}},
    {11, 6, "fs_read", .parts = {"-fd", "count"}},
    {11, 7, "fs_write", .parts = {"-fd", "count"}},
    {11, 8, "fs_seek", .parts = {"-fd", "-offset"}},
    {11, 9, "fs_ioctl", .parts = {"-fd", "command"}},
    {11, 10, "fs_select", .parts = {"-fd", "timeout"}},
    {11, 11, "fs_poll", .parts = {"-fd"}},
    {11, 0, "fs", .parts = {"a", "b"}},
    {12, 1, .name = "timer_expired"},
    {12, 2, "timer_setitimer", .parts = {"which", "interval", "value"}},
    {12, 3, "timer_set_timeout", .parts = {"s", "a", "b"}},
    {12, 0, "timer", .parts = {"s", "a", "b"}},
    {13, 1, "memory_page_alloc", .parts = {"order"}},
    {13, 2, "memory_page_free", .parts = {"order"}},
    {13, 3, "memory_swap_in", .parts = {"address"}},
    {13, 4, "memory_swap_out", .parts = {"page"}},
    {13, 5, .name = "memory_page_wait_start"},
    {13, 6, .name = "memory_page_wait_end"},
    {13, 0, "memory", .parts = {"a"}},
    {14, 1, "socket_call", .parts = {"call", "argument"}},
    {14, 2, "socket_create", .parts = {"-fd", "type"}},
    {14, 3, "socket_send", .parts = {"type", "size"}},
    {14, 4, "socket_receive", .parts = {"type", "size"}},
    {14, 0, "socket", .parts = {"a", "b"}},
    {15, 1, "ipc_call", .parts = {"a", "b"}},
    {15, 2, "ipc_msg_create", .parts = {"-result", "flags"}},
    {15, 3, "ipc_sem_create", .parts = {"-result", "flags"}},
    {15, 4, "ipc_shm_create", .parts = {"-result", "flags"}},
    {15, 0, "ipc", .parts = {"a", "b"}},
    {16, 1, "network_packet_in", .parts = {"protocol"}},
    {16, 2, "network_packet_out", .parts = {"protocol"}},
    {16, 0, "network", .parts = {"a"}},
    {19, 0, "custom_declaration", .parts = {"id", "name", "description", "format_kind", "format"}},
    {20, 0, "custom", {"id"}, "data"},
    {21, 0, "mask_change", .parts = {"mask"}},
    {22, 0, .name = "heartbeat"},
};

static size_t part_size(const struct record_layout *layout, unsigned id, size_t part)
{
    if (id == RECORD_TRAP_ENTRY && part == 0 && layout->has_wide_traps) {
        return 8;
    }
    /* The converter dropped the kernel's pointer to the name. */
    return id == RECORD_FILE_SYSTEM && part == 2 && layout->is_converted ? 0
                                                                         : shapes[id].sizes[part];
}

static size_t fixed_size(const struct record_layout *layout, unsigned id)
{
    if (id == RECORD_HEARTBEAT && layout->is_converted) {
        return CONVERTED_HEARTBEAT_BYTES;
    }
    size_t size = shapes[id].has_kind;
    for (size_t part = 0; part < MAX_PARTS; part++) {
        size += part_size(layout, id, part);
    }
    return size;
}

static uint64_t variable_size(const struct record_layout *layout, const struct payload *payload,
                              size_t fixed)
{
    const uint8_t *bytes = payload->bytes;
    if (payload->id == RECORD_CUSTOM) {
        return load_integer(bytes + 4, 4, layout->is_big_endian);
    }
    if (payload->id != RECORD_FILE_SYSTEM) {
        return 0;
    }
    if (layout->is_converted) {
        return strnlen((const char *)bytes + fixed, payload->length - fixed) + 1;
    }
    bool has_name = bytes[0] == FILE_SYSTEM_EXEC || bytes[0] == FILE_SYSTEM_OPEN;
    return has_name ? load_integer(bytes + 5, 4, layout->is_big_endian) + 1 : 0;
}

const char *payload_measure(const struct record_layout *layout, struct payload *payload)
{
    unsigned id = payload->id;
    if (id >= RECORD_IDS || id == RECORD_TRACE_START || id == RECORD_BUFFER_START) {
        return "a record has an id that does not belong here";
    }
    if (!(layout->details >> id & 1)) {
        payload->length = 0;
        return NULL;
    }
    size_t fixed = fixed_size(layout, id);
    uint64_t variable = fixed <= payload->length ? variable_size(layout, payload, fixed) : 0;
    if (variable > MAX_VARIABLE_BYTES) {
        return "a record's data is over the limit of 8 KiB";
    }
    if (fixed + variable > payload->length) {
        return "a record is cut short";
    }
    payload->length = fixed + (size_t)variable;
    return NULL;
}

static const struct meaning *meaning_of(unsigned id, unsigned kind)
{
    const struct meaning *meaning = meanings;
    while (meaning->id != id || (meaning->kind != kind && meaning->kind != 0)) {
        meaning++;
    }
    return meaning;
}

static bool shows_kind(const struct meaning *meaning)
{
    return shapes[meaning->id].has_kind && meaning->kind == 0;
}

static const struct event_type *add_type(struct record_types *types, const struct meaning *meaning,
                                         bool has_payload)
{
    struct field fields[MAX_PARTS + 2];
    size_t count = 0;
    if (shows_kind(meaning)) {
        fields[count++] = (struct field){"kind", FIELD_INTEGER, false, 8};
    }
    for (size_t i = 0; i < MAX_PARTS && meaning->parts[i]; i++) {
        const char *name = meaning->parts[i] + (meaning->parts[i][0] == '-');
        unsigned size = shapes[meaning->id].sizes[i];
        fields[count++] = size > 8
                              ? (struct field){name, FIELD_TEXT, false, 0}
                              : (struct field){name, FIELD_INTEGER, false, (uint8_t)(size * 8)};
    }
    if (meaning->tail) {
        fields[count++] = (struct field){meaning->tail, FIELD_TEXT, false, 0};
    }
    return catalog_add_type(types->catalog, types->producer, meaning->name, fields,
                            has_payload ? count : 0);
}

static void add_hex(struct event_batch *batch, const uint8_t *bytes, size_t length)
{
    size_t offset = batch->text.length;
    for (size_t i = 0; i < length; i++) {
        buffer_printf(&batch->text, "%02x", bytes[i]);
    }
    *ARRAY_ADD(batch->values) = text_since(&batch->text, offset);
}

static void add_values(const struct record_layout *layout, const struct payload *payload,
                       const struct meaning *meaning, struct event_batch *batch)
{
    if (shows_kind(meaning)) {
        ARRAY_ADD(batch->values)->integer = payload->bytes[0];
    }
    const uint8_t *at = payload->bytes + shapes[payload->id].has_kind;
    for (size_t i = 0; i < MAX_PARTS && meaning->parts[i]; i++) {
        size_t size = part_size(layout, payload->id, i);
        if (size > 8) {
            walk_add_text(batch, at, size);
        } else {
            uint64_t value = load_integer(at, size, layout->is_big_endian);
            ARRAY_ADD(batch->values)->integer =
                meaning->parts[i][0] == '-' ? with_sign(value, size) : (int64_t)value;
        }
        at += size;
    }
    size_t fixed = fixed_size(layout, payload->id);
    if (payload->id == RECORD_CUSTOM) {
        add_hex(batch, payload->bytes + fixed, payload->length - fixed);
    } else if (meaning->tail) {
        walk_add_text(batch, payload->bytes + fixed, payload->length - fixed);
    }
}

void payload_give(const struct record_layout *layout, const struct payload *payload,
                  struct record_types *types, struct walk *walk, int32_t cpu,
                  struct event_batch *batch)
{
    bool has_payload = payload->length > 0;
    unsigned kind = has_payload && shapes[payload->id].has_kind ? payload->bytes[0] : 0;
    const struct meaning *meaning = meaning_of(payload->id, kind);
    uint64_t key = (uint64_t)(meaning - meanings) << 1 | has_payload;
    const struct event_type *type = map_get(&types->by_key, key);
    if (!type) {
        type = add_type(types, meaning, has_payload);
        map_put(&types->by_key, key, (void *)type);
    }
    walk_add_event(walk, batch, type, cpu);
    if (has_payload) {
        add_values(layout, payload, meaning, batch);
    }
}
