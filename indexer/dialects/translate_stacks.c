/* The call stacks that come with events. */
#include "indexer/dialects/translator.h"

enum {
    /* Further frames are dropped, and the stack is marked as cut. */
    MAX_STACK_ENTRIES = 4096,

    /* The highest addresses hold no code, and serve as marks. */
    LOWEST_MARK = -4095,
    MARK_KERNEL = -128,
    MARK_USER = -512,
};

void translate_integers(struct translator *translator, struct text json)
{
    size_t most = json.length / 2 + 1;
    ARRAY_RESERVE(translator->integers, most);
    translator->integers.count = json_integers(json, translator->integers.items, most);
}

/* Any other mark, as for a guest's frames or an unwinder that gave up, ends what can be known. */
static void add_entries(struct translator *translator, struct text json, bool is_kernel)
{
    translate_integers(translator, json);
    bool is_return = false;
    for (size_t i = 0; i < translator->integers.count; i++) {
        int64_t address = translator->integers.items[i];
        if (address == MARK_KERNEL || address == MARK_USER) {
            is_kernel = address == MARK_KERNEL;
            is_return = false;
        } else if ((address < 0 && address >= LOWEST_MARK) || address == UINT32_MAX ||
                   translator->stack_entries.count == MAX_STACK_ENTRIES) {
            translator->stack.is_cut = true;
            return;
        } else if (address != 0) {
            *ARRAY_ADD(translator->stack_entries) = (struct stack_entry){
                .address = (uint64_t)address, .is_kernel = is_kernel, .is_return = is_return};
            is_return = true;
        }
    }
}

const struct recorded_stack *translate_stack(struct translator *translator,
                                             const struct fields *contexts)
{
    struct recorded_stack *stack = &translator->stack;
    *stack = (struct recorded_stack){.event = text_of(contexts->type->name)};
    translator->stack_entries.count = 0;
    add_entries(translator, text_in(contexts, ROLE_KERNEL_STACK), true);
    if (!stack->is_cut) {
        add_entries(translator, text_in(contexts, ROLE_STACK), false);
    }
    int64_t caller = integer_of(contexts, ROLE_CALLER);
    if (translator->stack_entries.count == 0 && caller != UNKNOWN && caller != 0) {
        *ARRAY_ADD(translator->stack_entries) =
            (struct stack_entry){.address = (uint64_t)caller, .is_return = true};
        stack->is_caller_only = true;
    }
    stack->entries = translator->stack_entries.items;
    stack->count = translator->stack_entries.count;
    return stack->count > 0 ? stack : NULL;
}
