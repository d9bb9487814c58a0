#include "shell/state.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/embedded.h"
#include "common/sql.h"
#include "shell/sql/runner.h"

extern const struct embedded_file state_files[];

#define IN_ORDER " ORDER BY place, iif(place <= 1, cpu, 0), tid;"
#define MARKED_STACK "mode_stack || iif(status = 'lost', ' (lost data)', '') AS mode_stack"

static const char *const for_people[] = {
    "SELECT cpu, tid, thread_name, since, " MARKED_STACK
    " FROM stacked WHERE kind = 'cpu'" IN_ORDER,
    "SELECT tid, thread_name, state, cpu, since, " MARKED_STACK
    " FROM stacked WHERE kind = 'thread'" IN_ORDER,
    NULL,
};

static const char stacks_for_people[] =
    "SELECT tid, thread_name, fmt_stack(stack_id, 12)"
    " || iif(stack_status = 'lost', ' (lost data)', '') AS stack"
    " FROM stacked WHERE stack_id IS NOT NULL" IN_ORDER;

static const char *const for_programs[] = {
    "SELECT kind, cpu, thread_id, tid, thread_name, process_id, pid, process_name, state, since,"
    " mode, syscall, mode_stack, status, stack_id, fmt_stack(stack_id, 0) AS stack, stack_status"
    " FROM stacked" IN_ORDER,
    NULL,
};

static bool find_instant(struct session *session, const char *time, int64_t *ts,
                         struct error *error)
{
    const struct coverage *kept = helpers_coverage(session->helpers, error);
    if (!kept || !time_spec_resolve(time, &kept->span, ts, error)) {
        return false;
    }
    return (*ts >= kept->from_ts && *ts < kept->to_ts) ||
           error_set(error,
                     "%s is outside %s to %s, which is all that --from and --to kept in this file",
                     time, ts_format(kept->from_ts).text, ts_format(kept->to_ts).text);
}

bool state_print(struct session *session, const char *time, struct output *output,
                 struct error *error)
{
    int64_t ts;
    int64_t has_stacks = 0;
    if (!find_instant(session, time, &ts, error) ||
        !sql_integer(session->connection, &has_stacks, error,
                     "SELECT 1 FROM threads_at(%lld) WHERE stack_id IS NOT NULL AND tid <> 0",
                     (long long)ts)) {
        return false;
    }
    struct buffer sql = {0};
    bool is_read = output->style.format == FORMAT_TABLE || output->style.format == FORMAT_MARKDOWN;
    for (const char *const *select = is_read ? for_people : for_programs; *select; select++) {
        buffer_printf(&sql, "%s%s\n", state_files[0].text, *select);
    }
    if (is_read && has_stacks) {
        buffer_printf(&sql, "%s%s\n", state_files[0].text, stacks_for_people);
    }
    struct script script = {.sql = buffer_release(&sql), .source = state_files[0].name};
    char *instant = xasprintf("t=%" PRId64, ts);
    const word_list parameters = {(const char *[]){instant}, 1, 1};
    bool done = run_script(session, &script, &parameters, output, error);
    free(instant);
    free(script.sql);
    return done;
}
