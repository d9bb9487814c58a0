/* The inside of an input, for the files that make one. */
#pragma once

#include "indexer/readers/ctf/history.h"

struct input {
    struct opening opening;
    const struct format *format;
    void *traces;
    ARRAY(char *) unpacked;        /* temporary folders */
    ARRAY(const char *) omissions; /* see input_omission() */
    struct text_map visited;
    struct ctf_history history;
};

/* Adds what is under a path to the opening's files. The first trace settles the format. */
bool input_search(struct input *input, const char *given, struct error *error);

/* The two halves of input_open(). Whatever the result, it ends in input_close(). */
struct input *input_new(enum reader_choice choice, struct catalog *catalog);
bool input_find_traces(struct input *input, const char *const *paths, size_t path_count,
                       struct error *error);
