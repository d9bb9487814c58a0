/* The events of LTTng-UST's own helper libraries. */
#include "indexer/dialects/binding.h"

static const struct roles contexts = {{
    [ROLE_VTID] = "?vtid",
    [ROLE_VPID] = "?vpid",
    [ROLE_NAMESPACE] = "?pid_ns",
    [ROLE_NAME] = "?procname",
    [ROLE_CALLER] = "?ip",
}};

static const struct roles function = {
    {[ROLE_ADDRESS] = "?addr", [ROLE_OTHER_ADDRESS] = "?call_site"}};

static const struct roles block = {{
    [ROLE_ADDRESS] = "ptr|out_ptr",
    [ROLE_BYTES] = "size",
    [ROLE_NUMBER] = "?nmemb",
    [ROLE_OTHER_ADDRESS] = "?in_ptr",
    [ROLE_STATE] = "?result",
}};

static const struct roles mutex = {{[ROLE_ADDRESS] = "mutex"}};

/* Up to 2.7 the size is the file's, which says nothing of the image, so those are not bound. */
static const struct roles image = {{
    [ROLE_ADDRESS] = "baddr",
    [ROLE_BYTES] = "memsz",
    [ROLE_PATH] = "path|sopath",
    [ROLE_STATE] = "?has_build_id",
}};

static const struct roles build_id = {{[ROLE_ADDRESS] = "baddr", [ROLE_LIST] = "build_id"}};
static const struct roles base = {{[ROLE_ADDRESS] = "baddr"}};

static void mark_dumped(struct action *action)
{
    action->map.source = MAP_DUMPED;
}

static void mark_opened(struct action *action)
{
    action->map.source = MAP_OPENED;
}

static const struct rule rules[] = {
    {"lttng_ust_cyg_profile:func_entry", ACTION_SPAN_ENTRY, .roles = &function},
    {"lttng_ust_cyg_profile:func_exit", ACTION_SPAN_EXIT, .roles = &function},
    {"lttng_ust_cyg_profile_fast:func_entry", ACTION_SPAN_ENTRY, .roles = &function},
    {"lttng_ust_cyg_profile_fast:func_exit", ACTION_SPAN_EXIT, .roles = &function},

    {"lttng_ust_libc:free", ACTION_HEAP, .roles = ROLES([ROLE_OTHER_ADDRESS] = "ptr")},
    {"lttng_ust_libc:*", ACTION_HEAP, .roles = &block},
    {"ust_libc:free", ACTION_HEAP, .roles = ROLES([ROLE_OTHER_ADDRESS] = "ptr")},
    {"ust_libc:*", ACTION_HEAP, .roles = &block},

    {"lttng_ust_pthread:pthread_mutex_lock_req", ACTION_LOCK_REQUEST, .roles = &mutex},
    {"lttng_ust_pthread:pthread_mutex_lock_acq", ACTION_LOCK_GRANT, .roles = &mutex},
    {"ust_pthread:pthread_mutex_lock_req", ACTION_LOCK_REQUEST, .roles = &mutex},
    {"ust_pthread:pthread_mutex_lock_acq", ACTION_LOCK_GRANT, .roles = &mutex},

    {"lttng_ust_statedump:start", .kind = ACTION_DUMP_MAPS},
    {"lttng_ust_statedump:bin_info", ACTION_MAP, &image, .amend = mark_dumped},
    {"lttng_ust_statedump:soinfo", ACTION_MAP, &image, .amend = mark_dumped},
    {"lttng_ust_dl:dlopen", ACTION_MAP, &image, .amend = mark_opened},
    {"lttng_ust_dl:dlmopen", ACTION_MAP, &image, .amend = mark_opened},
    {"lttng_ust_dl:dlclose", ACTION_UNMAP, &base, .amend = mark_opened},
    {"lttng_ust_lib:load", ACTION_MAP, .roles = &image},
    {"lttng_ust_lib:unload", ACTION_UNMAP, .roles = &base},
    {"lttng_ust_*:build_id", ACTION_IDENTIFY, .roles = &build_id},
    {0},
};

const struct dialect lttng_ust_dialect = {
    .tracer = "lttng-ust",
    .rules = rules,
    .contexts = &contexts,
    .is_user_space = true,
    .has_stale_names = true,
};
