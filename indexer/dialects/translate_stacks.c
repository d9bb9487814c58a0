/* The call stacks that come with events. */
#include "indexer/dialects/translator.h"

enum {
    /* Further frames are dropped, and the stack is marked as cut. */
    MAX_STACK_ENTRIES = 4096,

    /* The highest addresses hold no code, and serve as marks. */
    LOWEST_MARK = -4095,
    MARK_KERNEL = -128,
    MARK_USER = -512,
    MARK_USER_ELSEWHERE = -640,
};

void translate_integers(struct translator *translator, struct text json)
{
    size_t most = json.length / 2 + 1;
    ARRAY_RESERVE(translator->integers, most);
    translator->integers.count = json_integers(json, translator->integers.items, most);
}

static void add_entry(struct translator *translator, struct stack_entry entry)
{
    if (translator->stack_entries.count == MAX_STACK_ENTRIES) {
        translator->stack.is_cut = true;
    } else if (entry.address != 0) {
        *ARRAY_ADD(translator->stack_entries) = entry;
    }
}

/*
 * Returns how many frames the list had. A list of the kernel's frames alone was made by a call, so
 * even its first is a return address.
 */
static size_t add_entries(struct translator *translator, struct text json, bool is_kernel)
{
    translate_integers(translator, json);
    bool is_return = is_kernel;
    size_t frames = 0;
    for (size_t i = 0; i < translator->integers.count && !translator->stack.is_cut; i++) {
        int64_t address = translator->integers.items[i];
        if (address == MARK_KERNEL || address == MARK_USER) {
            is_kernel = address == MARK_KERNEL;
            is_return = false;
        } else if ((address < 0 && address >= LOWEST_MARK) || address == UINT32_MAX) {
            /* As for a guest's frames, or an unwinder that gave up: no more can be known. */
            translator->stack.is_cut = true;
            translator->stacks_without_user_callers += address == MARK_USER_ELSEWHERE;
        } else {
            add_entry(translator, (struct stack_entry){.address = (uint64_t)address,
                                                       .is_kernel = is_kernel,
                                                       .is_return = is_return});
            is_return = true;
            frames++;
        }
    }
    return frames;
}

/* Where the tracer does not say. A kernel that lies lower is taken for a program, with no names. */
static bool is_kernel_address(const struct translator *translator, uint64_t address)
{
    return architecture_is_32_bit(translator->architecture) && address <= UINT32_MAX
               ? address >= 0xc0000000
               : address >> 56 == 0xff;
}

/* An empty part has no data. */
static struct text take_part(struct text *rest, char separator)
{
    const char *end = rest->length ? memchr(rest->data, separator, rest->length) : NULL;
    size_t length = end ? (size_t)(end - rest->data) : rest->length;
    struct text part = {length ? rest->data : NULL, length};
    *rest = end ? (struct text){end + 1, rest->length - length - 1} : (struct text){0};
    return part;
}

static uint64_t hex_value(struct text digits)
{
    uint64_t value = 0;
    for (size_t i = 0; i < digits.length; i++) {
        char digit = digits.data[i];
        value = value << 4 | ((digit <= '9' ? digit : digit + 9) & 0xf);
    }
    return value;
}

static size_t add_named_entries(struct translator *translator, struct text lines)
{
    uint64_t innermost = 0; /* of the kernel's part, or of the user's */
    bool was_kernel = true;
    size_t frames = 0;
    for (; lines.length > 0; frames++) {
        struct text line = take_part(&lines, '\n');
        struct stack_entry entry = {.address = hex_value(take_part(&line, '\t'))};
        if (entry.address >= (uint64_t)LOWEST_MARK) {
            translator->stack.is_cut = true;
            break;
        }
        entry.function = take_part(&line, '\t');
        entry.object = take_part(&line, '\t');
        bool is_core = text_equals(entry.object, text_of("[kernel.kallsyms]"));
        entry.is_kernel = is_core || (was_kernel && is_kernel_address(translator, entry.address));
        /* Inlined functions repeat an address. */
        innermost = frames == 0 || entry.is_kernel != was_kernel ? entry.address : innermost;
        entry.is_return = entry.address != innermost;
        was_kernel = entry.is_kernel;
        if (entry.is_kernel && !entry.function.data) {
            entry.object = (struct text){0}; /* so that --kallsyms is tried */
        } else if (is_core) {
            entry.object = text_of("[kernel]");
        }
        add_entry(translator, entry);
    }
    return frames;
}

static bool enters_interrupt(struct text function)
{
    static const char *const parts[] = {"asm_", "int", "irq", "fault", "exception", "el1"};
    for (size_t i = 0; function.data && i < COUNT_OF(parts); i++) {
        if (memmem(function.data, function.length, parts[i], strlen(parts[i]))) {
            return true;
        }
    }
    return false;
}

static bool leads_to_lttng(const struct code_place *place)
{
    return text_starts_with(place->module, "lttng_") ||
           text_starts_with(place->function, "__traceiter_");
}

static const struct recorded_stack *finish_stack(struct translator *translator)
{
    struct recorded_stack *stack = &translator->stack;
    stack->entries = translator->stack_entries.items;
    stack->count = translator->stack_entries.count;
    stack->enters_interrupt = enters_interrupt;
    return stack->count > 0 ? stack : NULL;
}

const struct recorded_stack *translate_stack(struct translator *translator,
                                             const struct fields *contexts)
{
    struct recorded_stack *stack = &translator->stack;
    *stack = (struct recorded_stack){.event = text_of(contexts->type->name)};
    translator->stack_entries.count = 0;
    add_entries(translator, text_in(contexts, ROLE_KERNEL_STACK), true);
    stack->is_tracers_own = translator->stack_entries.count > 0 ? leads_to_lttng : NULL;
    size_t frames = add_entries(translator, text_in(contexts, ROLE_STACK), false) +
                    add_named_entries(translator, text_in(contexts, ROLE_NAMED_STACK));
    const struct binding *binding = contexts->type->binding;
    stack->is_cut |= frames > 0 && frames == binding->dialect->stack_limit;
    int64_t caller = integer_of(contexts, ROLE_CALLER);
    if (translator->stack_entries.count == 0 && caller != UNKNOWN && caller != 0) {
        *ARRAY_ADD(translator->stack_entries) =
            (struct stack_entry){.address = (uint64_t)caller, .is_return = true};
        stack->is_caller_only = true;
    }
    return finish_stack(translator);
}

const struct recorded_stack *stack_of_address(struct translator *translator, int64_t address)
{
    translator->stack = (struct recorded_stack){0};
    translator->stack_entries.count = 0;
    add_entry(translator,
              (struct stack_entry){.address = (uint64_t)address,
                                   .is_kernel = is_kernel_address(translator, (uint64_t)address)});
    return finish_stack(translator);
}

void report_partial_stacks(struct translator *translator)
{
    static const char advice[] =
        "call chains lack their callers in the program, which perf left to be worked out later; "
        "record with --call-graph fp, or index the output of perf script";
    if (translator->stacks_without_user_callers > 0) {
        machine_note_fault(translator->machine, UNKNOWN,
                           &(struct data_issue){"missing_context", NO_CPU, 0,
                                                translator->stacks_without_user_callers,
                                                text_of(advice)});
        machine_warn(translator->machine, advice);
    }
}
