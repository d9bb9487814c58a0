#include "indexer/state/system.h"

#include <stdio.h>
#include <stdlib.h>

#include "indexer/state/cpus.h"
#include "indexer/state/interrupts.h"
#include "indexer/state/strings.h"
#include "indexer/state/threads.h"

enum {
    MAX_CLASSIC_SIGNAL = 31,
};

void on_module(struct machine *machine, const struct thread *current,
               const struct module_action *action)
{
    int64_t action_id = string_id(machine, text_of(action->action));
    int64_t name_id = string_id(machine, action->name);
    ADD_ROW(machine->rows, TABLE_MODULES, module_row) = (struct module_row){
        take_key(machine, TABLE_MODULES), id_of(current), action_id, name_id, action->refcount};
}

static int64_t signal_name_id(struct machine *machine, int64_t number)
{
    const char *short_name =
        number > 0 && number <= MAX_CLASSIC_SIGNAL ? sigabbrev_np((int)number) : NULL;
    if (!short_name) {
        return UNKNOWN;
    }
    char name[16];
    snprintf(name, sizeof name, "SIG%s", short_name);
    return string_id(machine, text_of(name));
}

void on_signal(struct machine *machine, const struct cpu *cpu, const struct thread *current,
               const struct signal_action *action)
{
    bool is_from_thread = current && !current->is_idle && !may_be_in_interrupt(machine, cpu);
    ADD_ROW(machine->rows, TABLE_SIGNALS, signal_row) = (struct signal_row){
        .key = take_key(machine, TABLE_SIGNALS),
        .thread_id = is_from_thread ? current->id : UNKNOWN,
        .signal = action->number,
        .name_id = signal_name_id(machine, action->number),
        .target_thread_id = id_of(thread_find(machine, action->target_tid)),
        .target_tid = action->target_tid,
    };
}

/* The CPU that a counter describes need not be the one that logged it. */
static struct cpu *counted_cpu(struct machine *machine, struct cpu *logger, int64_t number)
{
    if (!is_known(number)) {
        return logger;
    }
    return number >= 0 && number < MAX_CPUS ? cpu_of(machine, (int32_t)number) : NULL;
}

static void set_counter(struct machine *machine, const struct cpu *cpu, int64_t name_id,
                        int64_t *last, int64_t value)
{
    if (value != *last) {
        *last = value;
        ADD_ROW(machine->rows, TABLE_COUNTERS, counter_row) =
            (struct counter_row){take_key(machine, TABLE_COUNTERS), cpu->number, name_id, value};
    }
}

void on_cpu_frequency(struct machine *machine, struct cpu *cpu, const struct counter_action *action)
{
    cpu = counted_cpu(machine, cpu, action->cpu);
    if (cpu) {
        set_counter(machine, cpu,
                    constant_string_id(machine, &machine->frequency_name_id, "cpu_frequency"),
                    &cpu->frequency, action->value);
    }
}

void on_cpu_idle(struct machine *machine, struct cpu *cpu, const struct counter_action *action)
{
    struct cpu *counted = counted_cpu(machine, cpu, action->cpu);
    if (!counted) {
        return;
    }
    /* Only the idle thread logs this, which places it on a CPU that never switches. */
    if (counted == cpu && cpu->slice.is_open && !cpu->thread) {
        cpu_find_thread(machine, cpu, cpu_thread(machine, cpu, 0));
    }
    set_counter(machine, counted, constant_string_id(machine, &machine->idle_name_id, "cpu_idle"),
                &counted->idle_state, action->value);
}

static void write_line(struct machine *machine, const struct log_piece *first, const char *line)
{
    int64_t message_id = string_id(machine, text_of(line));
    ADD_ROW(machine->rows, TABLE_KERNEL_MESSAGES, kernel_message_row) =
        (struct kernel_message_row){first->key, first->cpu < 0 ? UNKNOWN : first->cpu, message_id};
}

static void write_pieces(struct machine *machine, bool as_one_line)
{
    struct buffer line = {0};
    for (size_t i = 0; i < machine->log_pieces.count; i++) {
        const struct log_piece *piece = &machine->log_pieces.items[i];
        buffer_append_string(&line, piece->text);
        if (!as_one_line) {
            write_line(machine, piece, piece->text);
        } else if (i > 0) {
            row_batch_cancel(machine->rows, TABLE_KERNEL_MESSAGES, piece->key);
        }
        free(piece->text);
    }
    if (as_one_line && line.length > 0) {
        write_line(machine, machine->log_pieces.items, buffer_string(&line));
    }
    buffer_free(&line);
    machine->log_pieces.count = 0;
}

/*
 * A line printed in parts comes as a message, more that begin with a space, and an empty one for
 * its end. Without that end the pieces are lines of their own, as in a stack trace.
 */
static void add_piece(struct machine *machine, int32_t cpu, struct text text)
{
    size_t count = machine->log_pieces.count;
    bool same_cpu = count > 0 && machine->log_pieces.items[0].cpu == cpu;
    if (text.length == 0) {
        write_pieces(machine, same_cpu);
        return;
    }
    if (!same_cpu || text.data[0] != ' ' || count == MAX_LINE_PIECES) {
        write_pieces(machine, false);
    }
    *ARRAY_ADD(machine->log_pieces) = (struct log_piece){take_key(machine, TABLE_KERNEL_MESSAGES),
                                                         cpu, xstrndup(text.data, text.length)};
}

void on_message(struct machine *machine, const struct cpu *cpu, struct text message)
{
    size_t at = 0;
    do {
        const char *newline = memchr(message.data + at, '\n', message.length - at);
        size_t end = newline ? (size_t)(newline - message.data) : message.length;
        add_piece(machine, cpu ? cpu->number : NO_CPU, (struct text){message.data + at, end - at});
        at = end + 1;
    } while (at < message.length);
}

void messages_finish(struct machine *machine)
{
    write_pieces(machine, false);
}

void on_note(struct machine *machine, const struct note_action *action)
{
    ADD_ROW(machine->rows, TABLE_NOTES, note_row) = (struct note_row){
        .ts = is_known(action->dur) ? machine->now : UNKNOWN,
        .dur = action->dur,
        .text = row_text(machine->rows, action->text),
    };
}
