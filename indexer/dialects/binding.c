#include "indexer/dialects/binding.h"

#include <stdlib.h>

#include "indexer/dialects/dialect.h"

enum field_kind role_kind(enum role role)
{
    switch (role) {
    case ROLE_NAME:
    case ROLE_OTHER_NAME:
    case ROLE_LETTERS:
    case ROLE_PATH:
    case ROLE_NAMED_STACK:
        return FIELD_TEXT;
    case ROLE_LIST:
    case ROLE_STACK:
    case ROLE_KERNEL_STACK:
        return FIELD_JSON;
    default:
        return FIELD_INTEGER;
    }
}

static bool suits_role(enum role role, enum field_kind kind)
{
    return kind == role_kind(role) ||
           (role == ROLE_FLAGS && (kind == FIELD_JSON || kind == FIELD_TEXT));
}

static int32_t find_field(const struct event_type *type, enum role role, const char *names,
                          bool among_contexts)
{
    for (const char *name = names; *name;) {
        bool is_context = among_contexts || *name == '@';
        name += *name == '@';
        size_t length = strcspn(name, "|");
        for (uint32_t i = 0; i < type->field_count; i++) {
            const struct field *field = &type->fields[i];
            if (field->is_context == is_context && strncmp(field->name, name, length) == 0 &&
                field->name[length] == '\0' && suits_role(role, field->kind)) {
                return (int32_t)i;
            }
        }
        name += length + (name[length] == '|');
    }
    return NO_SLOT;
}

bool bind_roles(const struct event_type *type, const struct roles *roles, bool among_contexts,
                int32_t slots[ROLE_COUNT])
{
    for (enum role role = 0; roles && role < ROLE_COUNT; role++) {
        const char *names = roles->fields[role];
        if (names) {
            bool is_optional = names[0] == '?';
            slots[role] = find_field(type, role, names + is_optional, among_contexts);
            if (slots[role] == NO_SLOT && !is_optional) {
                return false;
            }
        }
    }
    return true;
}

static void clear_slots(int32_t slots[ROLE_COUNT])
{
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        slots[role] = NO_SLOT;
    }
}

/* `*starred` is set to what the pattern's '*' matches, if it has one. */
static bool matches(const char *pattern, const char *name, struct text *starred)
{
    const char *star = strchr(pattern, '*');
    if (!star) {
        return strcmp(pattern, name) == 0;
    }
    size_t before = (size_t)(star - pattern);
    size_t after = strlen(star + 1);
    size_t length = strlen(name);
    if (length <= before + after || strncmp(name, pattern, before) != 0 ||
        strcmp(name + length - after, star + 1) != 0) {
        return false;
    }
    *starred = (struct text){name + before, length - before - after};
    return true;
}

static void bind_rule(struct binding *binding, const struct event_type *type,
                      const struct rule *rule)
{
    const char *colon = binding->dialect->has_system_prefix ? strchr(type->name, ':') : NULL;
    const char *name = colon ? colon + 1 : type->name;
    for (; rule && rule->pattern && !binding->rule; rule++) {
        struct text label = text_of(rule->label);
        if (!matches(rule->pattern, name, &label)) {
            continue;
        }
        clear_slots(binding->slots);
        if (bind_roles(type, rule->roles, false, binding->slots)) {
            binding->rule = rule;
            binding->kind = rule->kind;
            binding->label = label.data ? xstrndup(label.data, label.length) : NULL;
        }
    }
}

static void bind_contexts(struct binding *binding, const struct event_type *type)
{
    int32_t in_payload[ROLE_COUNT];
    clear_slots(in_payload);
    clear_slots(binding->context_slots);
    /* Even with no ids, such an event is not simply that of its CPU's thread. */
    binding->has_context = binding->dialect->is_user_space;
    bind_roles(type, binding->dialect->contexts, true, binding->context_slots);
    bind_roles(type, binding->dialect->payload_contexts, false, in_payload);
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        if (binding->context_slots[role] == NO_SLOT) {
            binding->context_slots[role] = in_payload[role];
        }
        binding->has_context |= binding->context_slots[role] != NO_SLOT;
    }
}

const struct dialect *dialect_of(const struct producer *producer)
{
    static const struct dialect *const dialects[] = {
        &lttng_ust_dialect,   &ftrace_dialect, &perf_dialect,     &lttng0_dialect,
        &lttng0_side_dialect, &ltt_dialect,    &perfetto_dialect, &gprofng_dialect,
    };
    for (size_t i = 0; producer && i < COUNT_OF(dialects); i++) {
        if (strcmp(producer->tracer, dialects[i]->tracer) == 0) {
            return dialects[i];
        }
    }
    return &lttng_dialect;
}

bool dialect_is_kernel(const struct producer *producer)
{
    return !dialect_of(producer)->is_user_space;
}

bool dialect_bind(struct event_type *type, bool is_kept)
{
    struct binding *binding = xcalloc(1, sizeof *binding);
    type->binding = binding;
    binding->is_kept = is_kept;
    binding->dialect = dialect_of(type->producer);
    bind_rule(binding, type, binding->dialect->rules);
    bind_rule(binding, type, binding->dialect->more_rules);
    if (binding->kind == ACTION_CALL_ENTRY && binding->label) {
        bind_call_exceptions(type, binding->label, binding->slots);
        int32_t path = binding->slots[ROLE_PATH];
        binding->has_kernels_path = path != NO_SLOT && starts_with(type->fields[path].name, "__");
    }
    bind_contexts(binding, type);
    binding->has_stack = binding->context_slots[ROLE_STACK] != NO_SLOT ||
                         binding->context_slots[ROLE_KERNEL_STACK] != NO_SLOT ||
                         binding->context_slots[ROLE_NAMED_STACK] != NO_SLOT ||
                         (binding->context_slots[ROLE_CALLER] != NO_SLOT &&
                          (binding->kind == ACTION_HEAP || binding->kind == ACTION_LOCK_REQUEST ||
                           binding->kind == ACTION_LOCK_GRANT));
    type->cpu_value = (uint32_t)(binding->context_slots[ROLE_CPU] + 1);
    return is_kept || binding->has_context || binding->kind != ACTION_NONE;
}

void dialect_unbind(struct event_type *type)
{
    struct binding *binding = type->binding;
    if (binding) {
        free(binding->label);
        free(binding);
    }
    type->binding = NULL;
}

enum action_kind dialect_action_kind(const struct event_type *type)
{
    return ((const struct binding *)type->binding)->kind;
}

static int64_t tid_in(const struct event_type *type, const union value *values, enum role role)
{
    int32_t slot = ((const struct binding *)type->binding)->slots[role];
    return slot == NO_SLOT ? UNKNOWN : (int32_t)values[slot].integer;
}

int64_t dialect_outgoing_tid(const struct event_type *type, const union value *values)
{
    return tid_in(type, values, ROLE_OTHER_TID);
}

int64_t dialect_incoming_tid(const struct event_type *type, const union value *values)
{
    return tid_in(type, values, ROLE_TID);
}
