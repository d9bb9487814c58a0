/* Folded stacks, a line each: "program;main;parse 1200". */
#include <stdlib.h>

#include "shell/analysis/needs.h"
#include "shell/export/file.h"
#include "shell/session/stacks.h"
#include "shell/terminal/display.h"
#include "shell/terminal/message.h"

static void append_name(struct buffer *line, const char *name)
{
    size_t start = line->length;
    append_inert_text(line, text_of(*name ? name : UNKNOWN_FRAME));
    for (size_t i = start; i < line->length; i++) {
        line->data[i] = (char)(line->data[i] == ';' ? ':' : line->data[i]);
    }
    /* flamegraph.pl would take the 12 of "frame 12" for a weight, and speedscope trims lines. */
    size_t end = line->length;
    while (end > start && strchr("0123456789.", line->data[end - 1])) {
        end--;
    }
    if (end > start && line->data[end - 1] == ' ') {
        line->data[end - 1] = '_';
    }
}

static bool write_lines(gzFile file, void *context, struct error *error)
{
    const struct call_tree *tree = context;
    struct buffer line = {0};
    /* Of the line up to each depth. */
    size_t *lengths = xcalloc(tree->by_parent.count + 1, sizeof *lengths);
    bool done = true;
    for (const struct call_node *node = &tree->root; done && (node = call_node_next(node, true));) {
        line.length = lengths[node->depth - 1];
        buffer_append_string(&line, node->depth > 1 ? ";" : "");
        append_name(&line, node->function->name);
        lengths[node->depth] = line.length;
        if (node->self > 0) {
            buffer_printf(&line, " %lld\n", (long long)node->self);
            done = gzfwrite(line.data, line.length, 1, file) == 1 ||
                   error_set_errno(error, "cannot write the stacks");
        }
    }
    free(lengths);
    buffer_free(&line);
    return done;
}

static bool is_asked_for(const struct stack_set *set, const struct export_request *request)
{
    return (!request->stacks.name || (int)set->kind == request->stacks.index) &&
           (!request->event || (set->event && strcmp(set->event, request->event) == 0));
}

static bool refuse(sqlite3 *connection, const struct export_request *request, struct error *error)
{
    const char *any[] = {"samples", "spans", "stack_rows"};
    const char *of_waits[] = {"off_cpu_stacks", "stack_rows"};
    const char *own[] = {stack_kinds[request->stacks.index].capability, "sample_rows"};
    size_t own_count = request->stacks.index == STACKS_SAMPLES ? 2 : 1;
    const word_list needs =
        request->stacks.name ? (word_list){own, own_count, 0} : (word_list){any, COUNT_OF(any), 0};
    struct buffer lack = {0};
    bool done = describe_lack(connection, &needs, &lack, error);
    if (done && lack.length == 0 && request->stacks.index == STACKS_LOCK_WAITS) {
        done =
            describe_lack(connection, &(word_list){of_waits, COUNT_OF(of_waits), 0}, &lack, error);
    }
    if (done && lack.length > 0) {
        error_set(error, "the export needs %s", buffer_string(&lack));
    } else if (done) {
        error_set(error, "there are no such stacks from %s to %s", ts_format(request->from_ts).text,
                  ts_format(request->end_ts).text);
    }
    buffer_free(&lack);
    return false;
}

static void say_what_was_written(const struct stack_set *set)
{
    bool is_sampled = set->kind == STACKS_SAMPLES;
    print_message("wrote --stacks %s%s%s, weighted %s %s", stack_kind_names[set->kind],
                  is_sampled ? " --event " : "", is_sampled ? set->event : "",
                  strcmp(set->unit, "ns") == 0 || strcmp(set->unit, "bytes") == 0 ? "in" : "by",
                  set->unit);
}

bool export_folded(struct session *session, const struct export_request *request,
                   struct error *error)
{
    struct stack_sets sets = {session->connection, request->from_ts, request->to_ts, {0}};
    bool done = (!request->event || check_event(session->connection, request->event, error)) &&
                stack_sets_find(&sets, error);
    bool is_found = false;
    for (size_t i = 0; done && !is_found && i < sets.list.count; i++) {
        const struct stack_set *set = &sets.list.items[i];
        if (!is_asked_for(set, request)) {
            continue;
        }
        struct call_tree tree;
        done = stack_set_read(&sets, set, &tree, error);
        is_found = tree.root.total > 0;
        done = done && (!is_found || export_file(request, write_lines, &tree, error));
        call_tree_close(&tree);
        if (done && is_found && set->kind == STACKS_LEAKED) {
            warnings_check_frees(&session->warnings);
        }
        if (done && is_found && !request->quiet) {
            say_what_was_written(set);
        }
    }
    stack_sets_free(&sets);
    return done && (is_found || refuse(session->connection, request, error));
}
