/* Hands the traces that were found to their format, and starts passes over them. */
#include "indexer/readers/input/input.h"

#include <stdlib.h>

#include "common/temporary.h"
#include "common/watch.h"
#include "indexer/readers/ctf/growth.h"
#include "indexer/readers/merge.h"

struct input *input_new(enum reader_choice choice, struct catalog *catalog)
{
    struct input *input = xcalloc(1, sizeof *input);
    input->opening.choice = choice;
    input->opening.catalog = catalog;
    input->opening.history = &input->history;
    ctf_history_init(&input->history);
    return input;
}

bool input_find_traces(struct input *input, const char *const *paths, size_t path_count,
                       struct error *error)
{
    bool ok = path_count > 0 || error_set(error, "no trace was named");
    for (size_t i = 0; ok && i < path_count; i++) {
        ok = input_search(input, paths[i], error);
    }
    if (!ok || !input->format) {
        return false;
    }
    if (input->history.is_reopened && input->format != &ctf_format) {
        return error_set(error, "%s is %s, and cannot be appended: " ONLY_CTF_GROWS,
                         input->opening.files.items[0].name, input->format->name);
    }
    input->traces = input->format->open(&input->opening, error);
    return input->traces != NULL;
}

struct input *input_open(const char *const *paths, size_t path_count, enum reader_choice choice,
                         struct catalog *catalog, struct error *error)
{
    struct input *input = input_new(choice, catalog);
    if (!input_find_traces(input, paths, path_count, error)) {
        /* In case a change is the cause. Once closed, what was unpacked would seem lost. */
        watch_look_again();
        input_close(input);
        return NULL;
    }
    return input;
}

const struct input_info *input_info(const struct input *input)
{
    return &input->opening.info;
}

const char *input_omission(const struct input *input, size_t index)
{
    return index < input->omissions.count ? input->omissions.items[index] : NULL;
}

void input_close(struct input *input)
{
    if (!input) {
        return;
    }
    if (input->traces) {
        input->format->close(input->traces);
    }
    for (size_t i = 0; i < input->unpacked.count; i++) {
        temporary_remove(input->unpacked.items[i]);
    }
    free(input->unpacked.items);
    free(input->omissions.items);
    text_map_free(&input->visited, NULL);
    free(input->opening.files.items);
    free(input->opening.damage.items);
    ctf_history_free(&input->history);
    pool_free(&input->opening.pool);
    free(input);
}

struct reader *input_read(struct input *input, struct error *error)
{
    struct stream_list streams = {0};
    if (!input->format->start(input->traces, &streams, error)) {
        stream_list_free(&streams);
        return NULL;
    }
    const struct opening *opening = &input->opening;
    *ARRAY_ADD(streams.all) =
        stream_of_faults(CAUSE_DAMAGED_INPUT, opening->damage.items, opening->damage.count);
    for (size_t i = 0; i < streams.all.count; i++) {
        struct stream *stream = streams.all.items[i];
        if (stream->placed_at == NO_TIME) {
            stream->placed_at = ctf_late_time(&input->history);
        }
    }
    struct reader *reader = merge_open(streams, input->opening.info.bytes, error);
    struct input_mark mark = input->history.mark;
    if (reader && mark.ts != NO_TIME && !merge_skip(reader, mark.ts, mark.skipped, error)) {
        reader_close(reader);
        return NULL;
    }
    return reader;
}
