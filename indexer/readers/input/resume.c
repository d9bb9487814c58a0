#include "indexer/readers/resume.h"

#include "indexer/readers/ctf/growth.h"
#include "indexer/readers/input/input.h"

bool input_can_grow(const struct input *input)
{
    return input->opening.can_grow;
}

int64_t input_settled_until(const struct input *input)
{
    return input->history.settled_until;
}

struct input_mark input_start(const struct input *input)
{
    return input->history.mark;
}

bool input_has_news(const struct input *input)
{
    return input->history.has_news;
}

bool input_save(struct input *input, struct input_mark mark, struct codec *codec,
                struct error *error)
{
    if (!input_can_grow(input)) {
        return error_set(error, "this trace cannot be appended to: " ONLY_CTF_GROWS);
    }
    if (mark.ts < input->history.mark.ts || mark.ts > FOREVER - 2) {
        return error_set(error, "the point to resume from lies outside the trace");
    }
    catalog_transfer(input->opening.catalog, codec);
    ctf_save_history(input->traces, &input->opening, mark, codec);
    return true;
}

struct input *input_reopen(const char *const *paths, size_t path_count, enum reader_choice choice,
                           struct catalog *catalog, struct codec *saved, struct error *error)
{
    struct input *input = input_new(choice, catalog);
    struct ctf_history *history = &input->history;
    catalog_transfer(catalog, saved);
    size_t known_types = catalog->types.count;
    ctf_history_transfer(history, &input->opening.pool, saved);
    history->is_reopened = true;
    if (saved->has_failed ? !error_set(error, "the point to resume from is damaged; index anew")
                          : !input_find_traces(input, paths, path_count, error)) {
        input_close(input);
        return NULL;
    }
    history->has_news |= history->has_failed_to_read || catalog->types.count > known_types;
    return input;
}
