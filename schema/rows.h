/*
 * Rows on their way to the file. Each structure has the columns of one table, in order; the .sql
 * files say what they mean. Every member is an int64_t, so that the store sees a row as an array.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "schema/words.h"

/* SQL's NULL. */
#define UNKNOWN INT64_MIN

/* Text in the row's batch, from row_text(); or UNKNOWN. */
typedef int64_t row_text_t;

/*
 * A row's place in a table that is stored in time order. It is taken when the interval begins,
 * and lets the store put rows back in order although they arrive as they end.
 */
struct row_key {
    int64_t
        order;  /* counts the table's keys from 0, or is -1 if taken after its time; not stored */
    int64_t ts; /* UNKNOWN gives up the place: no row will have it */
    int64_t seq;
};

struct context_switch_row {
    struct row_key key;
    int64_t cpu, thread_id, prev_thread_id, prev_state_id, prio, ready_dur, wait_dur;
};

struct cpu_slice_row {
    struct row_key key;
    int64_t dur, cpu, thread_id, prio, end_state_id, status_id, is_idle;
};

struct thread_state_row {
    struct row_key key;
    int64_t dur, thread_id, state_id, reason_id, cpu, syscall_id, stack_id, status_id;
};

struct wakeup_row {
    struct row_key key;
    int64_t cpu, thread_id, latency;
    int64_t waker_kind_id, waker_thread_id, waker_interrupt_id, waker_cpu, waker_source_id;
};

struct syscall_row {
    struct row_key key;
    int64_t dur, thread_id, syscall_id, ret, fd, path_id;
    int64_t running_dur, runnable_dur, blocked_dur, event_id, status_id;
};

struct interrupt_row {
    struct row_key key;
    int64_t dur, self_dur, cpu, thread_id, kind_id, number, name_id, status_id;
};

struct lock_wait_row {
    struct row_key key;
    int64_t dur, thread_id, address_id, stack_id, kind_id, status_id;
};

struct block_request_row {
    struct row_key key;
    int64_t dur, queue_dur, thread_id, device_id, sector, bytes, operation_id, ret, status_id;
};

struct module_row {
    struct row_key key;
    int64_t thread_id, action_id, name_id, refcount;
};

struct kernel_message_row {
    struct row_key key;
    int64_t cpu, message_id;
};

struct signal_row {
    struct row_key key;
    int64_t thread_id, signal, name_id, target_thread_id, target_tid;
};

struct counter_row {
    struct row_key key;
    int64_t cpu, name_id, value;
};

struct span_row {
    struct row_key key;
    int64_t dur, self_dur, thread_id, depth, frame_id, stack_id;
    int64_t running_dur, runnable_dur, blocked_dur, status_id;
};

struct sample_row {
    struct row_key key;
    int64_t cpu, thread_id, event_id, weight, unit_id, stack_id;
};

struct allocation_row {
    struct row_key key;
    int64_t dur, thread_id, address_id, bytes, freed_ts, freeing_thread_id;
    int64_t stack_id, is_inherited, status_id;
};

struct stack_row {
    int64_t id, parent_id, frame_id, depth;
};

struct frame_row {
    int64_t id;
    row_text_t name;
    int64_t has_symbol;
    row_text_t object, address, file;
    int64_t line, is_entry, is_kernel;
};

struct checkpoint_row {
    int64_t id, ts, events;
};

struct checkpoint_thread_row {
    int64_t checkpoint_id, thread_id, cpu_dur, state_id, state_ts, state_seq;
    int64_t mode_id, syscall_id, syscall_ts, syscall_seq, lock_ts;
};

struct checkpoint_cpu_row {
    int64_t checkpoint_id, cpu, thread_id, slice_ts, slice_seq;
};

struct checkpoint_interrupt_row {
    int64_t checkpoint_id, cpu, depth, kind_id, interrupt_ts, interrupt_seq;
};

struct checkpoint_span_row {
    int64_t checkpoint_id, thread_id, depth, span_ts, span_seq;
};

struct cpu_summary_row {
    int64_t ts, cpu, dur, busy, unknown, epoch_seconds;
};

struct syscall_summary_row {
    row_text_t name;
    int64_t calls, errors, incomplete, total_dur, min_dur, p50_dur, p90_dur, p99_dur, max_dur;
};

struct latency_summary_row {
    int64_t thread_id, waits, total_dur, max_dur, max_ts;
};

struct latency_histogram_row {
    int64_t low_dur, waits;
};

/* Of strings, syscall_names, error_names and device_names. */
struct name_row {
    int64_t id;
    row_text_t name;
};

struct process_row {
    int64_t id, pid, parent_id;
    row_text_t name, exe;
    int64_t start_ts, end_ts, cpu_dur, vpid, pid_ns;
};

struct thread_row {
    int64_t id, tid, pid, process_id;
    row_text_t name, process_name;
    int64_t start_ts, end_ts, is_idle, cpu_dur, parent_id, base_mode_id;
    int64_t vtid, vpid, pid_ns, last_checkpoint_id;
};

struct thread_name_row {
    int64_t thread_id, ts;
    row_text_t name;
};

struct data_issue_row {
    row_text_t kind;
    int64_t ts, dur, cpu, count;
    row_text_t detail;
};

struct note_row {
    int64_t ts, dur;
    row_text_t text;
};

struct capability_row {
    row_text_t name;
    int64_t available;
    row_text_t missing_events, how_to_record;
};

struct event_type_row {
    int64_t id;
    row_text_t name;
    int64_t count;
    row_text_t table_name;
};

struct event_layout_row {
    int64_t id, type_id;
    row_text_t name, field_columns;
};

struct relation_count_row {
    row_text_t name;
    int64_t count, max_dur;
};

struct trace_row {
    int64_t start_ns, clock_ns;
    row_text_t start_time;
    int64_t dur;
    row_text_t hostname, kernel, arch, tracer, format;
    int64_t cpus, events, lost_events;
    row_text_t source, indexer_version, kept_events;
    int64_t from_ts, to_ts, kept_pid;
    row_text_t extracted_from;
    int64_t is_redacted;
};

enum table {
    TABLE_CONTEXT_SWITCHES,
    TABLE_CPU_SLICES,
    TABLE_THREAD_STATES,
    TABLE_WAKEUPS,
    TABLE_SYSCALLS,
    TABLE_INTERRUPTS,
    TABLE_LOCK_WAITS,
    TABLE_BLOCK_REQUESTS,
    TABLE_MODULES,
    TABLE_KERNEL_MESSAGES,
    TABLE_SIGNALS,
    TABLE_COUNTERS,
    TABLE_SPANS,
    TABLE_SAMPLES,
    TABLE_ALLOCATIONS,
    TABLE_STACKS,
    TABLE_FRAMES,
    TABLE_CHECKPOINTS,
    TABLE_CHECKPOINT_THREADS,
    TABLE_CHECKPOINT_CPUS,
    TABLE_CHECKPOINT_INTERRUPTS,
    TABLE_CHECKPOINT_SPANS,
    TABLE_CPU_SUMMARY,
    TABLE_SYSCALL_SUMMARY,
    TABLE_LATENCY_SUMMARY,
    TABLE_LATENCY_HISTOGRAM,
    TABLE_STRINGS,
    TABLE_SYSCALL_NAMES,
    TABLE_ERROR_NAMES,
    TABLE_DEVICE_NAMES,
    TABLE_PROCESSES,
    TABLE_THREADS,
    TABLE_THREAD_NAMES,
    TABLE_DATA_ISSUES,
    TABLE_NOTES,
    TABLE_CAPABILITIES,
    TABLE_EVENT_TYPES,
    TABLE_EVENT_LAYOUTS,
    TABLE_RELATION_COUNTS,
    TABLE_TRACE,
    TABLE_COUNT,
};

/* The order that a table's rows arrive in. */
enum arrival {
    ARRIVAL_ANY,
    ARRIVAL_BY_ID,  /* by the first column, its rowid */
    ARRIVAL_BY_KEY, /* by the primary key, in a table of integers without a rowid */
    ARRIVAL_TIMED,  /* roughly in time, each with a row_key */
};

struct table_info {
    const char *name;
    const char *relation;     /* the name that users know it by, if its rows are counted */
    const char *thread_index; /* the name of its index on (thread_id, ts), if it has one */
    enum arrival arrival;
    unsigned width;         /* members of the structure, a row_key counting as three */
    unsigned dur_member;    /* or 0 */
    unsigned thread_member; /* with `thread_index` */
    uint64_t text_members;  /* a bit for each */
};

extern const struct table_info table_infos[TABLE_COUNT];
