#include "indexer/dialects/translator.h"

#include <fcntl.h>
#include <stdlib.h>

enum {
    CALL_ARGUMENTS = 6,
    MAX_REMEMBERED_NUMBERS = 4 * MAX_CALL_TYPES,
};

struct numbered_call {
    const struct call_type *type;
    const char *signature;
    bool is_named;
};

size_t json_integers(struct text json, int64_t *integers, size_t capacity)
{
    size_t count = 0;
    bool is_in_string = false;
    for (size_t at = 0; at < json.length && count < capacity; at++) {
        char character = json.data[at];
        if (is_in_string || character == '"') {
            is_in_string ^= character == '"';
            at += character == '\\';
        } else if (character >= '0' && character <= '9') {
            bool is_negative = at > 0 && json.data[at - 1] == '-';
            uint64_t magnitude = 0;
            for (; at < json.length && json.data[at] >= '0' && json.data[at] <= '9'; at++) {
                magnitude = magnitude * 10 + (uint64_t)(json.data[at] - '0');
            }
            integers[count++] = (int64_t)(is_negative ? -magnitude : magnitude);
        }
    }
    return count;
}

static const struct numbered_call *numbered_call(struct translator *translator, bool is_compat,
                                                 int64_t number)
{
    uint64_t key = (uint64_t)(uint32_t)number << 1 | is_compat;
    struct numbered_call *call = map_get(&translator->numbered_calls, key);
    if (!call) {
        if (translator->numbered_calls.count == MAX_REMEMBERED_NUMBERS) {
            map_free(&translator->numbered_calls, free);
        }
        char *name = call_name_of_number(translator->architecture, is_compat, number);
        call = xmalloc(sizeof *call);
        call->is_named = name != NULL;
        name = name ? name : xasprintf("syscall_%d", (int)number);
        call->type = machine_call_type(translator->machine, name, !call->is_named);
        call->signature = call_signature(name);
        map_put(&translator->numbered_calls, key, call);
        free(name);
    }
    return call;
}

static const struct call_type *named_call(struct translator *translator, struct binding *binding)
{
    if (!binding->call_type && binding->label) {
        char *name = call_name_of_internal(binding->label,
                                           binding->rule->is_compat ||
                                               architecture_is_32_bit(translator->architecture));
        binding->call_type = machine_call_type(translator->machine, name, false);
        free(name);
    }
    return binding->call_type;
}

static int64_t as_descriptor(int64_t value)
{
    return value == UNKNOWN || (int32_t)value < 0 ? UNKNOWN : (int32_t)value;
}

/* Some builds split clone's flags into its exit signal, the low byte, and the options above it. */
static int64_t options_in(struct text json)
{
    const char *options = memmem(json.data, json.length, "\"options\"", strlen("\"options\""));
    int64_t value = 0;
    if (!options ||
        !json_integers((struct text){options, json.length - (size_t)(options - json.data)}, &value,
                       1)) {
        return UNKNOWN;
    }
    return (int64_t)((uint64_t)value << 8);
}

static int64_t flags_of(const struct fields *fields)
{
    int32_t slot = fields->slots[ROLE_FLAGS];
    if (slot == NO_SLOT || fields->type->fields[slot].kind == FIELD_INTEGER) {
        return integer_of(fields, ROLE_FLAGS);
    }
    struct text flags = text_in(fields, ROLE_FLAGS);
    if (fields->type->fields[slot].kind == FIELD_JSON) {
        return options_in(flags);
    }
    /* Of openat's, which ftrace prints by name, only this one bears on the state. */
    return !text_starts_with(flags, "O_")   ? UNKNOWN
           : text_holds(flags, "O_CLOEXEC") ? O_CLOEXEC
                                            : 0;
}

/* The kernel puts a dot for each byte from 0x80 to 0x9f, which leaves others that are escaped. */
static bool has_broken_character(struct text path)
{
    for (size_t i = 0; i + 2 < path.length; i++) {
        if (path.data[i] == '\\' && path.data[i + 1] == 'x' && path.data[i + 2] >= '8') {
            return true;
        }
    }
    return false;
}

static struct text path_of(const struct binding *binding, const struct fields *fields)
{
    struct text path = path_in(fields, ROLE_PATH);
    bool is_whole = binding->has_kernels_path && path.data
                        ? !text_ends_with(path, "...") && !has_broken_character(path)
                        : !(binding->dialect->absent_details & DETAIL_PATHS);
    return is_whole ? path : (struct text){0};
}

static void take_positional(struct call_entry_action *entry, const char *signature,
                            struct text list)
{
    int64_t arguments[CALL_ARGUMENTS];
    size_t count = json_integers(list, arguments, strlen(signature));
    for (size_t i = 0; i < count; i++) {
        if (signature[i] == 'f') {
            entry->fd = as_descriptor(arguments[i]);
        } else if (signature[i] == 'g') {
            entry->flags = arguments[i];
        } else if (signature[i] == 'c') {
            entry->command = (int32_t)arguments[i];
        } else if (signature[i] == 'a') {
            entry->argument = arguments[i];
        }
    }
}

/* If so, the event is left with no action. */
static bool is_repeat(struct translator *translator, const struct binding *binding)
{
    translator->has_raw_calls |= !binding->label;
    if (binding->rule->repeats_raw_call && translator->has_raw_calls) {
        translator->action.kind = ACTION_NONE;
        return true;
    }
    return false;
}

void translate_call_entry(struct translator *translator, struct binding *binding,
                          const struct fields *fields, int64_t event_id)
{
    if (is_repeat(translator, binding)) {
        return;
    }
    struct call_entry_action *entry = &translator->action.call_entry;
    *entry = (struct call_entry_action){
        .type = named_call(translator, binding),
        .event_id = binding->is_kept ? event_id : UNKNOWN,
        .fd = as_descriptor(integer_of(fields, ROLE_FD)),
        .folder_fd = int_of(fields, ROLE_FOLDER_FD),
        .flags = flags_of(fields),
        .command = integer_of(fields, ROLE_COMMAND),
        .argument = integer_of(fields, ROLE_ARGUMENT),
        .path = path_of(binding, fields),
    };
    if (binding->maps_memory) {
        entry->memory = translate_memory_request(translator, fields);
    }
    if (!entry->type) {
        const struct numbered_call *call =
            numbered_call(translator, binding->rule->is_compat, int_of(fields, ROLE_NUMBER));
        translator->unnamed_calls += !call->is_named;
        entry->type = call->type;
        take_positional(entry, call->signature, text_in(fields, ROLE_LIST));
    }
}

void translate_call_exit(struct translator *translator, struct binding *binding,
                         const struct fields *fields)
{
    if (is_repeat(translator, binding)) {
        return;
    }
    struct call_exit_action *exit = &translator->action.call_exit;
    *exit = (struct call_exit_action){
        .type = named_call(translator, binding),
        .ret = integer_of(fields, ROLE_VALUE),
        .fds = {UNKNOWN, UNKNOWN},
    };
    /* The return from a signal handler has the number -1, which names no call. */
    int64_t number = int_of(fields, ROLE_NUMBER);
    if (number >= 0) {
        exit->type = numbered_call(translator, binding->rule->is_compat, number)->type;
    }
    if (fields->slots[ROLE_LIST] != NO_SLOT) {
        json_integers(text_in(fields, ROLE_LIST), exit->fds, COUNT_OF(exit->fds));
    }
    /* A 32-bit call's error can come without its sign. */
    if (binding->rule->is_compat && exit->ret > UINT32_MAX - MAX_ERROR && exit->ret <= UINT32_MAX) {
        exit->ret = (int32_t)exit->ret;
    }
}
