#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/io.h"
#include "shell/commands/command.h"
#include "shell/commands/usage.h"
#include "shell/export/export.h"
#include "shell/session/stacks.h"
#include "shell/terminal/message.h"

enum export_format {
    EXPORT_PERFETTO,
    EXPORT_FOLDED,
    EXPORT_CSV,
};

struct export_settings {
    struct choice format;
    struct export_request request;
    struct window_settings window;
};

static const char *const export_formats[] = {
    [EXPORT_PERFETTO] = "perfetto", [EXPORT_FOLDED] = "folded", [EXPORT_CSV] = "csv", NULL};

static bool (*const exporters[])(struct session *, const struct export_request *,
                                 struct error *) = {[EXPORT_PERFETTO] = export_perfetto,
                                                    [EXPORT_FOLDED] = export_folded,
                                                    [EXPORT_CSV] = export_csv};

#define SETTING(member) .offset = offsetof(struct export_settings, member)

static const struct option_spec export_options[] = {
    {"to-format", "F", "What to write.", SETTING(format), .type = OPTION_CHOICE,
     .choices = export_formats},
    {"output", "OUT",
     "The file, gzipped if it ends in .gz, or - for standard output. For csv, a folder.",
     SETTING(request.output), .type = OPTION_TEXT, .letter = 'o'},
    {"force", NULL, "Replace the file, or the folder of an earlier export.",
     SETTING(request.force)},
    {"stacks", "KIND", "What folded adds up; by default the first that the trace has.",
     SETTING(request.stacks), .type = OPTION_CHOICE, .choices = stack_kind_names},
    {"event", "NAME", "The event whose samples folded adds up.", SETTING(request.event),
     .type = OPTION_TEXT},
    {"raw", NULL, "Write csv text exactly as stored, with no guard against spreadsheet formulas.",
     SETTING(request.raw)},
    {"crlf", NULL, "End csv lines with CR LF.", SETTING(request.crlf)},
    {"quiet", NULL, QUIET_HELP, SETTING(request.quiet), .letter = 'q'},
    {0},
};

static bool check_usage(const struct export_settings *settings, struct error *error)
{
    const struct export_request *request = &settings->request;
    if (!settings->format.name) {
        return error_set(error, "export needs --to-format perfetto, folded or csv");
    }
    bool is_folded = settings->format.index == EXPORT_FOLDED;
    if (!is_folded && (request->stacks.name || request->event)) {
        return error_set(error, "--stacks and --event are for folded");
    }
    if (request->event && request->stacks.index != STACKS_SAMPLES) {
        return error_set(error, "--event is for --stacks samples");
    }
    bool is_csv = settings->format.index == EXPORT_CSV;
    bool is_streamed = request->output && strcmp(request->output, "-") == 0;
    if (!request->output || (is_csv && is_streamed)) {
        return error_set(error, "export needs -o and the name of a %s to write",
                         is_csv ? "folder" : "file");
    }
    if (is_streamed && !is_folded && isatty(STDOUT_FILENO)) {
        return error_set(error, "a Perfetto trace is binary, so it is not written to a terminal");
    }
    if (is_csv) {
        return !is_gzip_name(request->output) ||
               error_set(error, "csv makes a folder, which cannot be gzipped");
    }
    return !(request->raw || request->crlf) || error_set(error, "--raw and --crlf are for csv");
}

/* Narrows the request to what both the window and the file hold. */
static bool find_range(struct session *session, struct export_request *request, struct error *error)
{
    const struct coverage *kept = helpers_coverage(session->helpers, error);
    if (!kept) {
        return false;
    }
    int64_t from_ts;
    int64_t to_ts;
    bool has_window = helpers_get_window(session->helpers, &from_ts, &to_ts);
    request->from_ts = has_window ? MAX(from_ts, kept->from_ts) : kept->from_ts;
    request->to_ts = has_window ? MIN(to_ts, kept->to_ts) : kept->to_ts;
    request->end_ts = MIN(request->to_ts, kept->span.dur);
    warnings_check_whole(&session->warnings);
    return request->from_ts < request->to_ts ||
           error_set(error, "the window is empty: the file keeps only %s to %s",
                     ts_format(kept->from_ts).text, ts_format(kept->to_ts).text);
}

static void warn_of_other_processes(struct session *session)
{
    char *pid = warnings_look_up(&session->warnings, "SELECT kept_pid FROM trace", NULL);
    if (pid) {
        print_message("warning: the export has only the process with pid %s, as this file does",
                      pid);
    }
    free(pid);
}

static enum exit_status run_export(const void *given, const word_list *arguments,
                                   struct error *error)
{
    const struct export_settings *settings = given;
    if (!check_usage(settings, error)) {
        return EXIT_WRONG_USAGE;
    }
    struct export_request request = settings->request;
    request.input = arguments->items[0];
    struct session session;
    bool done = session_open(&session, request.input, &settings->window, error) &&
                find_range(&session, &request, error) &&
                exporters[settings->format.index](&session, &request, error);
    if (done) {
        warn_of_other_processes(&session);
    }
    /* Folded stacks have said what they are. */
    if (done && !request.quiet && settings->format.index != EXPORT_FOLDED) {
        print_written(request.output);
    }
    session_close(&session);
    return done ? EXIT_DONE : EXIT_FAILED;
}

const struct command export_command = {
    .name = "export",
    .arguments = "FILE.db --to-format F -o OUT",
    .summary = "Write a Perfetto trace, folded stacks, or a folder of CSV files",
    .details = "The output appears whole or not at all.\n\n" TIME_FORMS_HELP "\n"
               "For example:\n"
               "  tracelite export t.db --to-format perfetto -o t.pftrace.gz --from 3s --to 4s\n"
               "  tracelite export t.db --to-format folded --stacks leaked -o leaks.folded\n"
               "  tracelite export t.db --to-format csv -o tables\n",
    .min_arguments = 1,
    .max_arguments = 1,
    .syntax = {{{export_options, 0}, {window_options, offsetof(struct export_settings, window)}}},
    .settings_size = sizeof(struct export_settings),
    .run = run_export,
};
