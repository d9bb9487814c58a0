/* Finds the times that a statement asks its helpers about. */
#pragma once

#include "common/text.h"
#include "queries/helpers.h"
#include "shell/terminal/options.h"

struct helper_call {
    int64_t from_ts;
    int64_t to_ts;
    struct text literals[2]; /* each as it was written; empty for a longer expression */
};

/*
 * Moves `*sql` past the next call whose times are known before the statement runs, which those
 * from an outer row or a subquery are not. Returns false at the end.
 */
bool helper_call_next(sqlite3 *connection, const char **sql, const word_list *parameters,
                      struct helper_call *call);

bool helper_find(struct text name, struct helper_summary *helper);

/* Whether NAME_in is a helper that cuts a window from the relation NAME. */
bool has_window_helper(const char *name);
