/*
 * What an event means, in terms that are the same for every tracer. A number that the event does
 * not give is UNKNOWN, and such a text has no data. Text lasts only for the call that it is
 * passed to.
 */
#pragma once

#include "common/text.h"
#include "indexer/symbols/symbols.h"
#include "schema/rows.h"

enum action_kind {
    ACTION_NONE,
    ACTION_SWITCH,
    ACTION_WAKING, /* in the waker's context */
    ACTION_WAKEUP, /* in any context */
    ACTION_WAKEUP_NEW,
    ACTION_MIGRATE,
    ACTION_FORK,
    ACTION_EXEC,
    ACTION_EXIT,
    ACTION_FREE,
    ACTION_RENAME,
    ACTION_DUMP_THREAD,
    ACTION_DUMP_NAMESPACE,
    ACTION_DUMP_FILE,
    ACTION_DUMP_INTERRUPT,
    ACTION_DUMP_DEVICE,
    ACTION_CALL_ENTRY,
    ACTION_CALL_EXIT,
    ACTION_CALL_ARGUMENTS, /* the descriptor or path of the open call, whose entry had neither */
    ACTION_INTERRUPT_ENTRY,
    ACTION_INTERRUPT_EXIT,
    ACTION_PAGE_FAULT,
    ACTION_SERVE, /* shows what the current interrupt is for */
    ACTION_BLOCK_INSERT,
    ACTION_BLOCK_ISSUE,
    ACTION_BLOCK_REQUEUE,
    ACTION_BLOCK_COMPLETE,
    ACTION_MODULE,
    ACTION_MESSAGE,
    ACTION_SIGNAL,
    ACTION_CPU_FREQUENCY,
    ACTION_CPU_IDLE,
    ACTION_NOTE,
    ACTION_RESUME, /* the tracer had paused, so calls of the process may be missing */
    ACTION_SPAN_ENTRY,
    ACTION_SPAN_EXIT,
    ACTION_MARKER, /* text from a program, which may prove to begin or end a span */
    ACTION_SAMPLE,
    ACTION_HEAP,
    ACTION_LOCK_REQUEST,
    ACTION_LOCK_GRANT,
    ACTION_DUMP_MAPS, /* all of the process's mappings follow */
    ACTION_MAP,
    ACTION_IDENTIFY, /* gives the build id of the mapping at `start` */
    ACTION_UNMAP,
    ACTION_LOCATE_KERNEL,
    ACTION_KINDS,
};

/* What an event says of the thread that it was recorded in. */
struct event_context {
    int64_t tid, pid, ppid;
    int64_t vtid, vpid, pid_ns;
    struct text name;
    enum context_kind kind; /* an interrupt, where the event's own flags say so */
    bool is_user_space;
    bool has_stale_name;
};

/* A thread that an event is about. Priorities are on the kernel's scale. */
struct task {
    int64_t tid;
    int64_t prio;
    struct text name;
};

struct switch_action {
    struct task prev, next;
    enum thread_state prev_state;
    bool has_doubtful_prev; /* so the thread that was switched in counts for more */
};

/* Of a waking, wake-up, migration, exit, free or change of name. */
struct task_action {
    struct task task;
    int64_t target_cpu;
    bool ends_process; /* of an exit: the other threads are gone too, at times not known */
    bool is_exec;      /* of a change of name: the old program is gone, and the new is on its way */
};

/* A thread's ids inside a PID namespace. */
struct namespace_ids {
    int64_t vtid, vpid, inode;
    int64_t level; /* 0 for the machine's own */
};

struct fork_action {
    struct task parent, child; /* with no tid, the parent is the event's own thread */
    int64_t parent_pid, child_pid;
    int64_t flags; /* of the clone */
    struct namespace_ids child_namespace;
};

struct exec_action {
    int64_t tid, old_tid;
    struct text filename;
};

/* Of a dumped thread or namespace. */
struct dump_thread_action {
    struct task task;
    int64_t pid, ppid;
    enum thread_state state; /* STATE_RUNNABLE includes running */
    bool has_no_memory;      /* a kernel thread, or one that is ending */
    int64_t table_address;   /* of its descriptors */
    struct namespace_ids namespace_ids;
};

struct dump_file_action {
    int64_t pid, table_address; /* one of them is known */
    int64_t fd, flags;
    struct text path;
};

/* From machine_call_type(). */
struct call_type;

/* What a call that maps or unmaps memory asks for. */
struct memory_request {
    int64_t freed_start; /* UNKNOWN if it maps, at the address that it returns */
    int64_t bytes, offset;
    bool is_file_code;
};

struct call_entry_action {
    const struct call_type *type;
    int64_t event_id; /* if the event is kept */
    int64_t fd;
    int64_t folder_fd; /* what a relative path starts from */
    int64_t flags;
    int64_t command;  /* of fcntl, ioctl or futex; a socket's family */
    int64_t argument; /* of fcntl; a futex's address; the last descriptor of a range */
    struct text path;
    const struct memory_request *memory; /* NULL unless mappings are taken from calls */
};

struct call_exit_action {
    const struct call_type *type; /* NULL if the event does not say */
    int64_t ret;
    int64_t fds[2];   /* of a pipe or a pair of sockets */
    bool lacks_errno; /* so every failure returns -1, as from the C library */
};

enum interrupt_source {
    SOURCE_UNKNOWN,
    SOURCE_TIMER,
    SOURCE_DISK,
    SOURCE_NETWORK,
    SOURCE_OTHER_CPU,
    SOURCE_COUNT,
};

/* Also of a page fault, a dumped interrupt and ACTION_SERVE. */
struct interrupt_action {
    enum context_kind kind;
    bool is_vector; /* numbered apart from IRQ lines */
    int64_t number;
    struct text name;
    enum interrupt_source source;
    bool is_renumbered; /* a softirq whose number means another in today's kernels */
    bool has_no_exit;
};

/* Also of a dumped device. */
struct block_action {
    int64_t device, sector, bytes;
    int64_t error;
    const char *operation;
    struct text name;
};

struct module_action {
    const char *action;
    struct text name;
    int64_t refcount;
};

struct signal_action {
    int64_t number, target_tid;
};

struct counter_action {
    int64_t cpu, value;
};

/* Without `dur`, it is about the whole trace. */
struct note_action {
    struct text text;
    int64_t dur;
};

struct stack_entry {
    uint64_t address;
    bool is_kernel;
    bool is_return;               /* the address after a call */
    struct text function, object; /* where the tracer has looked them up itself */
};

/* The stack that came with an event. */
struct recorded_stack {
    const struct stack_entry *entries; /* the innermost first */
    size_t count;
    bool is_cut;         /* its outer frames are missing */
    bool is_caller_only; /* it has only who called the traced function */
    /* Whether a frame only leads from the tracepoint to the tracer. NULL if none does. */
    bool (*is_tracers_own)(const struct code_place *place);
    /* Whether a function of the kernel is where an interrupt comes in. */
    bool (*enters_interrupt)(struct text function);
    struct text event;
};

/* A function by its address, which an exit may lack, or a marked region. */
struct span_action {
    int64_t address;
    int64_t call_site; /* where the function returns to; 0 if not recorded */
    bool is_marked;
    struct text name;
};

struct sample_action {
    struct text event;
    int64_t weight;
    bool is_time;
};

/* Frees one block and then allocates another. An address of 0 stands for none. */
struct heap_action {
    int64_t freed_address;
    int64_t address, bytes;
    bool frees_only_own; /* there may have been no block to free, so none is sought in a parent */
};

/* How a mapping came to be known, which decides what can end it. */
enum map_source {
    MAP_MADE,   /* by the kernel or the loader, now */
    MAP_DUMPED, /* it was there before */
    MAP_OPENED, /* by dlopen, which counts its users */
};

/* Without `bytes`, an unmapping is of the whole mapping at `start`. */
struct map_action {
    int64_t pid; /* if not the event's own */
    int64_t start, bytes;
    enum origin origin;
    int64_t position; /* of `start` in the binary */
    struct binary_identity binary;
    enum map_source source;
    bool awaits_build_id;
};

/* A symbol of the kernel, and where it lay. */
struct symbol_action {
    struct text name;
    int64_t address;
};

struct action {
    enum action_kind kind;
    const struct event_context *context; /* or NULL */
    const struct recorded_stack *stack;  /* or NULL */
    union {
        struct switch_action context_switch;
        struct task_action task;
        struct fork_action fork;
        struct exec_action exec;
        struct dump_thread_action dump_thread;
        struct dump_file_action dump_file;
        struct call_entry_action call_entry;
        struct call_exit_action call_exit;
        struct interrupt_action interrupt;
        struct block_action block;
        struct module_action module;
        struct text message;
        struct signal_action signal;
        struct counter_action counter;
        struct note_action note;
        struct span_action span;
        struct sample_action sample;
        struct heap_action heap;
        struct map_action map;
        struct symbol_action kernel_symbol;
        int64_t lock_address;
    };
};

static inline bool action_is_call(const struct action *action)
{
    return action->kind == ACTION_CALL_ENTRY || action->kind == ACTION_CALL_EXIT;
}
