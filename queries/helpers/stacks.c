/* call_tree(weights) and fmt_stack(stack_id, frames). */
#include <stdlib.h>

#include "queries/helpers/call_tree.h"
#include "queries/helpers/table_function.h"

struct tree_walk {
    struct call_tree tree;
    const struct call_node *node; /* the last that was given */
};

static void end_walk(void *state)
{
    call_tree_close(&((struct tree_walk *)state)->tree);
    free(state);
}

static bool add_weights(struct call_tree *tree, sqlite3_stmt *weight, struct error *error)
{
    bool done = true;
    while (done && sqlite3_step(weight) == SQLITE_ROW) {
        done = sqlite3_column_type(weight, 0) == SQLITE_TEXT
                   ? call_tree_add(tree, NULL, sqlite3_column_int64(weight, 0),
                                   sqlite3_column_int64(weight, 1), error)
                   : error_set(error, "it takes json_group_object(stack_id, weight)");
    }
    return done;
}

static void *begin_walk(struct helpers *helpers, sqlite3_value *weights, struct error *error)
{
    struct tree_walk *walk = xcalloc(1, sizeof *walk);
    sqlite3_stmt *weight =
        call_tree_open(&walk->tree, helpers->db, true, error)
            ? helpers_prepare(helpers, "SELECT key, value FROM json_each(?)", error)
            : NULL;
    if (weight) {
        sqlite3_bind_value(weight, 1, weights);
    }
    if (!sql_finish(weight, weight && add_weights(&walk->tree, weight, error), error)) {
        end_walk(walk);
        return NULL;
    }
    call_tree_finish(&walk->tree);
    walk->node = &walk->tree.root;
    return walk;
}

static int64_t frame_of(const struct function *function)
{
    return function && function->frame_id ? function->frame_id : NO_VALUE;
}

static int next_node(void *state, int64_t *row, struct error *error)
{
    (void)error;
    struct tree_walk *walk = state;
    const struct call_node *node = walk->node = call_node_next(walk->node, true);
    if (!node) {
        return SQLITE_DONE;
    }
    const int64_t values[] = {node->stack_id,
                              frame_of(node->function),
                              frame_of(node->parent->function),
                              node->self,
                              node->total,
                              node->is_recursive,
                              node->is_repeated};
    memcpy(row, values, sizeof values);
    return SQLITE_ROW;
}

const struct generator call_tree_generator = {
    "stack_id INTEGER, function_id INTEGER, caller_id INTEGER, self INTEGER, total INTEGER,"
    " is_recursive INTEGER, is_repeated INTEGER",
    .begin_with_text = begin_walk,
    .next = next_node,
    .end = end_walk,
};

/* The kernel's frames and the program's are limited apart, so that neither hides the other. */
struct stack_text {
    struct buffer text;
    int64_t limit;
    int64_t run; /* frames in a row on one side */
    bool is_in_kernel;
};

static void end_run(struct stack_text *stack)
{
    if (stack->run > stack->limit) {
        buffer_printf(&stack->text, " < (%lld more)", (long long)(stack->run - stack->limit));
    }
    stack->run = 0;
}

static void append_frame(struct stack_text *stack, const char *name, bool is_kernel)
{
    if (is_kernel != stack->is_in_kernel) {
        end_run(stack);
    }
    stack->is_in_kernel = is_kernel;
    if (++stack->run <= stack->limit) {
        buffer_printf(&stack->text, "%s%s", stack->text.length ? " < " : "",
                      name ? name : UNKNOWN_FRAME);
    }
}

void format_stack(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct error error;
    struct helpers *helpers = sqlite3_user_data(context);
    sqlite3_stmt *frame =
        !helpers_coverage(helpers, &error)
            ? NULL
            : helpers_prepare(helpers,
                              "SELECT parent_id,"
                              " name || coalesce(':' || iif(is_entry, NULL, line), ''), is_kernel"
                              " FROM main.stack_rows s"
                              " LEFT JOIN main.frames f ON f.id = frame_id WHERE s.id = ?",
                              &error);
    int64_t limit = sqlite3_value_int64(arguments[1]);
    struct stack_text stack = {.limit = limit > 0 ? limit : INT64_MAX};
    for (int64_t id = sqlite3_value_int64(arguments[0]); frame && id != 0;) {
        sqlite3_reset(frame);
        sqlite3_bind_int64(frame, 1, id);
        if (sqlite3_step(frame) != SQLITE_ROW) {
            break;
        }
        id = stack_parent(id, sqlite3_column_int64(frame, 0));
        append_frame(&stack, sql_text(frame, 1), sqlite3_column_int(frame, 2));
    }
    end_run(&stack);
    if (!sql_finish(frame, frame != NULL, &error)) {
        give_error(context, &error);
    } else if (stack.text.length > 0) {
        sqlite3_result_text(context, buffer_release(&stack.text), -1, free);
    }
    buffer_free(&stack.text);
}
