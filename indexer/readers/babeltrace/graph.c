#include "indexer/readers/babeltrace/graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CAUSES = 2
};

/* A cause is a sentence, often followed by ": name=value, ..." for the library's own authors. */
static int sentence_length(const char *cause)
{
    size_t length = strcspn(cause, "\n");
    for (const char *colon = cause; (colon = strstr(colon, ": ")) && colon < cause + length;
         colon++) {
        if (colon[2 + strspn(colon + 2, "abcdefghijklmnopqrstuvwxyz-")] == '=') {
            length = (size_t)(colon - cause);
        }
    }
    return (int)(length - (length > 0 && cause[length - 1] == '.'));
}

bool take_library_error(struct error *error)
{
    const bt_error *failure = bt_current_thread_take_error();
    uint64_t count = failure ? bt_error_get_cause_count(failure) : 0;
    error_set(error, "no cause is given");
    /* The first causes are the deepest; the rest only say which of its methods failed. */
    for (uint64_t i = 0; i < count && i < MAX_CAUSES; i++) {
        const char *cause = bt_error_cause_get_message(bt_error_borrow_cause_by_index(failure, i));
        int length = sentence_length(cause);
        if (i == 0) {
            error_set(error, "%.*s", length, cause);
        } else {
            error_wrap(error, "%.*s", length, cause);
        }
    }
    if (failure) {
        bt_error_release(failure);
    }
    return error_wrap(error, "libbabeltrace2");
}

static bt_component_class_initialize_method_status
add_ports(bt_self_component_sink *sink, bt_self_component_sink_configuration *configuration,
          const bt_value *parameters, void *data)
{
    (void)configuration;
    (void)parameters;
    struct graph *graph = data;
    bt_self_component_set_data(bt_self_component_sink_as_self_component(sink), graph);
    for (size_t i = 0; i < graph->iterators.count; i++) {
        char name[32];
        snprintf(name, sizeof name, "in%zu", i);
        if (bt_self_component_sink_add_input_port(sink, name, NULL, NULL) != 0) {
            return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
        }
    }
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_component_class_sink_graph_is_configured_method_status
create_iterators(bt_self_component_sink *sink)
{
    struct graph *graph =
        bt_self_component_get_data(bt_self_component_sink_as_self_component(sink));
    for (size_t i = 0; i < graph->iterators.count; i++) {
        if (bt_message_iterator_create_from_sink_component(
                sink, bt_self_component_sink_borrow_input_port_by_index(sink, i),
                &graph->iterators.items[i]) != 0) {
            return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR;
        }
    }
    return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_OK;
}

static bt_component_class_sink_consume_method_status consume_nothing(bt_self_component_sink *sink)
{
    (void)sink;
    return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
}

static bool add_sink(struct graph *graph, const bt_component_source *source)
{
    size_t count = bt_component_source_get_output_port_count(source);
    if (count == 0) {
        return true;
    }
    *ARRAY_AT(graph->iterators, count - 1) = NULL;
    bt_component_class_sink *class = bt_component_class_sink_create("tracelite", consume_nothing);
    const bt_component_sink *sink = NULL;
    bool ok =
        class && bt_component_class_sink_set_initialize_method(class, add_ports) == 0 &&
        bt_component_class_sink_set_graph_is_configured_method(class, create_iterators) == 0 &&
        bt_graph_add_sink_component_with_initialize_method_data(
            graph->graph, class, "sink", NULL, graph, BT_LOGGING_LEVEL_NONE, &sink) == 0;
    bt_component_class_sink_put_ref(class);
    for (size_t i = 0; ok && i < count; i++) {
        ok = bt_graph_connect_ports(
                 graph->graph, bt_component_source_borrow_output_port_by_index_const(source, i),
                 bt_component_sink_borrow_input_port_by_index_const(sink, i), NULL) == 0;
    }
    /* The first run is what configures a graph. */
    return ok && bt_graph_run_once(graph->graph) == BT_GRAPH_RUN_ONCE_STATUS_OK;
}

const bt_component_class_source *find_source_class(const char *name, struct error *error)
{
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    const bt_plugin *plugin = NULL;
    const bt_component_class_source *class = NULL;
    if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin) == 0) {
        class = bt_plugin_borrow_source_component_class_by_name_const(plugin, name);
        bt_component_class_source_get_ref(class);
        bt_plugin_put_ref(plugin);
    }
    if (!class) {
        bt_current_thread_clear_error();
        error_set(error, "libbabeltrace2 has no ctf plug-in installed");
    }
    return class;
}

static bt_value *parameters_of(const char *const *names, size_t count)
{
    bt_value *parameters = bt_value_map_create();
    bt_value *inputs = NULL;
    bool ok =
        parameters && bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) == 0;
    for (size_t i = 0; ok && i < count; i++) {
        ok = bt_value_array_append_string_element(inputs, names[i]) == 0;
    }
    if (!ok) {
        BT_VALUE_PUT_REF_AND_RESET(parameters);
    }
    return parameters;
}

/* Takes the parameters, which are NULL if they could not be made. */
static struct graph *open_source(const char *name, bt_value *parameters, struct error *error)
{
    const bt_component_class_source *class = find_source_class(name, error);
    struct graph *graph = NULL;
    if (class) {
        graph = xcalloc(1, sizeof *graph);
        graph->users = 1;
        graph->graph = parameters ? bt_graph_create(0) : NULL;
        const bt_component_source *source = NULL;
        if (!graph->graph ||
            bt_graph_add_source_component(graph->graph, class, "source", parameters,
                                          BT_LOGGING_LEVEL_NONE, &source) != 0 ||
            !add_sink(graph, source)) {
            take_library_error(error);
            graph_release(graph);
            graph = NULL;
        }
    }
    bt_component_class_source_put_ref(class);
    bt_value_put_ref(parameters);
    return graph;
}

struct graph *graph_open(const char *const *folders, size_t folder_count, struct error *error)
{
    return open_source("fs", parameters_of(folders, folder_count), error);
}

struct graph *graph_open_live(const char *address, struct error *error)
{
    bt_value *parameters = parameters_of(&address, 1);
    if (parameters &&
        bt_value_map_insert_string_entry(parameters, "session-not-found-action", "end") != 0) {
        BT_VALUE_PUT_REF_AND_RESET(parameters);
    }
    return open_source("lttng-live", parameters, error);
}

void graph_release(struct graph *graph)
{
    if (--graph->users > 0) {
        return;
    }
    for (size_t i = 0; i < graph->iterators.count; i++) {
        bt_message_iterator_put_ref(graph->iterators.items[i]);
    }
    bt_graph_put_ref(graph->graph);
    free(graph->iterators.items);
    free(graph);
}
