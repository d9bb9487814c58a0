#include "indexer/readers/ctf/plan.h"

#include <stdlib.h>

/* Longer text goes to the general decoder. This keeps a run's size far within 32 bits. */
enum {
    MAX_RUN_TEXT_BYTES = 4096,
    MAX_RUN_BITS = 1 << 24
};

static bool is_plain_integer(const struct ctf_node *node)
{
    const struct ctf_type *type = node->type;
    return type->kind == CTF_INTEGER && !node->is_big_endian && !type->is_bit_reversed &&
           !type->is_boolean;
}

static bool is_header_field(const struct ctf_node *node, enum ctf_role role, unsigned bits,
                            unsigned max_alignment)
{
    return is_plain_integer(node) && !node->type->is_signed && node->roles == 1U << role &&
           node->type->bits == bits && node->type->alignment <= max_alignment;
}

/* The structure of `count` members that exactly the ids from `low` to `high` select, or NULL. */
static const struct ctf_node *header_option(const struct ctf_node *variant, uint64_t low,
                                            uint64_t high, uint32_t count)
{
    for (uint32_t i = 0; i < variant->choice_count; i++) {
        const struct ctf_choice *choice = &variant->choices[i];
        if (choice->low == low && choice->high == high &&
            choice->option->type->kind == CTF_STRUCTURE && choice->option->child_count == count) {
            return choice->option;
        }
    }
    return NULL;
}

static void recognise_header(struct ctf_layout *layout)
{
    const struct ctf_node *header = layout->scopes.roots[SCOPE_EVENT_HEADER];
    layout->header_alignment = header ? header->type->alignment : 1;
    if (!header || header->child_count != 2 || layout->header_alignment < 8) {
        return;
    }
    const struct ctf_node *id = &header->children[0];
    const struct ctf_node *variant = &header->children[1];
    bool is_large = id->type->bits == 16;
    if (!is_header_field(id, ROLE_EVENT_CLASS, is_large ? 16 : 5, CTF_MAX_ALIGNMENT) ||
        variant->type->kind != CTF_VARIANT || variant->sources[0] != id ||
        variant->choice_count != 2) {
        return;
    }
    uint64_t escape = low_bits(id->type->bits);
    unsigned max_alignment = is_large ? 8 : 1;
    const struct ctf_node *brief = header_option(variant, 0, escape - 1, 1);
    const struct ctf_node *extended = header_option(variant, escape, escape, 2);
    if (brief && extended && brief->type->alignment <= max_alignment &&
        is_header_field(brief->children, ROLE_TIMESTAMP, is_large ? 32 : 27, max_alignment)) {
        layout->header_form = is_large ? HEADER_LARGE : HEADER_COMPACT;
        layout->has_packed_extension =
            extended->type->alignment == 8 &&
            is_header_field(&extended->children[0], ROLE_EVENT_CLASS, 32, 8) &&
            is_header_field(&extended->children[1], ROLE_TIMESTAMP, 64, 8);
    }
}

const struct ctf_layout *ctf_header_layout(struct ctf_metadata *metadata, struct error *error)
{
    struct ctf_layout layout = {0};
    if (!metadata->header_layout && ctf_bind_scope(metadata, &layout.scopes, SCOPE_PACKET_HEADER,
                                                   metadata->packet_header, error)) {
        metadata->header_layout = pool_copy(&metadata->pool, &layout, sizeof layout);
    }
    return metadata->header_layout;
}

static bool choose_clock(const struct ctf_metadata *metadata,
                         const struct ctf_stream_class *stream_class, struct ctf_layout *layout,
                         struct error *error)
{
    layout->clock.frequency = NS_PER_SECOND;
    layout->has_clock = ctf_has_role(layout->scopes.roles, ROLE_TIMESTAMP);
    const char *name = stream_class->clock ? stream_class->clock : layout->scopes.clock;
    const struct ctf_clock *clock =
        name ? text_map_get(&metadata->clocks, text_of(name)) : metadata->first_clock;
    if (clock && layout->has_clock) {
        layout->clock = *clock;
    }
    return clock || !name || error_set(error, "clock '%s' is not declared", name);
}

static void index_events(struct ctf_metadata *metadata, const struct ctf_stream_class *stream_class,
                         struct ctf_layout *layout)
{
    /* Ids are dense as a rule. Those that are not go without, so the table stays small. */
    uint64_t bound = 16 * stream_class->events.count;
    size_t cursor = 0;
    for (const struct ctf_event_class *event; (event = map_next(&stream_class->events, &cursor));) {
        layout->default_event = stream_class->events.count == 1 ? event->id : 0;
        if (event->id < bound && event->id >= layout->quick_plan_count) {
            layout->quick_plan_count = event->id + 1;
        }
    }
    layout->quick_plans =
        pool_allocate(&metadata->pool, layout->quick_plan_count * sizeof(struct ctf_plan *));
}

/* Keeps the error, so that a class which cannot be compiled is tried only once. */
static const char *remember(struct ctf_metadata *metadata, const struct error *error)
{
    return pool_adopt(&metadata->pool, xstrdup(error->message));
}

const struct ctf_layout *ctf_layout_of(struct ctf_metadata *metadata,
                                       struct ctf_stream_class *stream_class, struct error *error)
{
    if (stream_class->defect) {
        error_set(error, "%s", stream_class->defect);
    }
    if (stream_class->layout || stream_class->defect || !ctf_header_layout(metadata, error)) {
        return stream_class->layout;
    }
    struct ctf_layout layout = *metadata->header_layout;
    if (!ctf_bind_scope(metadata, &layout.scopes, SCOPE_PACKET_CONTEXT,
                        stream_class->packet_context, error) ||
        !ctf_bind_scope(metadata, &layout.scopes, SCOPE_EVENT_HEADER, stream_class->event_header,
                        error) ||
        !choose_clock(metadata, stream_class, &layout, error)) {
        stream_class->defect = remember(metadata, error);
        return NULL;
    }
    recognise_header(&layout);
    index_events(metadata, stream_class, &layout);
    stream_class->layout = pool_copy(&metadata->pool, &layout, sizeof layout);
    return stream_class->layout;
}

struct compiler {
    struct pool *pool;
    ARRAY(struct plan_step) steps;
    struct plan_step step; /* the one being built, with the two lists below */
    ARRAY(struct plan_integer) integers;
    ARRAY(struct plan_text) texts;
    uint32_t value_count;
};

static void end_step(struct compiler *compiler)
{
    struct plan_step *step = &compiler->step;
    step->integer_count = (uint32_t)compiler->integers.count;
    step->integers = pool_copy(compiler->pool, compiler->integers.items,
                               step->integer_count * sizeof *step->integers);
    step->text_count = (uint32_t)compiler->texts.count;
    step->texts =
        pool_copy(compiler->pool, compiler->texts.items, step->text_count * sizeof *step->texts);
    if (step->alignment > 1 || step->general || compiler->steps.count == 0) {
        *ARRAY_ADD(compiler->steps) = *step;
    }
    *step = (struct plan_step){.alignment = 1};
    compiler->integers.count = 0;
    compiler->texts.count = 0;
}

/* Padding is known in advance only up to the alignment that the run began with. */
static void align_run(struct compiler *compiler, uint32_t alignment)
{
    struct plan_step *step = &compiler->step;
    if (step->bits > MAX_RUN_BITS || (alignment > step->alignment && step->bits > 0)) {
        end_step(compiler);
    }
    if (alignment > step->alignment) {
        step->alignment = alignment;
    }
    step->bits = (uint32_t)align_up(step->bits, alignment);
}

static void compile_field(struct compiler *compiler, const struct ctf_node *node)
{
    const struct ctf_type *type = node->type;
    struct plan_step *step = &compiler->step;
    uint32_t value = compiler->value_count++;
    if (is_plain_integer(node) && !node->is_source && type->bits % 8 == 0 &&
        (type->alignment >= 8 || step->alignment >= 8)) {
        align_run(compiler, type->alignment < 8 ? 8 : type->alignment);
        *ARRAY_ADD(compiler->integers) = (struct plan_integer){
            .mask = low_bits(type->bits),
            .sign = (uint64_t)type->is_signed << (type->bits - 1),
            .offset = step->bits / 8,
            .value = value,
        };
        step->bits += type->bits;
    } else if (type->kind == CTF_TEXT && type->bits == 8 && !type->location && type->length > 0 &&
               type->length <= MAX_RUN_TEXT_BYTES) {
        align_run(compiler, type->alignment);
        *ARRAY_ADD(compiler->texts) =
            (struct plan_text){step->bits / 8, (uint32_t)type->length, value};
        step->bits += (uint32_t)type->length * 8;
    } else {
        step->general = node;
        step->general_value = value;
        end_step(compiler);
    }
}

static struct ctf_plan *compile(struct pool *pool, const struct ctf_scopes *scopes)
{
    struct compiler compiler = {.pool = pool, .step.alignment = 1};
    for (enum ctf_scope scope = SCOPE_COMMON_CONTEXT; scope < SCOPE_COUNT; scope++) {
        const struct ctf_node *root = scopes->roots[scope];
        if (root) {
            align_run(&compiler, root->type->alignment);
            for (uint32_t i = 0; i < root->child_count; i++) {
                compile_field(&compiler, &root->children[i]);
            }
        }
    }
    end_step(&compiler);
    struct ctf_plan *plan =
        pool_allocate(pool, sizeof *plan + compiler.steps.count * sizeof *plan->steps);
    plan->slot_count = scopes->slot_count;
    for (; plan->step_count < compiler.steps.count; plan->step_count++) {
        plan->steps[plan->step_count] = compiler.steps.items[plan->step_count];
    }
    plan->is_fixed = plan->step_count == 1 && !plan->steps[0].general;
    free(compiler.steps.items);
    free(compiler.integers.items);
    free(compiler.texts.items);
    return plan;
}

const struct ctf_plan *ctf_plan_of(struct ctf_metadata *metadata, struct ctf_event_class *event,
                                   struct error *error)
{
    if (event->defect) {
        error_set(error, "%s", event->defect);
    }
    if (event->plan || event->defect) {
        return event->plan;
    }
    /* The common context is bound for each event, since each may take lengths from it. */
    const struct ctf_layout *layout = event->stream_class->layout;
    struct ctf_scopes scopes = layout->scopes;
    if (!ctf_bind_scope(metadata, &scopes, SCOPE_COMMON_CONTEXT,
                        event->stream_class->common_context, error) ||
        !ctf_bind_scope(metadata, &scopes, SCOPE_EVENT_CONTEXT, event->context, error) ||
        !ctf_bind_scope(metadata, &scopes, SCOPE_PAYLOAD, event->payload, error)) {
        error_wrap(error, "in the metadata of event %s", event->name);
        event->defect = remember(metadata, error);
        return NULL;
    }
    struct ctf_plan *plan = compile(&metadata->pool, &scopes);
    plan->type = event->type;
    event->plan = plan;
    if (event->id < layout->quick_plan_count && !scopes.uses_event_header) {
        layout->quick_plans[event->id] = plan;
    }
    return plan;
}
