#include "shell/session/session.h"

#include "common/guard.h"
#include "shell/session/database.h"

const struct option_spec window_options[] = {
    {"from", "T", "Begin the window here; rows are clipped to it.",
     offsetof(struct window_settings, from), .type = OPTION_TEXT, .check = time_spec_check},
    {"to", "T", "End the window just before here.", offsetof(struct window_settings, to),
     .type = OPTION_TEXT, .check = time_spec_check},
    {0},
};

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *view)
{
    struct session *session = context;
    if (action == SQLITE_READ && !helpers_are_compiling(session->helpers)) {
        warnings_note_read(&session->warnings, schema, first, second, view);
    }
    bool is_permitted =
        guard_permits(action, first, second) || (action == SQLITE_ATTACH && session->is_attaching);
    return is_permitted ? SQLITE_OK : SQLITE_DENY;
}

bool session_open(struct session *session, const char *path, const struct window_settings *window,
                  struct error *error)
{
    *session = (struct session){.connection = database_open(path, error)};
    session->helpers = session->connection ? helpers_register(session->connection, error) : NULL;
    if (session->helpers) {
        session->warnings =
            (struct warnings){.connection = session->connection, .helpers = session->helpers};
        sqlite3_set_authorizer(session->connection, authorize, session);
        bool has_window = window && (window->from || window->to);
        if (!has_window || session_set_window(session, window, error)) {
            return true;
        }
    }
    session_close(session);
    return false;
}

void session_close(struct session *session)
{
    warnings_forget(&session->warnings);
    sqlite3_close(session->connection);
    *session = (struct session){0};
}

bool session_set_window(struct session *session, const struct window_settings *window,
                        struct error *error)
{
    if (!helpers_set_window(session->helpers, window->from, window->to, error)) {
        return false;
    }
    warnings_forget(&session->warnings);
    warnings_check_unit(&session->warnings, window->from);
    warnings_check_unit(&session->warnings, window->to);
    warnings_check_window(&session->warnings);
    return true;
}

bool session_attach(struct session *session, const char *path, const char *name,
                    struct error *error)
{
    session->is_attaching = true;
    bool is_attached = database_attach(session->connection, path, name, error);
    session->is_attaching = false;
    return is_attached;
}
