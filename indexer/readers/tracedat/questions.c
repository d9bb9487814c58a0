/* Puts questions to the sandbox, one at a time. */
#include "indexer/readers/tracedat/tracedat.h"

static void collect_awaited(struct dat_trace *trace)
{
    struct dat_batch *batch = trace->awaited;
    if (!batch) {
        return;
    }
    trace->awaited = NULL;
    const struct dat_exchange *exchange = trace->exchange;
    batch->outcome = sandbox_receive(&trace->sandbox);
    batch->next_page = exchange->page;
    size_t length = exchange->entry_bytes;
    if (length > sizeof exchange->entries) {
        batch->outcome = SANDBOX_GONE;
    } else {
        buffer_append(&batch->entries, exchange->entries, length);
    }
}

static void write_question(struct dat_trace *trace, enum dat_question question, uint64_t subject)
{
    collect_awaited(trace);
    trace->exchange->question = question;
    trace->exchange->subject = subject;
    trace->exchange->entry_bytes = 0;
}

enum sandbox_outcome dat_ask(struct dat_trace *trace, enum dat_question question, uint64_t subject)
{
    write_question(trace, question, subject);
    /* To learn the clock, it opens the file again. */
    return sandbox_ask(&trace->sandbox, question == DAT_ASK_CLOCK ? SANDBOX_OPENING_SECONDS
                                                                  : SANDBOX_ANSWER_SECONDS);
}

void dat_order_batch(struct dat_trace *trace, size_t buffer_index, uint64_t page,
                     struct dat_batch *batch)
{
    write_question(trace, DAT_ASK_ENTRIES, buffer_index);
    trace->exchange->page = page;
    batch->entries.length = 0;
    batch->outcome = SANDBOX_GONE;
    trace->awaited = sandbox_send(&trace->sandbox, SANDBOX_ANSWER_SECONDS) ? batch : NULL;
}

void dat_await_batch(struct dat_trace *trace, const struct dat_batch *batch)
{
    if (trace->awaited == batch) {
        collect_awaited(trace);
    }
}
