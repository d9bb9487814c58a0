#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"
#include "common/time_spec.h"
#include "indexer/follow.h"
#include "shell/commands/command.h"
#include "shell/commands/event_patterns.h"
#include "shell/commands/usage.h"
#include "shell/indexing/following.h"
#include "shell/indexing/progress.h"
#include "shell/session/database.h"
#include "shell/session/overview.h"
#include "shell/sql/words.h"
#include "shell/terminal/message.h"

enum {
    MAX_JOBS = 1024,
};

struct index_settings {
    const char *output;
    const char *from;
    const char *to;
    const char *sysroot;
    const char *kallsyms;
    word_list events;
    struct choice reader;
    struct choice arch;
    uint64_t checkpoint_every;
    uint64_t jobs;
    bool force;
    bool append;
    bool follow;
    bool strict;
    bool quiet;
};

static const char *const reader_names[] = {
    [READER_AUTO] = "auto", [READER_NATIVE] = "native", [READER_BABELTRACE] = "babeltrace", NULL};

#define SETTING(member) .offset = offsetof(struct index_settings, member)

static const struct option_spec index_option_specs[] = {
    {"output", "FILE.db",
     "Where to write. The default is the trace's name with .db, in this folder.", SETTING(output),
     .type = OPTION_TEXT, .check = check_database_output, .letter = 'o'},
    {"force", NULL, "Replace the output if it exists.", SETTING(force)},
    {"append", NULL,
     "Add what is new in the trace to the output, with the options that it was made with.",
     SETTING(append)},
    {"follow", NULL, "Keep appending as a folder grows or a live session goes on, until Ctrl-C.",
     SETTING(follow)},
    {"events", "WHICH",
     "The raw events to keep: all (the default), none, or patterns such as 'sched_*,irq_*'. "
     "Every event is still read and analysed.",
     SETTING(events), .type = OPTION_LIST},
    {"from", "T", "Leave out what ended before this time.", SETTING(from), .type = OPTION_TEXT,
     .check = time_spec_check},
    {"to", "T", "Leave out what began at or after this time.", SETTING(to), .type = OPTION_TEXT,
     .check = time_spec_check},
    {"strict", NULL, "Fail on a damaged trace, instead of keeping what can be read.",
     SETTING(strict)},
    {"quiet", NULL, QUIET_HELP, SETTING(quiet), .letter = 'q'},
    {"sysroot", "DIR", "Look for the traced machine's binaries and debug files under this folder.",
     SETTING(sysroot), .type = OPTION_TEXT},
    {"kallsyms", "FILE", "A copy of the traced machine's /proc/kallsyms, to name kernel frames.",
     SETTING(kallsyms), .type = OPTION_TEXT},
    {"arch", "NAME", "Whose system call numbers the trace uses, where it does not say.",
     SETTING(arch), .type = OPTION_CHOICE, .choices = index_architectures},
    {"reader", "NAME", "What decodes the trace; auto is native, or babeltrace for a live session.",
     SETTING(reader), .type = OPTION_CHOICE, .choices = reader_names},
    {"checkpoint-every", "N", "Save the whole state every N events.", SETTING(checkpoint_every),
     .type = OPTION_COUNT, .maximum = INT64_MAX},
    {"jobs", "N", "Use at most N threads.", SETTING(jobs), .type = OPTION_COUNT,
     .maximum = MAX_JOBS, .letter = 'j'},
    {0},
};

/* The name of the session or archive. The caller frees it. */
static char *default_output(const char *trace)
{
    static const char *const inner_names[] = {"", ".", "metadata", "kernel", "ust", NULL};
    // clang-format off
    static const char *const extensions[] = {
        ".gz", ".xz", ".zst", ".bz2", ".tar", ".tgz", ".txz", ".zip", ".ctf", ".dat", ".txt",
        ".html", ".er", ".erg", ".data", ".pftrace", ".perfetto-trace", NULL};
    // clang-format on
    if (strcmp(trace, "-") == 0 || starts_with(trace, "/dev/fd/")) {
        return xstrdup("trace.db");
    }
    /* Only the folder is resolved, so that a link keeps the name that the user knows it by. */
    char *folder = *trace == '/' ? NULL : realpath(".", NULL);
    char *path = strstr(trace, "..") ? realpath(trace, NULL) : NULL;
    path = path ? path : xasprintf("%s/%s", folder ? folder : "", trace);
    char *slash = strrchr(path, '/');
    while (slash && word_is_listed(text_of(slash + 1), inner_names)) {
        *slash = '\0';
        slash = strrchr(path, '/');
    }
    for (char *dot;
         slash && (dot = strrchr(slash + 2, '.')) && word_is_listed(text_of(dot), extensions);) {
        *dot = '\0';
    }
    char *output = xasprintf("%s.db", slash ? slash + 1 : "trace");
    free(path);
    free(folder);
    return output;
}

static void show_progress(void *bar, const struct index_progress *progress)
{
    progress_update(bar, progress);
}

static void show_warning(void *bar, const char *message)
{
    progress_clear(bar);
    print_message("warning: %s", message);
}

static bool print_summary(const char *path, int64_t elapsed_ns, struct error *error)
{
    sqlite3 *connection = database_open(path, error);
    struct buffer text = {0};
    bool done =
        connection && (overview_append_summary(&text, connection, path, elapsed_ns, error) ||
                       error_wrap(error, "cannot read %s", path));
    if (done) {
        fputs(buffer_string(&text), stderr);
    }
    buffer_free(&text);
    sqlite3_close(connection);
    return done;
}

/* Says so of a trace that could not be read because it is one of our databases. */
static void explain_database(const word_list *traces, struct error *error)
{
    for (size_t i = 0; i < traces->count; i++) {
        const char *path = traces->items[i];
        struct error ignored;
        sqlite3 *connection = is_database_name(path) ? database_open(path, &ignored) : NULL;
        if (connection) {
            error_set(error, "%s is a database already, not a trace; try 'tracelite info' on it",
                      path);
            sqlite3_close(connection);
        }
    }
}

static bool index_to(const char *output, const char *events, const struct index_settings *settings,
                     const word_list *traces, struct error *error)
{
    struct progress_bar bar = progress_start(!settings->quiet);
    struct index_options options = {
        .traces = traces->items,
        .trace_count = traces->count,
        .output = output,
        .force = settings->force,
        .append = settings->append,
        .strict = settings->strict,
        .events = events,
        .from = settings->from,
        .to = settings->to,
        .arch = settings->arch.name,
        .sysroot = settings->sysroot,
        .kallsyms = settings->kallsyms,
        .reader = (enum reader_choice)settings->reader.index,
        .checkpoint_every = settings->checkpoint_every,
        .jobs = (unsigned)settings->jobs,
        .on_progress = show_progress,
        .on_warning = show_warning,
        .context = &bar,
    };
    if ((settings->append || settings->follow) && access(output, F_OK) == 0 &&
        !database_check_writable(output, error)) {
        return false;
    }
    if (settings->follow) {
        return follow_and_report(&options, &bar, settings->quiet, error);
    }
    progress_update(&bar, &(struct index_progress){0});
    enum index_outcome outcome = index_traces(&options, error);
    progress_clear(&bar);
    if (outcome == INDEX_FAILED || settings->quiet) {
        return outcome != INDEX_FAILED;
    }
    if (outcome == INDEX_UNCHANGED) {
        print_note("Nothing is new: %s is unchanged.", output);
        return true;
    }
    if (outcome == INDEX_EXTENDED) {
        print_note("Appended to %s in %s. These totals are of the whole file.", output,
                   duration_format(progress_elapsed_ns(&bar)).text);
        return print_summary(output, 0, error);
    }
    return print_summary(output, progress_elapsed_ns(&bar), error);
}

/* The last of several arguments may be an output that lacks its -o. */
static bool check_traces(const struct index_settings *settings, const word_list *traces,
                         struct error *error)
{
    const char *last = traces->items[traces->count - 1];
    struct stat status;
    bool is_folder = stat(last, &status) == 0 && S_ISDIR(status.st_mode);
    return settings->output || traces->count == 1 || is_folder || !is_database_name(last) ||
           error_set(error, "%s is not a trace; did you mean -o %s?", last, last);
}

static enum exit_status run_index(const void *given, const word_list *traces, struct error *error)
{
    const struct index_settings *settings = given;
    struct buffer events = {0};
    enum exit_status status = EXIT_WRONG_USAGE;
    const struct index_options clashing = {
        .traces = traces->items,
        .trace_count = traces->count,
        .append = settings->append,
        .force = settings->force,
        .to = settings->to,
        .reader = (enum reader_choice)settings->reader.index,
    };
    if (check_traces(settings, traces, error) && follow_check(&clashing, settings->follow, error) &&
        index_check_append(&clashing, error) &&
        event_patterns_join(&settings->events, &events, error)) {
        char *output =
            settings->output ? xstrdup(settings->output) : default_output(traces->items[0]);
        bool done = index_to(output, events.length ? buffer_string(&events) : NULL, settings,
                             traces, error);
        if (!done) {
            explain_database(traces, error);
        }
        status = done ? EXIT_DONE : EXIT_FAILED;
        free(output);
    }
    buffer_free(&events);
    return status;
}

const struct command index_command = {
    .name = "index",
    .arguments = "TRACE...",
    .summary = "Index a trace into one SQLite file",
    .details = "TRACE is a recording by LTTng, ftrace, perf, Perfetto, gprofng or LTT: a file, a\n"
               "folder with one anywhere under it, or - for standard input. It may be\n"
               "compressed, or a zip or tar archive. Several traces of one machine are merged by\n"
               "time. --follow also takes an LTTng live address, net://RELAY/host/HOST/SESSION.\n"
               "\n" TIME_FORMS_HELP "\n"
               "For example:\n"
               "  tracelite index ~/lttng-traces/my-session -o t.db\n"
               "  tracelite index perf.data --kallsyms /proc/kallsyms\n",
    .min_arguments = 1,
    .max_arguments = SIZE_MAX,
    .syntax = {{{index_option_specs, 0}}},
    .settings_size = sizeof(struct index_settings),
    .run = run_index,
};
