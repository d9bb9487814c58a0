#include "indexer/readers/live/relay.h"

#include <stdlib.h>

#include "common/text.h"
#include "indexer/readers/babeltrace/graph.h"

#define HOST_PART "/host/"

/* What follows HOST_PART, or NULL unless that is NAME/SESSION. */
static const char *session_path_of(const char *address)
{
    const char *relay = strstr(address, "://") + strlen("://");
    const char *path = relay + strcspn(relay, "/");
    if (path == relay || !starts_with(path, HOST_PART)) {
        return NULL;
    }
    path += strlen(HOST_PART);
    const char *slash = strchr(path, '/');
    return slash && slash > path && slash[1] ? path : NULL;
}

static bool explain_silence(struct error *error)
{
    struct error cause;
    take_library_error(&cause);
    return error_set(error, "no relay daemon answers there (%s)", cause.message);
}

/* The caller puts the reference. */
static const bt_value *list_sessions(const char *address, struct error *error)
{
    const bt_component_class_source *class = find_source_class("lttng-live", error);
    if (!class) {
        return NULL;
    }
    bt_value *parameters = bt_value_map_create();
    bt_query_executor *query =
        parameters && bt_value_map_insert_string_entry(parameters, "url", address) == 0
            ? bt_query_executor_create(bt_component_class_source_as_component_class_const(class),
                                       "sessions", parameters)
            : NULL;
    const bt_value *sessions = NULL;
    if (!query || bt_query_executor_query(query, &sessions) != 0) {
        explain_silence(error);
    }
    bt_query_executor_put_ref(query);
    bt_value_put_ref(parameters);
    bt_component_class_source_put_ref(class);
    return sessions;
}

static const char *text_entry(const bt_value *session, const char *name)
{
    const bt_value *value = bt_value_map_borrow_entry_value_const(session, name);
    return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

static bool has_streams(const bt_value *session)
{
    const bt_value *count = bt_value_map_borrow_entry_value_const(session, "stream-count");
    return !count || !bt_value_is_unsigned_integer(count) ||
           bt_value_integer_unsigned_get(count) > 0;
}

bool relay_find_session(const char *address, bool *is_under_way, struct error *error)
{
    const char *wanted = session_path_of(address);
    if (!wanted) {
        return error_set(error, "a live address has the form net://RELAY[:PORT]/host/HOST/SESSION");
    }
    if (strstr(address, "://[")) {
        return error_set(error, "libbabeltrace2 reaches a relay only by IPv4");
    }
    const bt_value *sessions = list_sessions(address, error);
    if (!sessions) {
        return false;
    }
    struct buffer others = {0};
    bool is_found = false;
    for (uint64_t i = 0; i < bt_value_array_get_length(sessions) && !is_found; i++) {
        const bt_value *session = bt_value_array_borrow_element_by_index_const(sessions, i);
        char *path = xasprintf("%s/%s", text_entry(session, "target-hostname"),
                               text_entry(session, "session-name"));
        is_found = strcmp(path, wanted) == 0;
        *is_under_way = has_streams(session);
        buffer_printf(&others, "%s%s", i > 0 ? ", " : "", path);
        free(path);
    }
    if (!is_found) {
        error_set(error, "the relay has no live session %s; it has %s (" NEEDS_CTF_1 ")", wanted,
                  others.length > 0 ? buffer_string(&others)
                                    : "none, and hears of one when a channel is enabled in it");
    }
    buffer_free(&others);
    bt_value_put_ref(sessions);
    return is_found;
}
