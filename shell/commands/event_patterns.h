/* The values of --events. */
#pragma once

#include "shell/terminal/options.h"

/* Makes one list of every --events, without the blanks that people type after commas. */
bool event_patterns_join(const word_list *lists, struct buffer *joined, struct error *error);
