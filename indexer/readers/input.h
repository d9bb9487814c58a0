/* The inside of an input, for input.c and resume.c. */
#pragma once

#include "indexer/readers/ctf/history.h"

struct input {
    struct opening opening;
    const struct format *format;
    void *traces;
    ARRAY(char *) unpacked; /* temporary folders */
    struct text_map visited;
    struct ctf_history history;
};

/* The two halves of input_open(). Whatever the result, it ends in input_close(). */
struct input *input_new(enum reader_choice choice, struct catalog *catalog);
bool input_find_traces(struct input *input, const char *const *paths, size_t path_count,
                       struct error *error);
