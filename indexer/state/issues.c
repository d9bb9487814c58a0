#include "indexer/state/issues.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* Further faults of a kind are only counted. Every loss has its row. */
    MAX_FAULT_ROWS = 1000,
    /* With more open than this, those that have ended are looked for only as their number doubles.
     */
    FEW_LOSSES = 256,
};

static void add_issue(struct machine *machine, int64_t ts, int64_t dur,
                      const struct data_issue *issue)
{
    ADD_ROW(machine->rows, TABLE_DATA_ISSUES, data_issue_row) = (struct data_issue_row){
        .kind = row_string(machine->rows, issue->kind),
        .ts = ts,
        .dur = dur,
        .cpu = issue->cpu < 0 ? UNKNOWN : issue->cpu,
        .count = issue->count,
        .detail = row_text(machine->rows, issue->detail.data ? issue->detail : text_of("")),
    };
}

static int64_t *fault_count_of(struct machine *machine, const char *kind)
{
    for (size_t i = 0; i < machine->fault_counts.count; i++) {
        if (strcmp(machine->fault_counts.items[i].kind, kind) == 0) {
            return &machine->fault_counts.items[i].count;
        }
    }
    struct fault_count *added = ARRAY_ADD(machine->fault_counts);
    added->kind = xstrdup(kind);
    return &added->count;
}

void machine_note_fault(struct machine *machine, int64_t ts, const struct data_issue *fault)
{
    if (++*fault_count_of(machine, fault->kind) <= MAX_FAULT_ROWS) {
        add_issue(machine, ts, is_known(ts) ? 0 : UNKNOWN, fault);
    }
}

void note_contradiction(struct machine *machine, const struct cpu *cpu, const char *format, ...)
{
    char detail[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    const struct data_issue fault = {
        .kind = "inconsistent_state",
        .cpu = cpu ? cpu->number : NO_CPU,
        .count = 1,
        .detail = text_of(detail),
    };
    machine_note_fault(machine, machine->now, &fault);
}

static void free_loss(const struct open_loss *loss)
{
    free((char *)loss->issue.kind);
    free((char *)loss->issue.detail.data);
}

static void write_ended_losses(struct machine *machine)
{
    size_t kept = 0;
    for (size_t i = 0; i < machine->open_losses.count; i++) {
        struct open_loss loss = machine->open_losses.items[i];
        if (loss.issue.end <= machine->now) {
            add_issue(machine, loss.ts, later_of(loss.issue.end - loss.ts, 0), &loss.issue);
            free_loss(&loss);
        } else {
            machine->open_losses.items[kept++] = loss;
        }
    }
    machine->open_losses.count = machine->losses_kept = kept;
}

void issues_begin_loss(struct machine *machine, const struct data_issue *loss)
{
    if (machine->losses_kept <= FEW_LOSSES ||
        machine->open_losses.count >= 2 * machine->losses_kept) {
        write_ended_losses(machine);
    }
    struct open_loss *open = ARRAY_ADD(machine->open_losses);
    *open = (struct open_loss){*loss, machine->now};
    open->issue.kind = xstrdup(loss->kind);
    open->issue.detail = text_of(xstrndup(loss->detail.data, loss->detail.length));
}

void issues_end_lasting_losses(struct machine *machine, int32_t cpu)
{
    for (size_t i = 0; i < machine->open_losses.count; i++) {
        struct data_issue *loss = &machine->open_losses.items[i].issue;
        if (loss->cpu == cpu && loss->end == INT64_MAX) {
            loss->end = machine->now;
        }
    }
}

static void add_total(struct machine *machine, const char *kind, int64_t count, const char *detail)
{
    if (count > 0) {
        const struct data_issue total = {kind, NO_CPU, 0, count, text_of(detail)};
        add_issue(machine, UNKNOWN, UNKNOWN, &total);
    }
}

void issues_finish(struct machine *machine)
{
    for (size_t i = 0; i < machine->open_losses.count; i++) {
        int64_t *end = &machine->open_losses.items[i].issue.end;
        *end = *end < machine->now ? *end : machine->now;
    }
    write_ended_losses(machine);
    for (size_t i = 0; i < machine->fault_counts.count; i++) {
        const struct fault_count *faults = &machine->fault_counts.items[i];
        add_total(machine, faults->kind, faults->count - MAX_FAULT_ROWS,
                  "more of this kind, not listed one by one");
    }
    add_total(machine, "missing_context", machine->calls_without_thread,
              "system call events whose thread is not known are in events but not in syscalls");
    add_total(machine, "missing_context", machine->program_events_without_thread,
              "function, marker and lock events whose thread is not known are only in events; "
              "record them with the vpid and vtid contexts");
    add_total(machine, "missing_context", machine->threads_without_pid,
              "threads whose pid the trace never gives belong to no process");
}

void issues_free(struct machine *machine)
{
    for (size_t i = 0; i < machine->open_losses.count; i++) {
        free_loss(&machine->open_losses.items[i]);
    }
    for (size_t i = 0; i < machine->fault_counts.count; i++) {
        free(machine->fault_counts.items[i].kind);
    }
    free(machine->open_losses.items);
    free(machine->fault_counts.items);
}
