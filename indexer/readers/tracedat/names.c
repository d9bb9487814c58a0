/* The names of threads that a file lists. The sandbox is asked for a block of tids at a time. */
#include "indexer/readers/tracedat/tracedat.h"

static bool ask_for_block(struct dat_trace *trace, uint64_t block)
{
    enum sandbox_outcome outcome = dat_ask(trace, DAT_ASK_NAMES, block);
    for (size_t i = 0; outcome == SANDBOX_ANSWERED && i < DAT_BLOCK_TIDS; i++) {
        const char *name = trace->exchange->names[i];
        if (*name) {
            struct text text =
                text_of(pool_text(&trace->names.pool, name, strnlen(name, DAT_TEXT_BYTES - 1)));
            map_put(&trace->names.by_tid, block * DAT_BLOCK_TIDS + i,
                    pool_copy(&trace->names.pool, &text, sizeof text));
        }
    }
    trace->names.has_block[block] = true;
    return outcome != SANDBOX_GONE;
}

bool dat_thread_name(struct dat_trace *trace, int64_t tid, struct text *name)
{
    *name = text_of("");
    if (tid <= 0 || tid >= DAT_MAX_TIDS) {
        return true;
    }
    uint64_t block = (uint64_t)tid / DAT_BLOCK_TIDS;
    if (!trace->names.has_block[block] && !ask_for_block(trace, block)) {
        return false;
    }
    const struct text *listed = map_get(&trace->names.by_tid, (uint64_t)tid);
    *name = listed ? *listed : *name;
    return true;
}
