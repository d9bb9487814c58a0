#include "schema/rows.h"

#include <stddef.h>

#define WIDTH(row) .width = (sizeof(struct row) / sizeof(int64_t))
#define MEMBER(row, member) (offsetof(struct row, member) / sizeof(int64_t))
#define TEXT(row, member) (UINT64_C(1) << MEMBER(row, member))

#define INSTANTS(row, view) \
    .name = #row "s", .relation = (view), .arrival = ARRIVAL_TIMED, WIDTH(row)
#define INTERVALS(row, view) INSTANTS(row, view), .dur_member = MEMBER(row, dur)
#define BY_THREAD(row) .thread_index = #row "s_by_thread", .thread_member = MEMBER(row, thread_id)
#define NAMES(table) .name = (table), WIDTH(name_row), .text_members = TEXT(name_row, name)

const struct table_info table_infos[TABLE_COUNT] = {
    [TABLE_CONTEXT_SWITCHES] = {INSTANTS(context_switch_row, "context_switches")},
    [TABLE_CPU_SLICES] = {INTERVALS(cpu_slice_row, "cpu_slices")},
    [TABLE_THREAD_STATES] = {INTERVALS(thread_state_row, "thread_states"),
                             BY_THREAD(thread_state_row)},
    [TABLE_WAKEUPS] = {INSTANTS(wakeup_row, "wakeups")},
    [TABLE_SYSCALLS] = {INTERVALS(syscall_row, "syscalls"), BY_THREAD(syscall_row)},
    [TABLE_INTERRUPTS] = {INTERVALS(interrupt_row, "interrupts")},
    [TABLE_LOCK_WAITS] = {INTERVALS(lock_wait_row, "lock_waits")},
    [TABLE_BLOCK_REQUESTS] = {INTERVALS(block_request_row, "block_requests")},
    [TABLE_MODULES] = {INSTANTS(module_row, "modules")},
    [TABLE_KERNEL_MESSAGES] = {INSTANTS(kernel_message_row, "kernel_messages")},
    [TABLE_SIGNALS] = {INSTANTS(signal_row, "signals")},
    [TABLE_COUNTERS] = {INSTANTS(counter_row, "counters")},
    [TABLE_SPANS] = {INTERVALS(span_row, "spans")},
    [TABLE_SAMPLES] = {INSTANTS(sample_row, "samples")},
    [TABLE_ALLOCATIONS] = {INTERVALS(allocation_row, "allocations")},
    [TABLE_STACKS] = {"stack_rows", "stacks", .arrival = ARRIVAL_BY_ID, WIDTH(stack_row)},
    [TABLE_FRAMES] = {"frames", "frames", WIDTH(frame_row),
                      .text_members = TEXT(frame_row, name) | TEXT(frame_row, object) |
                                      TEXT(frame_row, address) | TEXT(frame_row, file)},

    [TABLE_CHECKPOINTS] = {"checkpoints", "checkpoints", WIDTH(checkpoint_row)},
    [TABLE_CHECKPOINT_THREADS] = {"checkpoint_threads", .arrival = ARRIVAL_BY_KEY,
                                  WIDTH(checkpoint_thread_row)},
    [TABLE_CHECKPOINT_CPUS] = {"checkpoint_cpus", .arrival = ARRIVAL_BY_KEY,
                               WIDTH(checkpoint_cpu_row)},
    [TABLE_CHECKPOINT_INTERRUPTS] = {"checkpoint_interrupts", .arrival = ARRIVAL_BY_KEY,
                                     WIDTH(checkpoint_interrupt_row)},
    [TABLE_CHECKPOINT_SPANS] = {"checkpoint_spans", .arrival = ARRIVAL_BY_KEY,
                                WIDTH(checkpoint_span_row)},

    [TABLE_CPU_SUMMARY] = {"cpu_summary", .arrival = ARRIVAL_BY_KEY, WIDTH(cpu_summary_row)},
    [TABLE_SYSCALL_SUMMARY] = {"syscall_summary", WIDTH(syscall_summary_row),
                               .text_members = TEXT(syscall_summary_row, name)},
    [TABLE_LATENCY_SUMMARY] = {"latency_summary", WIDTH(latency_summary_row)},
    [TABLE_LATENCY_HISTOGRAM] = {"latency_histogram", WIDTH(latency_histogram_row)},

    [TABLE_STRINGS] = {NAMES("strings"), .arrival = ARRIVAL_BY_ID},
    [TABLE_SYSCALL_NAMES] = {NAMES("syscall_names")},
    [TABLE_ERROR_NAMES] = {NAMES("error_names")},
    [TABLE_DEVICE_NAMES] = {NAMES("device_names")},

    [TABLE_PROCESSES] = {"processes", "processes", WIDTH(process_row),
                         .text_members = TEXT(process_row, name) | TEXT(process_row, exe)},
    [TABLE_THREADS] = {"threads", "threads", WIDTH(thread_row),
                       .text_members = TEXT(thread_row, name) | TEXT(thread_row, process_name)},
    [TABLE_THREAD_NAMES] = {"thread_names", WIDTH(thread_name_row),
                            .text_members = TEXT(thread_name_row, name)},

    [TABLE_DATA_ISSUES] = {"data_issues", WIDTH(data_issue_row),
                           .text_members =
                               TEXT(data_issue_row, kind) | TEXT(data_issue_row, detail)},
    [TABLE_NOTES] = {"notes", WIDTH(note_row), .text_members = TEXT(note_row, text)},
    [TABLE_CAPABILITIES] = {"capabilities", WIDTH(capability_row),
                            .text_members = TEXT(capability_row, name) |
                                            TEXT(capability_row, missing_events) |
                                            TEXT(capability_row, how_to_record)},
    [TABLE_EVENT_TYPES] = {"event_types", WIDTH(event_type_row),
                           .text_members =
                               TEXT(event_type_row, name) | TEXT(event_type_row, table_name)},
    [TABLE_EVENT_LAYOUTS] = {"event_layouts", WIDTH(event_layout_row),
                             .text_members = TEXT(event_layout_row, name) |
                                             TEXT(event_layout_row, field_columns)},
    [TABLE_RELATION_COUNTS] = {"relation_counts", WIDTH(relation_count_row),
                               .text_members = TEXT(relation_count_row, name)},
    [TABLE_TRACE] = {"trace", WIDTH(trace_row),
                     .text_members = TEXT(trace_row, start_time) | TEXT(trace_row, hostname) |
                                     TEXT(trace_row, kernel) | TEXT(trace_row, arch) |
                                     TEXT(trace_row, tracer) | TEXT(trace_row, format) |
                                     TEXT(trace_row, source) | TEXT(trace_row, indexer_version) |
                                     TEXT(trace_row, kept_events) |
                                     TEXT(trace_row, extracted_from)},
};
