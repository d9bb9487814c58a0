/* `index --follow` as the user meets it: a line for each append, and Ctrl-C. */
#pragma once

#include "indexer/indexer.h"
#include "shell/indexing/progress.h"

/* Takes the place of the options' callbacks. */
bool follow_and_report(const struct index_options *options, struct progress_bar *bar, bool is_quiet,
                       struct error *error);
