/* Tells whether traces are of the recording that earlier runs have read. */
#include <stdlib.h>

#include "indexer/readers/ctf/growth.h"

static bool has_string(const string_list *list, const char *string)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], string) == 0) {
            return true;
        }
    }
    return false;
}

static void add_string(string_list *list, const char *string)
{
    if (string && !has_string(list, string)) {
        *ARRAY_ADD(*list) = string;
    }
}

/* LTTng names the session from 2.11 on. Otherwise NULL. */
static const char *session_of(const struct ctf_metadata *metadata, struct pool *pool)
{
    const char *name = ctf_environment(metadata, "trace_name", NULL);
    const char *created = ctf_environment(metadata, "trace_creation_datetime", NULL);
    return name && created ? pool_adopt(pool, xasprintf("%s of %s", name, created)) : NULL;
}

static const char *uuid_of(const struct ctf_metadata *metadata, struct pool *pool)
{
    char digits[CTF_UUID_DIGITS + 1];
    ctf_uuid_digits(metadata, digits);
    return pool_adopt(pool, xasprintf("%.8s-%.4s-%.4s-%.4s-%s", digits, digits + 8, digits + 12,
                                      digits + 16, digits + 20));
}

static bool is_user_space(const struct ctf_metadata *metadata)
{
    return strcmp(metadata->producer->tracer, "lttng-ust") == 0;
}

static bool has_been_read(const struct ctf_history *history, const struct ctf_metadata *metadata)
{
    return ctf_courses_of(history, metadata) != NULL;
}

static bool refuse(const struct ctf_trace *trace, const char *what, const char *found,
                   const char *indexed, struct error *error)
{
    return error_set(error, "%s is of another %s (%s) than what was indexed (%s); index it alone",
                     trace->folder.name, what, found, indexed);
}

static bool check_system(const struct ctf_trace *trace, struct ctf_history *history,
                         struct error *error)
{
    const struct ctf_metadata *metadata = trace->metadata;
    const struct ctf_clock *clock = metadata->first_clock;
    const char *release = metadata->producer->kernel_release;
    bool names_boot = clock && starts_with(metadata->producer->tracer, "lttng");
    const struct {
        const char *what, *found;
        const char **indexed;
    } facts[] = {
        {"machine", ctf_environment(metadata, "hostname", "host"), &history->identity.hostname},
        {"kernel", release[0] ? release : NULL, &history->identity.kernel},
        {"boot", names_boot ? clock->identity : NULL, &history->identity.boot},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *indexed = *facts[i].indexed;
        if (!indexed) {
            *facts[i].indexed = facts[i].found;
        } else if (facts[i].found && strcmp(facts[i].found, indexed) != 0 && history->is_reopened &&
                   !has_been_read(history, metadata)) {
            return refuse(trace, facts[i].what, facts[i].found, indexed, error);
        }
    }
    return true;
}

/* `has_company` is whether it came together with a trace that is known. */
static bool check_recording(const struct ctf_trace *trace, struct opening *opening,
                            bool has_company, struct error *error)
{
    const struct ctf_history *history = opening->history;
    const struct ctf_identity *identity = &history->identity;
    const struct ctf_metadata *metadata = trace->metadata;
    const char *session = session_of(metadata, &opening->pool);
    const char *uuid = uuid_of(metadata, &opening->pool);
    if (has_been_read(history, metadata) || has_string(&identity->uuids, uuid)) {
        return true;
    }
    bool can_compare = session && identity->sessions.count > 0;
    if (can_compare && !has_string(&identity->sessions, session)) {
        return refuse(trace, "session", session, identity->sessions.items[0], error);
    }
    if (!is_user_space(metadata) && identity->uuids.count > 0) {
        return refuse(trace, "trace", uuid, identity->uuids.items[0], error);
    }
    if (can_compare || has_company || ctf_is_per_process(metadata) || history->courses.count == 0) {
        return true;
    }
    return refuse(trace, "trace", uuid, history->courses.items[0]->name, error);
}

bool ctf_check_identity(struct ctf_traces *traces, struct opening *opening, struct error *error)
{
    struct ctf_history *history = opening->history;
    bool has_company = history->has_met_spent;
    for (size_t i = 0; i < traces->all.count && !has_company; i++) {
        has_company = has_been_read(history, traces->all.items[i].metadata);
    }
    for (size_t i = 0; i < traces->all.count; i++) {
        const struct ctf_trace *trace = &traces->all.items[i];
        if (!check_system(trace, history, error) ||
            (history->is_reopened && trace->metadata->has_uuid &&
             !check_recording(trace, opening, has_company, error))) {
            return false;
        }
    }
    for (size_t i = 0; i < traces->all.count; i++) {
        const struct ctf_metadata *metadata = traces->all.items[i].metadata;
        add_string(&history->identity.sessions, session_of(metadata, &opening->pool));
        if (metadata->has_uuid && !is_user_space(metadata)) {
            add_string(&history->identity.uuids, uuid_of(metadata, &opening->pool));
        }
    }
    return true;
}
