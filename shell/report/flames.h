/* Flame graphs, as the JSON that page/flame.js describes. */
#pragma once

#include "shell/session/stacks.h"

enum {
    MAX_SAMPLE_GRAPHS = 5,
};

/* Merges what is too thin to see, and more if the graph would still be too large for a page. */
void flame_append_json(struct buffer *out, const struct stack_set *set,
                       const struct call_tree *tree);
