#include "indexer/readers/ctf/sprint.h"

void sprint(struct ctf_decoder *decoder, const struct ctf_layout *layout, struct found_event *found,
            int64_t latest, int32_t cpu, struct event_batch *batch)
{
    if (layout->clock.frequency != NS_PER_SECOND) {
        return;
    }
    /* Copies, since any store of a value might otherwise have changed them. */
    const struct ctf_layout fixed = *layout;
    struct ctf_decoder ahead;
    ahead.data = decoder->data;
    ahead.data_start = decoder->data_start;
    ahead.limit = decoder->limit;
    uint64_t at = decoder->at;
    uint64_t clock = decoder->clock;
    struct found_event current = *found;
    struct event *event = batch->events + batch->count;
    size_t first = batch->values.count;
    size_t values_limit = batch->values.capacity < BATCH_BYTES / sizeof(union value)
                              ? batch->values.capacity
                              : BATCH_BYTES / sizeof(union value);

    while (current.plan->is_fixed && event < batch->events + BATCH_EVENTS - 1) {
        const struct plan_step *step = current.plan->steps;
        const struct event_type *type = current.plan->type;
        uint64_t payload = align_up(at, step->alignment);
        uint64_t next_start = payload + step->bits;
        uint64_t id = 0;
        int64_t ts = 0;
        ahead.at = next_start;
        ahead.clock = clock;
        if (!read_lttng_header(&ahead, &fixed, &id) || id >= fixed.quick_plan_count ||
            !fixed.quick_plans[id] ||
            __builtin_add_overflow(fixed.clock.offset, ahead.clock, &ts) || ts < current.ts ||
            ts > latest || first + type->field_count > values_limit ||
            (step->text_count > 0 && batch->text.length >= BATCH_BYTES)) {
            break;
        }
        *event++ = (struct event){current.ts, type, (uint32_t)first, cpu};
        if (type->needs_values) {
            read_run(step, decoder_bytes(&ahead, payload), &batch->text,
                     batch->values.items + first);
            first += type->field_count;
        }
        current = (struct found_event){fixed.quick_plans[id], next_start, ts};
        at = ahead.at;
        clock = ahead.clock;
    }
    decoder->at = at;
    decoder->clock = clock;
    ARRAY_RESERVE(decoder->slots, current.plan->slot_count);
    *found = current;
    batch->count = (size_t)(event - batch->events);
    batch->values.count = first;
}
