#include "shell/report/flames.h"

#include <stdlib.h>

#include "shell/report/prose.h"

enum {
    FINEST_PARTS = 10000, /* a frame narrower than one of so many is merged */
    MAX_DEPTH = 200,
    MAX_GRAPH_BYTES = 300 * 1000,
    MERGED = -1, /* in place of a name's number */
};

struct flame {
    struct buffer frames, names;
    uint32_t *name_numbers; /* by function, counting from 1 */
    uint32_t name_count;
    int64_t least; /* the total that a frame needs to be shown */
};

static bool is_shown(const struct flame *flame, const struct call_node *node)
{
    return node->total >= flame->least && node->depth <= MAX_DEPTH;
}

static void add_frame(struct flame *flame, uint32_t depth, int64_t name, int64_t total,
                      int64_t last)
{
    buffer_printf(&flame->frames, "%s[%u,%lld,%lld,%lld]", flame->frames.length ? "," : "", depth,
                  (long long)name, (long long)total, (long long)last);
}

static int64_t number_of(struct flame *flame, const struct function *function)
{
    uint32_t *number = &flame->name_numbers[function->number];
    if (*number == 0) {
        *number = ++flame->name_count;
        buffer_append_string(&flame->names, ",[");
        append_script_string(&flame->names, function->name, MAX_NAME_BYTES);
        buffer_printf(&flame->names, ",%d]", function->is_kernel);
    }
    return *number;
}

static void add_node(struct flame *flame, const struct call_node *node)
{
    add_frame(flame, node->depth, node->function ? number_of(flame, node->function) : 0,
              node->total, node->self);
    int64_t count = 0;
    int64_t total = 0;
    for (const struct call_node *child = node->first_child; child; child = child->next_sibling) {
        if (!is_shown(flame, child)) {
            count++;
            total = child->total < node->total - total ? total + child->total : node->total;
        }
    }
    if (count > 0) {
        add_frame(flame, node->depth + 1, MERGED, total, count);
    }
}

/* False if it does not fit. */
static bool draw(struct flame *flame, const struct call_tree *tree)
{
    flame->frames.length = flame->names.length = flame->name_count = 0;
    memset(flame->name_numbers, 0, tree->functions.count * sizeof *flame->name_numbers);
    add_node(flame, &tree->root);
    for (const struct call_node *node = tree->root.first_child; node;
         node = call_node_next(node, is_shown(flame, node))) {
        if (is_shown(flame, node)) {
            add_node(flame, node);
        }
        if (flame->frames.length + flame->names.length > MAX_GRAPH_BYTES) {
            return false;
        }
    }
    return true;
}

void flame_append_json(struct buffer *out, const struct stack_set *set,
                       const struct call_tree *tree)
{
    struct flame flame = {
        .name_numbers = xcalloc(tree->functions.count + 1, sizeof *flame.name_numbers),
        .least = tree->root.total / FINEST_PARTS + 1,
    };
    /* A single stack that is too large is left as far as it got. */
    while (!draw(&flame, tree) && flame.least <= tree->root.total / 2) {
        flame.least *= 2;
    }
    buffer_printf(out, "{\"kind\":\"%s\",\"title\":", stack_kind_names[set->kind]);
    append_script_string(out,
                         set->kind == STACKS_SAMPLES ? set->event : stack_kinds[set->kind].title,
                         MAX_NAME_BYTES);
    buffer_append_string(out, ",\"unit\":");
    append_script_string(out, set->unit, MAX_NAME_BYTES);
    buffer_printf(out, ",\"least\":%lld,\"deepest\":%d,\"names\":[[\"all\",0]%s],\"frames\":[%s]}",
                  (long long)flame.least, MAX_DEPTH, buffer_string(&flame.names),
                  buffer_string(&flame.frames));
    buffer_free(&flame.frames);
    buffer_free(&flame.names);
    free(flame.name_numbers);
}
