/*
 * Weighted stacks, added up towards their callers.
 *
 *     struct call_tree tree;
 *     call_tree_open(&tree, db, false, &error);
 *     call_tree_add(&tree, NULL, stack_id, weight, &error);      for each stack
 *     call_tree_finish(&tree);
 *     call_tree_close(&tree);                                    even after a failure
 */
#pragma once

#include "common/map.h"
#include "common/memory.h"
#include "common/sql.h"

#define UNKNOWN_FRAME "[unknown]"

/* All the frames of one name in one object. */
struct function {
    char *name;
    int64_t frame_id; /* one of them; 0 for a heading, and for the lack of a stack */
    uint32_t number;  /* counts from 0 */
    bool is_kernel;
    int64_t self, total; /* a stack that holds it twice counts once */
    size_t open_calls;
};

struct call_node {
    struct call_node *parent, *first_child, *next_sibling;
    struct function *function; /* NULL in the root */
    int64_t stack_id;
    int64_t self, total;
    uint32_t number, depth;
    bool is_recursive; /* its function is also among its callers */
    bool is_repeated;  /* and was called there by the same function as here */
};

struct call_tree {
    struct call_node root;
    ARRAY(struct function *) functions;

    bool keeps_stacks_apart;
    sqlite3_stmt *find_stack, *find_frame;
    struct map by_stack, by_parent, by_frame;
    struct text_map by_name;
    ARRAY(struct stack_step) path;
};

/* Unless they are kept apart, stacks that name the same functions share a node. */
bool call_tree_open(struct call_tree *tree, sqlite3 *db, bool keeps_stacks_apart,
                    struct error *error);
void call_tree_close(struct call_tree *tree);

/* A `heading`, if there is one, becomes the outermost frame. A `stack_id` of 0 is no stack. */
bool call_tree_add(struct call_tree *tree, const char *heading, int64_t stack_id, int64_t weight,
                   struct error *error);

/* Works out the totals and the recursion, and puts each node's children in order of name. */
void call_tree_finish(struct call_tree *tree);

/* The next node, callers before callees, or NULL. It goes below `node` only if it `descends`. */
struct call_node *call_node_next(const struct call_node *node, bool descends);
