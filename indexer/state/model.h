/* The state that the files of this folder share. A new member needs a line in saved/ too. */
#pragma once

#include <sys/queue.h>

#include "common/bounds.h"
#include "common/map.h"
#include "indexer/state/machine.h"

enum {
    /* The kernel's 15 bytes, each of which may be an escape of four. */
    MAX_NAME_BYTES = 64,
    MAX_INTERRUPT_DEPTH = 8,
    /* A trace can begin inside an IRQ that came during a softirq. */
    UNSEEN_INTERRUPTS = 2,
    MAX_SLEEPING_TRAPS = 2,
    SOFTIRQ_COUNT = 10,
    MAX_LINE_PIECES = 64,
};

/* A row whose end is still to come. */
struct interval {
    struct row_key key;
    bool is_open;
    bool start_was_seen;
    bool is_lost;
};

struct name {
    size_t length; /* 0 if unknown */
    char bytes[MAX_NAME_BYTES];
};

struct waker {
    enum context_kind kind;
    int64_t thread_id, interrupt_name_id, cpu, source_id;
};

enum call_phase {
    CALL_NONE,
    CALL_POSSIBLE, /* the thread may have been in a call since before it was first seen */
    CALL_OPEN,
    CALL_IGNORED, /* the next exit ends no call: a new child's, or that of a sigreturn */
};

/* A thread's place in its mode stack between user mode and its CPU's interrupts. */
struct call {
    enum call_phase phase;
    struct interval row;
    struct call_entry_action entry; /* without its path text */
    int64_t path_id;
    struct path *path;  /* owned; for a call that will give it to a descriptor */
    int64_t seen_until; /* the last moment at which the thread was certainly in it */
    uint64_t loss_marks;
    int64_t running_dur, runnable_dur, blocked_dur;
    bool has_unknown_time;
    bool was_away_in_loss;        /* off every CPU, so that it may have returned unseen */
    int64_t child_tid;            /* that it has forked */
    struct memory_request memory; /* what `entry.memory` points to */
};

/* Of a library's call, or else of the futex call that the thread is in. */
struct lock_wait {
    struct interval row;
    bool is_in_library;
    int64_t address, stack_id;
};

/* Totals, of which only the differences mean anything. */
struct time_split {
    int64_t running, runnable, blocked;
    int64_t doubts; /* counts the states that were unknown or lost */
};

/* A row of stacks. The empty stack has an id of 0. */
struct stack {
    uint32_t id;
    uint32_t frames;
};

struct span {
    struct interval row;
    int64_t address;   /* UNKNOWN for a marked region */
    int64_t call_site; /* 0 if not recorded */
    int64_t host;      /* the function that holds its code: itself, unless it was inlined */
    uint32_t frame_id;
    struct stack stack;
    int64_t nested_dur;
    struct time_split before;
};

struct thread {
    uint32_t id;
    bool is_idle;
    int64_t tid;
    struct cpu *cpu; /* while it runs */
    int64_t cpu_dur; /* of its finished slices */

    enum thread_state state;
    int32_t left_cpu; /* at left_cpu_ts */
    struct interval state_row;
    int64_t reason_id, target_cpu;
    int64_t state_syscall_id;
    uint32_t stack_id;    /* where it left its CPU, or 0 */
    int64_t slept_dur;    /* before it turned runnable */
    bool has_early_waker; /* a waking found it still on its CPU */
    struct waker waker;
    struct interval wakeup_row;

    enum mode base_mode;
    struct call call;
    size_t trap_count; /* that it was in when it left its CPU, the outermost first */
    int64_t trap_numbers[MAX_SLEEPING_TRAPS];
    ARRAY(struct span) spans;
    struct time_split time_in_spans;
    struct lock_wait lock_wait;
    int64_t heap_call_ts;     /* of its last */
    struct file_table *files; /* shared */
    struct folder *folder;    /* shared */
    size_t inherited_bytes;   /* of its own copies of descriptors and spans */

    struct name name;
    struct process *process;
    int64_t reported_tid; /* differs from `tid` in a leader that an exec has displaced */
    int64_t former_tid;   /* given up in an exec whose event is still to come; else 0 */
    int64_t parent_id, start_ts, end_ts, left_cpu_ts, last_checkpoint_id;
    int64_t table_address;
    struct namespace_ids namespace_ids;
    int64_t inherited_vtid; /* that its user-space events may still bear after a fork; else 0 */
    bool is_in_namespace;
    bool has_exited, is_freed;
    bool was_only_dumped;
    bool has_lost_callers; /* a loss may hide calls that are open around all of its spans */
    bool was_exposed;      /* to a loss, which may have hidden its end */
    TAILQ_ENTRY(thread) by_id;
    LIST_ENTRY(thread) in_process;
};

LIST_HEAD(thread_list, thread);

/* Every thread has one. Until its pid is known it has no id, and may prove to be another. */
struct process {
    unsigned references; /* itself until written, its children, and those merged into it */
    int64_t id, pid;
    struct process *merged_into;
    struct process *parent;
    struct thread_list threads;
    struct thread_list unwritten; /* gone, and waiting to learn their pid */
    struct name name;
    char *exe;
    struct address_space *space; /* owned; NULL until it is needed, as is `heap` */
    struct heap *heap;
    bool is_in_exec;     /* its old program has ended, and the exec event is still to come */
    int64_t founder_tid; /* of the thread that it was made for */
    int64_t start_ts, end_ts, cpu_dur, vpid, pid_ns;
    bool logs_own_pid; /* as the vpid of user-space events */
    bool leader_is_gone, an_end_was_missed;
    bool was_seen_to_end; /* as a whole */
};

struct interrupt {
    struct interval row;
    enum context_kind kind;
    bool is_vector;
    enum interrupt_source source;
    int64_t number, name_id, nested_dur;
};

struct cpu {
    int32_t number;
    struct thread *thread; /* NULL if unknown */
    struct thread *idle;
    struct interval slice;
    int64_t prio;

    /* A few events still bear the outgoing thread's context after its switch. */
    int64_t previous_tid;
    uint32_t previous_thread_id;
    /* Of user-space events that may or may not be its thread's. */
    int64_t doubted_vtid, doubted_since;

    size_t depth;
    struct interrupt interrupts[MAX_INTERRUPT_DEPTH];
    size_t unseen_count;
    struct row_key unseen[UNSEEN_INTERRUPTS]; /* for exits with no entry, the outermost first */
    int64_t unseen_nested_dur;
    int64_t in_thread_ts; /* of the last switch or call, neither of which an interrupt makes */
    int64_t exitless_ts;  /* of the last interrupt whose end the tracer does not record */

    int64_t loss_until; /* the end of the last loss that has begun */
    unsigned gaps;
    bool is_doubtful; /* events have gone missing here with no loss stated */
    int64_t frequency, idle_state;
};

struct key_counter {
    int64_t order, ts, seq;
};

struct open_loss {
    struct data_issue issue; /* which owns its kind and detail */
    int64_t ts;
};

struct fault_count {
    char *kind;
    int64_t count;
};

struct log_piece {
    struct row_key key;
    int32_t cpu;
    char *text;
};

/* A bit for each number. */
typedef ARRAY(uint64_t) bit_set;

struct machine {
    struct machine_options options;
    struct row_batch *rows;
    int64_t now;
    uint64_t events;
    struct key_counter keys[TABLE_COUNT];

    ARRAY(struct cpu *) cpus; /* by number; NULL where there is none */
    struct map threads_by_tid;
    struct map processes_by_pid;
    struct map namesakes_by_vtid;
    struct map tids_by_table_address;
    TAILQ_HEAD(, thread) threads;
    struct thread *current; /* of the event being applied, which may retire it: then NULL */
    uint32_t last_thread_id;
    int64_t last_process_id;
    bit_set dead_tids;
    bool has_seen_waking, has_seen_wake;
    bool lacks_call_exits;
    enum context_kind flagged_context; /* by the last event that had contexts */
    bool is_finishing;

    int64_t loss_until; /* on any CPU */
    int64_t cpuless_loss_until;
    int64_t user_loss_until; /* of events from user space */
    uint64_t loss_marks;     /* counts the losses and gaps begun */
    bool is_doubtful;
    ARRAY(struct open_loss) open_losses;
    size_t losses_kept; /* open, when those that had ended were last written */
    ARRAY(struct fault_count) fault_counts;
    int64_t calls_without_thread, threads_without_pid;
    unsigned limits_passed; /* a bit for each enum limit */
    size_t inherited_bytes;
    uint64_t swept_descriptors;

    struct text_map call_types;
    int64_t call_type_count;
    bit_set errors_seen;
    int64_t pipe_count, socket_count;
    struct buffer scratch;

    struct text_map strings;
    size_t string_bytes;
    int64_t last_string_id;

    struct map interrupt_names;
    int64_t softirq_name_ids[SOFTIRQ_COUNT], source_ids[SOURCE_COUNT];
    int64_t frequency_name_id, idle_name_id;
    struct block_layer *block;
    ARRAY(struct log_piece) log_pieces;

    struct frame_index *frames; /* NULL until there is a frame */
    struct heap *stray_heap;    /* of the threads whose process is not known */
    int64_t inherited_blocks, program_events_without_thread;
    int64_t futex_kind_id, library_kind_id;

    int64_t last_checkpoint_id;
    uint64_t next_checkpoint_events;
};

static inline bool is_known(int64_t number)
{
    return number != UNKNOWN;
}

enum {
    ID_BITS = 24,
    NAMESPACE_MARK_BIT = 62,
};

/* Stands for a tid or pid that is known only within this namespace, apart from its namesakes. */
static inline int64_t id_in_namespace(int64_t id, int64_t inode)
{
    return INT64_C(1) << NAMESPACE_MARK_BIT | (int64_t)(uint32_t)inode << ID_BITS |
           id % (1 << ID_BITS);
}

/* The number that rows have for a tid or pid, which may be such a stand-in. */
static inline int64_t shown_id(int64_t id)
{
    return id >> NAMESPACE_MARK_BIT == 1 ? id % (1 << ID_BITS) : id;
}

static inline int64_t id_of(const struct thread *thread)
{
    return thread ? thread->id : UNKNOWN;
}

static inline struct text name_text(const struct name *name)
{
    return (struct text){name->length ? name->bytes : NULL, name->length};
}

/* The place of a row that begins now. A row must come for it, or it must be cancelled. */
static inline struct row_key take_key(struct machine *machine, enum table table)
{
    struct key_counter *counter = &machine->keys[table];
    counter->seq = counter->ts == machine->now ? counter->seq + 1 : 0;
    counter->ts = machine->now;
    return (struct row_key){counter->order++, counter->ts, counter->seq};
}

/* How much is known of the moment at which an interval begins or ends. */
enum edge {
    EDGE_SEEN,
    EDGE_UNSEEN,
    EDGE_LOST, /* a loss, stated or not, hides it */
};

static inline struct interval begin_interval(struct machine *machine, enum table table,
                                             enum edge start)
{
    return (struct interval){take_key(machine, table), true, start == EDGE_SEEN,
                             start == EDGE_LOST};
}

/* Closes an interval and gives its status. `loss_until` is that of the losses that can touch it. */
static inline enum status end_interval(struct interval *interval, enum edge end, int64_t loss_until)
{
    interval->is_open = false;
    if (interval->is_lost || end == EDGE_LOST || loss_until > interval->key.ts) {
        return STATUS_LOST;
    }
    if (!interval->start_was_seen) {
        return STATUS_NO_START;
    }
    return end == EDGE_SEEN ? STATUS_COMPLETE : STATUS_NO_END;
}

/* A thread on a CPU is safe from the losses of the others. Off one, it could have run anywhere. */
static inline int64_t exposed_until(const struct machine *machine, const struct thread *thread)
{
    return thread->cpu ? thread->cpu->loss_until : machine->loss_until;
}
