/* The arguments of the calls that map memory, all that LTTng's kernel side has of code. */
#include "indexer/dialects/translator.h"

#include <sys/mman.h>

enum {
    /* The unit of mmap2's offset, and the least that a length is rounded up to. */
    PAGE_BYTES = 4096,
};

static const struct roles in_bytes = {{
    [ROLE_BYTES] = "len",
    [ROLE_STATE] = "prot",
    [ROLE_TYPE] = "?flags",
    [ROLE_VALUE] = "offset|off",
}};

static const struct roles in_pages = {{
    [ROLE_BYTES] = "len",
    [ROLE_STATE] = "prot",
    [ROLE_TYPE] = "?flags",
    [ROLE_SECTOR] = "pgoff",
}};

static const struct roles range = {{[ROLE_ADDRESS] = "addr", [ROLE_BYTES] = "len|old_len"}};

static bool has_user_addresses(const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->types.count; i++) {
        const struct binding *binding = catalog->types.items[i]->binding;
        if (binding->dialect->is_user_space || binding->context_slots[ROLE_STACK] != NO_SLOT) {
            return true;
        }
    }
    return false;
}

static const struct roles *roles_of_call(const char *call)
{
    static const struct {
        const char *call;
        const struct roles *roles;
    } calls[] = {
        {"mmap", &in_bytes}, {"mmap2", &in_pages}, {"mmap_pgoff", &in_pages},
        {"munmap", &range},  {"mremap", &range},
    };
    for (size_t i = 0; call && i < COUNT_OF(calls); i++) {
        if (strcmp(calls[i].call, call) == 0) {
            return calls[i].roles;
        }
    }
    return NULL;
}

void bind_mapping_calls(const struct catalog *catalog)
{
    size_t count = has_user_addresses(catalog) ? catalog->types.count : 0;
    for (size_t i = 0; i < count; i++) {
        const struct event_type *type = catalog->types.items[i];
        struct binding *binding = type->binding;
        const struct roles *roles =
            binding->kind == ACTION_CALL_ENTRY && binding->dialect == &lttng_dialect
                ? roles_of_call(binding->label)
                : NULL;
        binding->maps_memory = roles && bind_roles(type, roles, false, binding->slots);
    }
}

const struct memory_request *translate_memory_request(struct translator *translator,
                                                      const struct fields *fields)
{
    uint64_t bytes = (uint64_t)integer_of(fields, ROLE_BYTES);
    int64_t protection = integer_of(fields, ROLE_STATE);
    int64_t flags = integer_of(fields, ROLE_TYPE);
    int64_t pages = integer_of(fields, ROLE_SECTOR);
    translator->memory_request = (struct memory_request){
        .freed_start = integer_of(fields, ROLE_ADDRESS),
        .bytes = (int64_t)((bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES),
        .offset = pages == UNKNOWN ? integer_of(fields, ROLE_VALUE)
                                   : (int64_t)(uint32_t)pages * PAGE_BYTES,
        .is_file_code = (protection & PROT_EXEC) && !(flags & MAP_ANONYMOUS),
    };
    return &translator->memory_request;
}
