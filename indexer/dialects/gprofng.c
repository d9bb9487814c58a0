/* The events that the reader of gprofng experiments makes of their records. */
#include "indexer/dialects/binding.h"

static const struct roles contexts = {{
    [ROLE_TID] = "?tid",
    [ROLE_PID] = "?pid",
    [ROLE_CPU] = "?cpu_id",
    [ROLE_STACK] = "?stack",
}};

/* Which of the parent's threads forked is not recorded, so its first stands for it. */
static const struct roles birth = {{
    [ROLE_TID] = "child_pid",
    [ROLE_PID] = "child_pid",
    [ROLE_OTHER_TID] = "parent_pid",
    [ROLE_OTHER_PID] = "parent_pid",
}};

static const struct roles segment = {{
    [ROLE_ADDRESS] = "address",
    [ROLE_BYTES] = "size",
    [ROLE_VALUE] = "offset",
    [ROLE_PATH] = "path",
    [ROLE_OTHER_NAME] = "copy",
}};

static const struct roles function = {{
    [ROLE_ADDRESS] = "address",
    [ROLE_BYTES] = "size",
    [ROLE_PATH] = "object",
    [ROLE_NAME] = "function",
}};

static const struct roles block = {{
    [ROLE_ADDRESS] = "address",
    [ROLE_BYTES] = "size",
    [ROLE_OTHER_ADDRESS] = "?old_address",
}};

static const struct roles address = {{[ROLE_ADDRESS] = "address"}};
static const struct roles note = {{[ROLE_NAME] = "text", [ROLE_VALUE] = "?duration"}};

/* The collector lists a library once dlopen has returned, by when its code may have run. */
static void mark_dumped(struct action *action)
{
    action->map.source = MAP_DUMPED;
}

static void mark_as_time(struct action *action)
{
    action->sample.is_time = true;
}

static void mark_whole_process(struct action *action)
{
    action->task.ends_process = true;
}

static void mark_without_errno(struct action *action)
{
    action->call_exit.lacks_errno = true;
}

/* Some collectors leave the old address out. A block at the new one was resized in place. */
static void find_resized(struct action *action)
{
    if (!action->heap.freed_address) {
        action->heap.freed_address = action->heap.address;
        action->heap.frees_only_own = true;
    }
}

static const struct rule rules[] = {
    {"gprofng:fork", ACTION_FORK, .roles = &birth},
    {"gprofng:start", ACTION_EXEC, .roles = ROLES([ROLE_PATH] = "exe")},
    {"gprofng:exit", ACTION_EXIT, .amend = mark_whole_process},
    {"gprofng:resume", .kind = ACTION_RESUME},
    {"gprofng:note", ACTION_NOTE, .roles = &note},
    {"gprofng:label", ACTION_NOTE, .roles = &note},

    {"gprofng:map", ACTION_MAP, &segment, .amend = mark_dumped},
    {"gprofng:map_function", ACTION_MAP, &function, .amend = mark_dumped},
    {"gprofng:unmap", ACTION_UNMAP, .roles = &address},

    {"gprofng:malloc", ACTION_HEAP, &block, .starts_in_wrapper = true},
    {"gprofng:realloc", ACTION_HEAP, &block, .starts_in_wrapper = true, .amend = find_resized},
    {"gprofng:free", ACTION_HEAP, .roles = ROLES([ROLE_OTHER_ADDRESS] = "address")},

    {"gprofng:lock_request", ACTION_LOCK_REQUEST, .roles = &address},
    {"gprofng:lock_grant", ACTION_LOCK_GRANT, .roles = &address},

    {"gprofng:io_return", ACTION_CALL_EXIT, &named_call_exit, .amend = mark_without_errno},
    {"gprofng:io_other", ACTION_CALL_ENTRY, &named_call_entry, .label = "other_io"},
    {"gprofng:io_*", ACTION_CALL_ENTRY, .roles = &named_call_entry},

    {"cpu-clock", ACTION_SAMPLE, ROLES([ROLE_VALUE] = "period"), .amend = mark_as_time},
    {"*", ACTION_SAMPLE, .roles = ROLES([ROLE_VALUE] = "count")},
    {"*", ACTION_SAMPLE, .roles = ROLES([ROLE_STATE] = "invalid_count")},
    {0},
};

const struct dialect gprofng_dialect = {
    .tracer = "gprofng",
    .rules = rules,
    .contexts = &contexts,
    .absent_details = DETAIL_ARGUMENTS,
    .recorder = RECORDER_GPROFNG,
    .is_user_space = true,
};
