/* Which columns of a result hold times and durations. */
#pragma once

#include "shell/output/output.h"

/*
 * Sets each column's quantity from its name, which for an unnamed column is its expression, and
 * from what `sql` says that name stands for: `sum(dur) AS total` is a duration, and
 * `dur / 1e6 AS dur` is not.
 */
void infer_quantities(const char *sql, struct column *columns, size_t count);

/* What a column of this name holds, by the file's conventions. */
enum quantity quantity_of_name(struct text name);
