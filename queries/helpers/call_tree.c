#include "queries/helpers/call_tree.h"

#include <stdlib.h>

#include "queries/helpers/internal.h"

struct stack_step {
    int64_t stack_id, frame_id;
};

typedef ARRAY(struct call_node *) node_list;

static uint64_t pair_of(uint32_t high, int64_t low)
{
    return (uint64_t)high << 32 | (uint32_t)low;
}

bool call_tree_open(struct call_tree *tree, sqlite3 *db, bool keeps_stacks_apart,
                    struct error *error)
{
    *tree = (struct call_tree){.keeps_stacks_apart = keeps_stacks_apart};
    tree->find_stack =
        sql_prepare(db, error, "SELECT parent_id, frame_id FROM main.stack_rows WHERE id = ?");
    tree->find_frame =
        sql_prepare(db, error, "SELECT name, object, is_kernel FROM main.frames WHERE id = ?");
    return tree->find_stack && tree->find_frame;
}

void call_tree_close(struct call_tree *tree)
{
    for (size_t i = 0; i < tree->functions.count; i++) {
        free(tree->functions.items[i]->name);
        free(tree->functions.items[i]);
    }
    free(tree->functions.items);
    free(tree->path.items);
    map_free(&tree->by_stack, NULL);
    map_free(&tree->by_parent, free);
    map_free(&tree->by_frame, NULL);
    text_map_free(&tree->by_name, NULL);
    sqlite3_finalize(tree->find_stack);
    sqlite3_finalize(tree->find_frame);
}

static struct function *function_named(struct call_tree *tree, const char *name, const char *object)
{
    struct buffer key = {0};
    buffer_append(&key, name, strlen(name) + 1);
    buffer_append_string(&key, object ? object : "");
    struct function *function = text_map_get(&tree->by_name, (struct text){key.data, key.length});
    if (!function) {
        function = xcalloc(1, sizeof *function);
        function->name = xstrdup(name);
        function->number = (uint32_t)tree->functions.count;
        *ARRAY_ADD(tree->functions) = function;
        text_map_put(&tree->by_name, (struct text){key.data, key.length}, function);
    }
    buffer_free(&key);
    return function;
}

static struct function *function_of(struct call_tree *tree, int64_t frame_id, struct error *error)
{
    struct function *function = map_get(&tree->by_frame, (uint64_t)frame_id);
    if (function) {
        return function;
    }
    sqlite3_stmt *frame = tree->find_frame;
    sqlite3_bind_int64(frame, 1, frame_id);
    if (sqlite3_step(frame) == SQLITE_ROW && sql_text(frame, 0)) {
        function = function_named(tree, sql_text(frame, 0), sql_text(frame, 1));
        function->frame_id = function->frame_id ? function->frame_id : frame_id;
        function->is_kernel = sqlite3_column_int(frame, 2);
    } else {
        function = function_named(tree, UNKNOWN_FRAME, NULL);
    }
    map_put(&tree->by_frame, (uint64_t)frame_id, function);
    if (sqlite3_reset(frame) != SQLITE_OK) {
        sql_error(sqlite3_db_handle(frame), error);
        return NULL;
    }
    return function;
}

static struct call_node *child_of(struct call_tree *tree, struct call_node *parent,
                                  struct function *function, int64_t stack_id)
{
    uint64_t key = pair_of(parent->number, tree->keeps_stacks_apart ? stack_id : function->number);
    struct call_node *child = map_get(&tree->by_parent, key);
    if (!child) {
        child = xmalloc(sizeof *child);
        *child = (struct call_node){
            .parent = parent,
            .next_sibling = parent->first_child,
            .function = function,
            .stack_id = stack_id,
            .number = (uint32_t)tree->by_parent.count + 1,
            .depth = parent->depth + 1,
        };
        parent->first_child = child;
        map_put(&tree->by_parent, key, child);
    }
    return child;
}

/* Fills the path with the frames that have no node yet, and gives the node that they hang from. */
static struct call_node *climb(struct call_tree *tree, struct call_node *top, int64_t stack_id,
                               struct error *error)
{
    sqlite3_stmt *stack = tree->find_stack;
    tree->path.count = 0;
    do {
        struct call_node *known = map_get(&tree->by_stack, pair_of(top->number, stack_id));
        if (known) {
            return known;
        }
        sqlite3_bind_int64(stack, 1, stack_id);
        bool is_found = sqlite3_step(stack) == SQLITE_ROW;
        *ARRAY_ADD(tree->path) =
            (struct stack_step){stack_id, is_found ? sqlite3_column_int64(stack, 1) : 0};
        stack_id = is_found ? stack_parent(stack_id, sqlite3_column_int64(stack, 0)) : 0;
        if (sqlite3_reset(stack) != SQLITE_OK) {
            sql_error(sqlite3_db_handle(stack), error);
            return NULL;
        }
    } while (stack_id != 0);
    return top;
}

bool call_tree_add(struct call_tree *tree, const char *heading, int64_t stack_id, int64_t weight,
                   struct error *error)
{
    /* No object is called "/", so a heading is never taken for a function of its name. */
    struct call_node *top =
        heading ? child_of(tree, &tree->root, function_named(tree, heading, "/"), 0) : &tree->root;
    struct call_node *node = climb(tree, top, stack_id, error);
    while (node && tree->path.count > 0) {
        struct stack_step step = tree->path.items[--tree->path.count];
        struct function *function = function_of(tree, step.frame_id, error);
        if (!function) {
            return false;
        }
        node = child_of(tree, node, function, step.stack_id);
        map_put(&tree->by_stack, pair_of(top->number, step.stack_id), node);
    }
    if (node) {
        add_to(&node->self, weight);
    }
    return node != NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct call_node *const *)a)->function->name,
                  (*(struct call_node *const *)b)->function->name);
}

static void sort_children(struct call_node *node, node_list *children)
{
    children->count = 0;
    for (struct call_node *child = node->first_child; child; child = child->next_sibling) {
        *ARRAY_ADD(*children) = child;
    }
    if (children->count > 1) {
        qsort(children->items, children->count, sizeof(struct call_node *), compare_names);
    }
    for (node->first_child = NULL; children->count > 0;) {
        struct call_node *child = children->items[--children->count];
        child->next_sibling = node->first_child;
        node->first_child = child;
    }
}

static uint64_t call_of(const struct call_node *node)
{
    const struct function *caller = node->parent->function;
    return pair_of(caller ? caller->number + 1 : 0, node->function->number);
}

static void enter(struct call_node *node, struct map *open_calls)
{
    node->is_recursive = node->function->open_calls++ > 0;
    node->is_repeated = map_get(open_calls, call_of(node)) != NULL;
    if (!node->is_repeated) {
        map_put(open_calls, call_of(node), node);
    }
}

static void leave(struct call_node *node, struct map *open_calls)
{
    add_to(&node->total, node->self);
    add_to(&node->parent->total, node->total);
    add_to(&node->function->self, node->self);
    add_to(&node->function->total, node->is_recursive ? 0 : node->total);
    node->function->open_calls--;
    if (!node->is_repeated) {
        map_remove(open_calls, call_of(node));
    }
}

void call_tree_finish(struct call_tree *tree)
{
    struct map open_calls = {0};
    node_list children = {0};
    sort_children(&tree->root, &children);
    for (struct call_node *node = tree->root.first_child; node;) {
        enter(node, &open_calls);
        sort_children(node, &children);
        struct call_node *next = node->first_child;
        for (; !next && node != &tree->root; node = node->parent) {
            leave(node, &open_calls);
            next = node->next_sibling;
        }
        node = next;
    }
    map_free(&open_calls, NULL);
    free(children.items);
}

struct call_node *call_node_next(const struct call_node *node, bool descends)
{
    if (descends && node->first_child) {
        return node->first_child;
    }
    while (node && !node->next_sibling) {
        node = node->parent;
    }
    return node ? node->next_sibling : NULL;
}
