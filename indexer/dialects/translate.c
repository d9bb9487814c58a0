#include "indexer/dialects/translator.h"

#include <stdlib.h>

#include "indexer/dialects/capabilities.h"

enum {
    SECTOR_BYTES = 512,
    PAGE_FAULT_VECTOR = 14,
    /* The kernel's MAX_PID_NS_LEVEL, and the root. */
    MAX_NAMESPACE_LEVELS = 33,
};

struct translator *translator_new(const struct catalog *catalog, const char *arch,
                                  struct machine *machine)
{
    struct translator *translator = xcalloc(1, sizeof *translator);
    translator->machine = machine;
    translator->architecture = arch ? architecture_named(arch) : architecture_of(catalog);
    bind_mapping_calls(catalog);
    return translator;
}

void translator_free(struct translator *translator)
{
    if (translator) {
        map_free(&translator->numbered_calls, free);
        buffer_free(&translator->joined_text);
        free(translator->stack_entries.items);
        free(translator->integers.items);
        free(translator);
    }
}

const char *translator_arch(const struct translator *translator)
{
    return architecture_name(translator->architecture);
}

void translator_finish(struct translator *translator, const struct catalog *catalog,
                       struct row_batch *rows)
{
    add_capabilities(catalog, rows);
    report_partial_stacks(translator);
    if (translator->unnamed_calls > 0) {
        const struct data_issue unnamed = {
            .kind = "missing_context",
            .cpu = NO_CPU,
            .count = translator->unnamed_calls,
            .detail = text_of(translator->architecture
                                  ? "calls with a number that the architecture does not name "
                                    "are shown as syscall_N"
                                  : "the trace does not show its architecture, so calls that it "
                                    "only numbers are shown as syscall_N; give --arch"),
        };
        machine_note_fault(translator->machine, UNKNOWN, &unnamed);
    }
}

static int64_t prio_of(const struct fields *fields, enum role role)
{
    const struct binding *binding = fields->type->binding;
    int64_t prio = int_of(fields, role);
    return prio == UNKNOWN ? UNKNOWN : prio + binding->dialect->prio_offset;
}

static struct task task_of(const struct fields *fields)
{
    return (struct task){int_of(fields, ROLE_TID), prio_of(fields, ROLE_PRIO),
                         text_in(fields, ROLE_NAME)};
}

static struct task other_task_of(const struct fields *fields)
{
    return (struct task){int_of(fields, ROLE_OTHER_TID), prio_of(fields, ROLE_OTHER_PRIO),
                         text_in(fields, ROLE_OTHER_NAME)};
}

static struct switch_action switch_of(struct translator *translator, const struct fields *fields)
{
    if (translator->decoder_producer != fields->type->producer) {
        translator->decoder_producer = fields->type->producer;
        translator->state_decoder = state_decoder_for(fields->type->producer);
    }
    int64_t state = integer_of(fields, ROLE_STATE);
    return (struct switch_action){
        .prev = other_task_of(fields),
        .next = task_of(fields),
        .prev_state = state == UNKNOWN ? decode_state_letters(text_in(fields, ROLE_LETTERS))
                                       : decode_prev_state(&translator->state_decoder, state),
    };
}

static struct fork_action fork_of(const struct fields *fields)
{
    int64_t vtids[MAX_NAMESPACE_LEVELS];
    size_t levels = json_integers(text_in(fields, ROLE_LIST), vtids, COUNT_OF(vtids));
    return (struct fork_action){
        .parent = other_task_of(fields),
        .child = task_of(fields),
        .parent_pid = int_of(fields, ROLE_OTHER_PID),
        .child_pid = int_of(fields, ROLE_PID),
        .flags = integer_of(fields, ROLE_VALUE),
        .child_namespace = {levels ? vtids[levels - 1] : UNKNOWN, UNKNOWN,
                            integer_of(fields, ROLE_NAMESPACE),
                            levels ? (int64_t)levels - 1 : UNKNOWN},
    };
}

static struct dump_thread_action dumped_thread_of(const struct fields *fields)
{
    return (struct dump_thread_action){
        .task = task_of(fields),
        .pid = int_of(fields, ROLE_PID),
        .ppid = int_of(fields, ROLE_OTHER_PID),
        .state = lttng_dump_state(integer_of(fields, ROLE_STATE)),
        .has_no_memory = integer_of(fields, ROLE_TYPE) == 1,
        .table_address = integer_of(fields, ROLE_ADDRESS),
        .namespace_ids = {int_of(fields, ROLE_VTID), int_of(fields, ROLE_VPID),
                          integer_of(fields, ROLE_NAMESPACE), integer_of(fields, ROLE_LEVEL)},
    };
}

static struct dump_file_action dumped_file_of(const struct fields *fields)
{
    bool has_flags = fields->slots[ROLE_FLAGS] != NO_SLOT &&
                     fields->type->fields[fields->slots[ROLE_FLAGS]].kind == FIELD_INTEGER;
    return (struct dump_file_action){
        .pid = int_of(fields, ROLE_PID),
        .table_address = integer_of(fields, ROLE_ADDRESS),
        .fd = integer_of(fields, ROLE_FD),
        .flags = has_flags ? integer_of(fields, ROLE_FLAGS) : UNKNOWN,
        .path = path_in(fields, ROLE_PATH),
    };
}

static struct interrupt_action interrupt_of(const struct binding *binding,
                                            const struct fields *fields)
{
    bool is_fault = binding->kind == ACTION_PAGE_FAULT;
    return (struct interrupt_action){
        .kind = is_fault ? CONTEXT_TRAP : binding->rule->interrupt_kind,
        .is_vector = binding->rule->is_vector,
        .number = is_fault ? PAGE_FAULT_VECTOR : integer_of(fields, ROLE_NUMBER),
        .name = binding->label ? text_of(binding->label) : text_in(fields, ROLE_NAME),
        .source = binding->rule->source,
    };
}

static struct block_action request_of(const struct fields *fields)
{
    int64_t sectors = (uint32_t)integer_of(fields, ROLE_SECTORS);
    return (struct block_action){
        .device = (uint32_t)integer_of(fields, ROLE_NUMBER),
        .sector = integer_of(fields, ROLE_SECTOR),
        .bytes = sectors * SECTOR_BYTES,
        .error = integer_of(fields, ROLE_VALUE),
        .operation = fields->slots[ROLE_LETTERS] != NO_SLOT
                         ? tracepoint_block_operation(text_in(fields, ROLE_LETTERS), sectors)
                         : lttng_block_operation(integer_of(fields, ROLE_TYPE), sectors),
        .name = text_in(fields, ROLE_NAME),
    };
}

/* The oldest kernels give a message that wraps around their buffer in two parts. */
static struct text message_of(struct translator *translator, const struct fields *fields)
{
    struct text first = text_in(fields, ROLE_NAME);
    struct text second = text_in(fields, ROLE_OTHER_NAME);
    if (second.length == 0) {
        return first;
    }
    struct buffer *joined = &translator->joined_text;
    joined->length = 0;
    buffer_append(joined, first.data, first.length);
    buffer_append(joined, second.data, second.length);
    return (struct text){joined->data, joined->length};
}

static void translate_uncommon(struct translator *translator, const struct binding *binding,
                               const struct fields *fields)
{
    struct action *action = &translator->action;
    int64_t value = integer_of(fields, ROLE_VALUE);
    switch (binding->kind) {
    case ACTION_FORK:
        action->fork = fork_of(fields);
        break;
    case ACTION_EXEC:
        action->exec = (struct exec_action){
            int_of(fields, ROLE_TID), int_of(fields, ROLE_OTHER_TID), path_in(fields, ROLE_PATH)};
        break;
    case ACTION_RENAME:
        action->task = (struct task_action){.task = task_of(fields),
                                            .target_cpu = UNKNOWN,
                                            .is_exec = integer_of(fields, ROLE_ARGUMENT) > 0};
        break;
    case ACTION_DUMP_THREAD:
    case ACTION_DUMP_NAMESPACE:
        action->dump_thread = dumped_thread_of(fields);
        break;
    case ACTION_CALL_ARGUMENTS:
        action->call_entry = (struct call_entry_action){.fd = integer_of(fields, ROLE_FD),
                                                        .path = path_in(fields, ROLE_PATH)};
        break;
    case ACTION_DUMP_FILE:
        action->dump_file = dumped_file_of(fields);
        break;
    case ACTION_MODULE:
        action->module = (struct module_action){binding->label, text_in(fields, ROLE_NAME), value};
        break;
    case ACTION_MESSAGE:
        action->message = message_of(translator, fields);
        break;
    case ACTION_NOTE:
        action->note = (struct note_action){text_in(fields, ROLE_NAME),
                                            value >= 0 && value <= MAX_TRACE_DUR ? value : UNKNOWN};
        break;
    case ACTION_RESUME:
        break;
    case ACTION_SIGNAL:
        action->signal =
            (struct signal_action){integer_of(fields, ROLE_NUMBER), int_of(fields, ROLE_TID)};
        break;
    case ACTION_CPU_FREQUENCY:
        action->counter = (struct counter_action){integer_of(fields, ROLE_CPU), (uint32_t)value};
        break;
    case ACTION_CPU_IDLE:
        /* Leaving idle is -1, recorded without its sign. */
        action->counter = (struct counter_action){integer_of(fields, ROLE_CPU), (int32_t)value};
        break;
    case ACTION_DUMP_DEVICE:
    case ACTION_BLOCK_INSERT:
    case ACTION_BLOCK_ISSUE:
    case ACTION_BLOCK_REQUEUE:
    case ACTION_BLOCK_COMPLETE:
        action->block = request_of(fields);
        break;
    default:
        translate_program(translator, fields);
    }
}

static const struct event_context *context_of(struct translator *translator,
                                              const struct binding *binding, struct fields fields)
{
    fields.slots = binding->context_slots;
    translator->context = (struct event_context){
        .tid = int_of(&fields, ROLE_TID),
        .pid = int_of(&fields, ROLE_PID),
        .ppid = int_of(&fields, ROLE_OTHER_PID),
        .vtid = int_of(&fields, ROLE_VTID),
        .vpid = fields.type->general ? fields.type->vpid : int_of(&fields, ROLE_VPID),
        .pid_ns = integer_of(&fields, ROLE_NAMESPACE),
        .name = text_in(&fields, ROLE_NAME),
        .is_user_space = binding->dialect->is_user_space,
        .has_stale_name = binding->dialect->has_stale_names,
        .kind = tracepoint_context_kind(integer_of(&fields, ROLE_TYPE)),
    };
    translator->context.tid = translator->context.tid < 0 ? UNKNOWN : translator->context.tid;
    translator->context.pid = translator->context.pid < 0 ? UNKNOWN : translator->context.pid;
    translator->action.stack = binding->has_stack ? translate_stack(translator, &fields) : NULL;
    if (translator->action.stack && binding->rule && binding->rule->starts_in_wrapper &&
        translator->stack.count > 1) {
        translator->stack.entries++;
        translator->stack.count--;
    }
    return &translator->context;
}

const struct action *translate(struct translator *translator, const struct event_batch *batch,
                               const struct event *event, int64_t event_id)
{
    struct binding *binding = event->type->binding;
    const struct fields fields = {event->type, batch, batch_values(batch, event), binding->slots};
    struct action *action = &translator->action;
    binding->was_seen = true;
    action->kind = binding->kind;
    action->stack = NULL;
    action->context = binding->has_context ? context_of(translator, binding, fields) : NULL;
    switch (binding->kind) {
    case ACTION_NONE:
        return action;
    case ACTION_CALL_ENTRY:
        translate_call_entry(translator, binding, &fields, event_id);
        break;
    case ACTION_CALL_EXIT:
        translate_call_exit(translator, binding, &fields);
        break;
    case ACTION_SWITCH:
        action->context_switch = switch_of(translator, &fields);
        break;
    case ACTION_WAKING:
    case ACTION_WAKEUP:
    case ACTION_WAKEUP_NEW:
    case ACTION_MIGRATE:
    case ACTION_EXIT:
    case ACTION_FREE:
        action->task = (struct task_action){.task = task_of(&fields),
                                            .target_cpu = integer_of(&fields, ROLE_CPU)};
        break;
    case ACTION_INTERRUPT_ENTRY:
    case ACTION_INTERRUPT_EXIT:
    case ACTION_PAGE_FAULT:
    case ACTION_DUMP_INTERRUPT:
    case ACTION_SERVE:
        action->interrupt = interrupt_of(binding, &fields);
        break;
    default:
        translate_uncommon(translator, binding, &fields);
    }
    if (binding->rule && binding->rule->amend) {
        binding->rule->amend(action);
    }
    return action;
}
