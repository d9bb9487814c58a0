#include "indexer/state/program/frames.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "indexer/state/program/frame_index.h"

enum {
    MAX_REMEMBERED_BYTES = 48 * 1024 * 1024,
    BYTES_PER_ENTRY = 64,
    MAX_WARNINGS = 5,
    HEX_BYTES = sizeof "0x" + 2 * sizeof(uint64_t),
};

/* What a row of frames is made from. */
struct frame_facts {
    struct code_place place;
    struct text object;
    int64_t address;
    bool is_kernel;
};

static struct frame_index *index_of(struct machine *machine)
{
    if (!machine->frames) {
        machine->frames = xcalloc(1, sizeof *machine->frames);
    }
    return machine->frames;
}

static void forget(struct frame_index *index)
{
    for (size_t i = 0; i < index->all_binaries.count; i++) {
        map_free(&index->all_binaries.items[i]->frames, free);
        map_free(&index->all_binaries.items[i]->call_sites, free);
    }
    map_free(&index->kernel.frames, free);
    text_map_free(&index->named, free);
    map_free(&index->stacks, free);
    index->remembered_bytes = 0;
}

/* Memory for one more entry, of a map that may have been emptied to make room. */
static void *remember(struct frame_index *index, const void *entry, size_t size, size_t key_bytes)
{
    if (index->remembered_bytes > MAX_REMEMBERED_BYTES) {
        forget(index);
    }
    index->remembered_bytes += BYTES_PER_ENTRY + key_bytes;
    return memcpy(xmalloc(size), entry, size);
}

/* Keys are saved, so they are the same on every machine. */
static void append_number(struct buffer *key, uint64_t number)
{
    uint64_t little_endian = htole64(number);
    buffer_append(key, &little_endian, sizeof little_endian);
}

static struct text key_of(struct frame_index *index, const struct text *parts, size_t count,
                          int64_t number)
{
    index->key.length = 0;
    append_number(&index->key, (uint64_t)number);
    for (size_t i = 0; i < count; i++) {
        append_number(&index->key, parts[i].length);
        if (parts[i].length > 0) {
            buffer_append(&index->key, parts[i].data, parts[i].length);
        }
    }
    return (struct text){index->key.data, index->key.length};
}

static struct text copy_of(struct text text)
{
    if (text.length == 0) {
        return (struct text){0};
    }
    return (struct text){memcpy(xcalloc(text.length + 1, 1), text.data, text.length), text.length};
}

struct binary *binary_of(struct machine *machine, const struct binary_identity *identity,
                         enum origin origin)
{
    struct frame_index *index = index_of(machine);
    const struct text parts[] = {identity->path, identity->build_id, identity->copy,
                                 identity->function};
    struct text key = key_of(index, parts, COUNT_OF(parts), origin);
    struct binary *binary = text_map_get(&index->binaries, key);
    if (!binary) {
        binary = xcalloc(1, sizeof *binary);
        binary->identity = (struct binary_identity){copy_of(parts[0]), copy_of(parts[1]),
                                                    copy_of(parts[2]), copy_of(parts[3])};
        binary->origin = origin;
        text_map_put(&index->binaries, key, binary);
        *ARRAY_ADD(index->all_binaries) = binary;
    }
    return binary;
}

static struct text name_of(struct frame_index *index, const struct frame_facts *facts,
                           const char *hex)
{
    if (facts->place.function.data) {
        return facts->place.function;
    }
    if (!is_known(facts->address)) {
        return text_of("[unknown]");
    }
    index->name.length = 0;
    if (facts->object.length > 0) {
        const char *slash = memrchr(facts->object.data, '/', facts->object.length);
        const char *base = slash ? slash + 1 : facts->object.data;
        buffer_append(&index->name, base,
                      facts->object.length - (size_t)(base - facts->object.data));
        buffer_append_string(&index->name, "+");
    }
    buffer_append_string(&index->name, hex);
    return (struct text){index->name.data, index->name.length};
}

static void write_frame(struct machine *machine, uint32_t id, const struct frame_facts *facts)
{
    char hex[HEX_BYTES];
    snprintf(hex, sizeof hex, "0x%" PRIx64, (uint64_t)facts->address);
    struct row_batch *rows = machine->rows;
    const struct code_place *place = &facts->place;
    ADD_ROW(rows, TABLE_FRAMES, frame_row) = (struct frame_row){
        .id = id,
        .name = row_text(rows, name_of(machine->frames, facts, hex)),
        .has_symbol = place->function.data != NULL,
        .object = row_text(rows, facts->object),
        .address = row_string(rows, is_known(facts->address) ? hex : NULL),
        .file = row_text(rows, place->file),
        .line = place->line > 0 ? place->line : UNKNOWN,
        .is_entry = place->line > 0 ? place->into_function == 0 : UNKNOWN,
        .is_kernel = facts->is_kernel,
    };
}

static void report_problem(struct machine *machine, struct binary *binary, struct text problem)
{
    if (!problem.data || binary->was_reported) {
        return;
    }
    binary->was_reported = true;
    machine_note_fault(machine, UNKNOWN,
                       &(struct data_issue){"missing_symbols", NO_CPU, 0, UNKNOWN, problem});
    if (++machine->frames->warnings <= MAX_WARNINGS + 1) {
        char *message = machine->frames->warnings <= MAX_WARNINGS
                            ? xstrndup(problem.data, problem.length)
                            : xstrdup("more binaries give no names: see data_issues");
        machine_warn(machine, message);
        free(message);
    }
}

static struct frame write_in_binary(struct machine *machine, uint32_t id, struct binary *binary,
                                    uint64_t position)
{
    struct frame_index *index = machine->frames;
    struct symbols *symbols = machine->options.symbols;
    struct frame_facts facts = {.address = (int64_t)position,
                                .is_kernel = binary == &index->kernel};
    char *module = NULL;
    if (facts.is_kernel) {
        facts.place = symbols_find_in_kernel(symbols, position);
        struct text name = facts.place.module.data ? facts.place.module : text_of("kernel");
        module = xasprintf("[%.*s]", (int)name.length, name.data);
        facts.object = text_of(module);
    } else if (binary->identity.function.data) {
        facts.place =
            (struct code_place){.function = binary->identity.function, .into_function = position};
        facts.object = binary->identity.path;
    } else {
        facts.place = symbols_find(symbols, &binary->identity, binary->origin, position);
        facts.object = binary->identity.path;
    }
    write_frame(machine, id, &facts);
    report_problem(machine, binary, facts.place.problem);
    free(module);

    struct frame frame = {id,
                          facts.place.function.data ? (int64_t)facts.place.into_function : UNKNOWN};
    if (!map_get(&binary->frames, position)) {
        struct frame *kept = remember(index, &frame, sizeof frame, 0);
        map_put(&binary->frames, position, kept);
    }
    return frame;
}

struct frame frame_in_binary(struct machine *machine, struct binary *binary, uint64_t position)
{
    const struct frame *known = map_get(&binary->frames, position);
    return known ? *known : write_in_binary(machine, frame_reserve(machine), binary, position);
}

int64_t bytes_into_function(struct machine *machine, struct binary *binary, uint64_t position)
{
    const int64_t *known = map_get(&binary->call_sites, position);
    if (known) {
        return *known;
    }
    struct code_place place =
        symbols_find(machine->options.symbols, &binary->identity, binary->origin, position);
    report_problem(machine, binary, place.problem);
    int64_t bytes = place.function.data ? (int64_t)place.into_function : UNKNOWN;
    int64_t *kept = remember(machine->frames, &bytes, sizeof bytes, 0);
    map_put(&binary->call_sites, position, kept);
    return bytes;
}

uint32_t frame_in_kernel(struct machine *machine, uint64_t address)
{
    return frame_in_binary(machine, &index_of(machine)->kernel, address).id;
}

static uint32_t frame_of_facts(struct machine *machine, const struct frame_facts *facts)
{
    struct frame_index *index = index_of(machine);
    const struct text parts[] = {facts->place.function, facts->object};
    struct text key = key_of(index, parts, COUNT_OF(parts), facts->address);
    const uint32_t *known = text_map_get(&index->named, key);
    if (known) {
        return *known;
    }
    uint32_t id = frame_reserve(machine);
    uint32_t *kept = remember(index, &id, sizeof id, key.length + BYTES_PER_ENTRY);
    text_map_put(&index->named, key, kept);
    write_frame(machine, id, facts);
    return id;
}

uint32_t frame_of_name(struct machine *machine, struct text name)
{
    return frame_of_facts(machine, &(struct frame_facts){{.function = name}, .address = UNKNOWN});
}

uint32_t frame_of_named_entry(struct machine *machine, const struct stack_entry *entry)
{
    return frame_of_facts(machine, &(struct frame_facts){{.function = entry->function},
                                                         entry->object,
                                                         (int64_t)entry->address,
                                                         entry->is_kernel});
}

uint32_t frame_of_bare_address(struct machine *machine, uint64_t address)
{
    return frame_of_facts(machine, &(struct frame_facts){.address = (int64_t)address});
}

uint32_t frame_reserve(struct machine *machine)
{
    return ++index_of(machine)->last_frame_id;
}

void frame_settle_in_binary(struct machine *machine, uint32_t id, struct binary *binary,
                            uint64_t position)
{
    write_in_binary(machine, id, binary, position);
}

void frame_settle_unnamed(struct machine *machine, uint32_t id, uint64_t address)
{
    write_frame(machine, id, &(struct frame_facts){.address = (int64_t)address});
}

struct stack stack_push(struct machine *machine, struct stack callers, uint32_t frame_id)
{
    struct frame_index *index = index_of(machine);
    uint64_t key = (uint64_t)callers.id << 32 | frame_id;
    const uint32_t *known = map_get(&index->stacks, key);
    if (known) {
        return (struct stack){*known, callers.frames + 1};
    }
    uint32_t id = ++index->last_stack_id;
    uint32_t *kept = remember(index, &id, sizeof id, 0);
    map_put(&index->stacks, key, kept);
    ADD_ROW(machine->rows, TABLE_STACKS, stack_row) =
        (struct stack_row){id, id_or_unknown(callers.id), frame_id, callers.frames};
    return (struct stack){id, callers.frames + 1};
}

struct stack stack_of_unknown_callers(struct machine *machine)
{
    return stack_push(machine, (struct stack){0},
                      frame_of_facts(machine, &(struct frame_facts){.address = UNKNOWN}));
}

void frames_free(struct machine *machine)
{
    struct frame_index *index = machine->frames;
    if (!index) {
        return;
    }
    forget(index);
    for (size_t i = 0; i < index->all_binaries.count; i++) {
        struct binary *binary = index->all_binaries.items[i];
        free((char *)binary->identity.path.data);
        free((char *)binary->identity.build_id.data);
        free((char *)binary->identity.copy.data);
        free((char *)binary->identity.function.data);
        free(binary);
    }
    text_map_free(&index->binaries, NULL);
    free(index->all_binaries.items);
    buffer_free(&index->key);
    buffer_free(&index->name);
    free(index);
    machine->frames = NULL;
}
