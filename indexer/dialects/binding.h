/* Rules that say what events mean, and their result for one event type. */
#pragma once

#include "indexer/readers/event.h"
#include "indexer/state/action.h"

/* What a field can be to an action. */
enum role {
    ROLE_TID,
    ROLE_PID,
    ROLE_NAME,
    ROLE_PRIO,
    ROLE_OTHER_TID, /* the outgoing thread, the parent, the tid before an exec */
    ROLE_OTHER_PID,
    ROLE_OTHER_NAME,
    ROLE_OTHER_PRIO,
    ROLE_STATE,
    ROLE_LETTERS, /* text that stands for a set of flags */
    ROLE_CPU,
    ROLE_VTID,
    ROLE_VPID,
    ROLE_NAMESPACE,
    ROLE_LEVEL,
    ROLE_TYPE,
    ROLE_ADDRESS,
    ROLE_NUMBER,
    ROLE_VALUE,
    ROLE_LIST,
    ROLE_FD,
    ROLE_FOLDER_FD,
    ROLE_PATH,
    ROLE_FLAGS,
    ROLE_COMMAND,
    ROLE_ARGUMENT,
    ROLE_SECTOR,
    ROLE_SECTORS,
    ROLE_OTHER_ADDRESS,
    ROLE_BYTES,
    ROLE_STACK, /* addresses, the innermost first, with perf's marks between kernel and user */
    ROLE_KERNEL_STACK,
    ROLE_NAMED_STACK, /* a line a frame: its address in hex, function and object, with tabs */
    ROLE_CALLER,      /* the return address of a traced function */
    ROLE_COUNT,
};

/* Of the fields that can have it. Flags may also be a structure. */
enum field_kind role_kind(enum role role);

enum {
    NO_SLOT = -1,
};

/*
 * Each role's field names, with '|' between those that versions differ in. A rule holds only for
 * events that have all its fields, apart from those with '?' in front. A name with '@' in front is
 * that of a context.
 */
struct roles {
    const char *fields[ROLE_COUNT];
};

#define ROLES(...)        \
    &(const struct roles) \
    {                     \
        {                 \
            __VA_ARGS__   \
        }                 \
    }

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the tables read best in this order. */
struct rule {
    const char *pattern; /* the event's name; what a '*' matches is the binding's label */
    enum action_kind kind;
    const struct roles *roles;
    const char *label; /* where there is no '*' */
    enum context_kind interrupt_kind;
    enum interrupt_source source;
    bool is_vector;
    bool repeats_raw_call;  /* and so is passed over where raw calls are recorded too */
    bool is_compat;         /* a 32-bit call on a 64-bit kernel */
    bool starts_in_wrapper; /* the innermost frame of its stack is the tracer's own */
    void (*amend)(struct action *action); /* for what no role can say */
};

/* The tool with which a user records what a trace lacks. */
enum recorder {
    RECORDER_LTTNG,
    RECORDER_TRACE_CMD,
    RECORDER_PERF,
    RECORDER_PERFETTO,
    RECORDER_LTTCTL,
    RECORDER_TRACEDAEMON,
    RECORDER_GPROFNG,
};

/* What a tracer's system calls can be without. */
enum call_detail {
    DETAIL_PATHS = 1, /* but for the strings that named calls have since Linux 6.19 */
    DETAIL_ARGUMENTS = 2,
    DETAIL_RETURNS = 4,
};

/* All that is particular to one tracer. */
struct dialect {
    const char *tracer; /* as its reader's producer has it */
    /* Each list ends with a NULL pattern, and the first rule that holds is taken. */
    const struct rule *rules, *more_rules;
    const struct roles *contexts;
    const struct roles *payload_contexts; /* for a converter that put them among the payload */
    int64_t prio_offset;                  /* to the kernel's scale */
    unsigned stack_limit;    /* a stack of so many frames was cut; 0 if the tracer marks that */
    unsigned absent_details; /* of enum call_detail */
    enum recorder recorder;
    bool has_old_states; /* it ran only on kernels before 3.0, and may not name them */
    bool is_user_space;
    bool has_system_prefix; /* names may be "sched:sched_switch" */
    bool has_stale_names;   /* a context's name is not that of the event's moment */
};

/* LTTng's kernel dialect stands in for a tracer that has none. `producer` may be NULL. */
const struct dialect *dialect_of(const struct producer *producer);

struct binding {
    const struct dialect *dialect;
    enum action_kind kind;
    const struct rule *rule; /* NULL if the event means nothing to the state */
    char *label;
    int32_t slots[ROLE_COUNT]; /* each role's place among the values, or NO_SLOT */
    int32_t context_slots[ROLE_COUNT];
    bool has_context;
    bool has_kernels_path; /* a call's is in a field such as __filename_val */
    bool has_stack;
    bool is_kept;
    bool maps_memory; /* a call, in a trace that needs its mappings */

    /* The translator's, once it has seen an event of the type. */
    bool was_seen;
    bool has_begun_span; /* as a marker */
    const struct call_type *call_type;
};

/* Sets the slots of the roles that `roles` names. False if a field that it needs is missing. */
bool bind_roles(const struct event_type *type, const struct roles *roles, bool among_contexts,
                int32_t slots[ROLE_COUNT]);

/* Sets slots from a table of the fields that system calls have where they are not the usual. */
void bind_call_exceptions(const struct event_type *type, const char *call,
                          int32_t slots[ROLE_COUNT]);

/* Fields that every tracer takes from the kernel under the same names. */
extern const struct roles named_call_entry, named_call_exit;
extern const struct roles numbered_call_entry, numbered_call_exit;
extern const struct roles irq_handler, softirq_vector, module_change, power_state;

extern const struct dialect lttng_dialect, lttng_ust_dialect, ftrace_dialect, perf_dialect;
extern const struct dialect lttng0_dialect, lttng0_side_dialect, ltt_dialect;
extern const struct dialect perfetto_dialect, gprofng_dialect;
extern const struct rule tracepoint_rules[];
extern const struct roles tracepoint_contexts;

enum thread_state lttng_dump_state(int64_t status);
const char *lttng_block_operation(int64_t rwbs, int64_t sectors);
const char *tracepoint_block_operation(struct text rwbs, int64_t sectors);

/* From the flags that ftrace keeps with each event. */
enum context_kind tracepoint_context_kind(int64_t flags);
