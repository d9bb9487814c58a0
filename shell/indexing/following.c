#include "shell/indexing/following.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "common/sql.h"
#include "common/time_spec.h"
#include "indexer/follow.h"
#include "shell/session/database.h"
#include "shell/terminal/display.h"
#include "shell/terminal/message.h"

struct totals {
    int64_t events, lost_events, dur;
};

struct audience {
    const char *output;
    struct progress_bar *bar;
    bool is_quiet;
    struct totals shown;
};

static atomic_bool is_stopped;
static struct sigaction abrupt_end;

/* Only a second SIGINT is abrupt, because `timeout` sends SIGTERM twice. */
static void stop(int number)
{
    (void)number;
    is_stopped = true;
    sigaction(SIGINT, &abrupt_end, NULL);
}

static void stop_on_signals(void)
{
    const struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, NULL, &abrupt_end);
    /* A script's background job ignores SIGINT, and is still stopped by `kill -INT`. */
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static bool read_totals(const char *path, struct totals *totals)
{
    struct error error;
    sqlite3 *db = database_open(path, &error);
    bool done = db && sql_integer(db, &totals->events, &error, "SELECT events FROM trace") &&
                sql_integer(db, &totals->lost_events, &error, "SELECT lost_events FROM trace") &&
                sql_integer(db, &totals->dur, &error, "SELECT dur FROM trace");
    sqlite3_close(db);
    return done;
}

static void show_append(void *context)
{
    struct audience *audience = context;
    progress_clear(audience->bar);
    audience->bar->is_enabled = false;
    struct totals totals = audience->shown;
    if (audience->is_quiet || !read_totals(audience->output, &totals)) {
        return;
    }
    char hour[16];
    strftime(hour, sizeof hour, "%T", localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    struct buffer losses = {0};
    if (totals.lost_events > 0) {
        buffer_printf(&losses, ", %s lost", count_format(totals.lost_events).text);
    }
    print_note("%s  %s: %s events (+%s) in %s%s", hour, audience->output,
               count_format(totals.events).text,
               count_format(totals.events - audience->shown.events).text,
               duration_format(totals.dur).text, buffer_string(&losses));
    buffer_free(&losses);
    audience->shown = totals;
}

static void show_note(void *context, const char *message)
{
    struct audience *audience = context;
    progress_clear(audience->bar);
    /* Its clock would count the wait. */
    audience->bar->is_enabled = false;
    if (!audience->is_quiet) {
        print_note("%s", message);
    }
}

static void show_warning(void *context, const char *message)
{
    progress_clear(((struct audience *)context)->bar);
    print_message("warning: %s", message);
}

static void show_progress(void *context, const struct index_progress *progress)
{
    progress_update(((struct audience *)context)->bar, progress);
}

bool follow_and_report(const struct index_options *options, struct progress_bar *bar, bool is_quiet,
                       struct error *error)
{
    struct audience audience = {options->output, bar, is_quiet, {0}};
    struct follow_options follow = {*options, &is_stopped, show_append, show_note};
    follow.index.on_warning = show_warning;
    follow.index.on_progress = show_progress;
    follow.index.context = &audience;
    read_totals(options->output, &audience.shown);
    stop_on_signals();
    bool done = follow_traces(&follow, error);
    progress_clear(bar);
    if (done && access(options->output, F_OK) != 0) {
        print_message("warning: no event came, so %s was not made", options->output);
    }
    return done;
}
