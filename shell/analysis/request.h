/* An analysis with values for its parameters, and the statement that these make. */
#pragma once

#include "shell/analysis/analysis.h"

struct parameter_value {
    const char *text; /* as it was given; NULL if there is none */
    int64_t number;   /* unless the parameter is text; -1 for a limit of "all" */
};

struct request {
    const struct analysis *analysis;
    struct parameter_value *values; /* one for each parameter */
    bool has_window;                /* to write in place of window_start() and window_end() */
    int64_t from_ts, to_ts;
};

/* The assignments must outlive it. Whether or not it succeeds, request_free() follows. */
bool request_parse(struct request *request, const char *name, const word_list *assignments,
                   struct error *error);
void request_free(struct request *request);

/* Whether it has the parameters that it cannot run without. */
bool request_is_complete(const struct request *request, struct error *error);

/* The statement with no parameter left in it. The caller frees it. */
char *request_sql(const struct request *request);

#define ROW_LIMIT_FORM "a number from 1, or all"

/* Gives -1 for "all". */
bool row_limit_parse(const char *text, int64_t *limit);
