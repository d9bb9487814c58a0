#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "common/temporary.h"
#include "shell/commands/command.h"
#include "shell/commands/usage.h"
#include "shell/extract/redacted.h"
#include "shell/output/output.h"
#include "shell/report/report.h"
#include "shell/session/session.h"
#include "shell/sql/words.h"
#include "shell/terminal/message.h"

enum report_format {
    REPORT_HTML,
    REPORT_MARKDOWN,
    REPORT_UNKNOWN,
};

static const char *const report_formats[] = {
    [REPORT_HTML] = "html", [REPORT_MARKDOWN] = "markdown", NULL};

struct report_settings {
    const char *output;
    struct choice format;
    struct window_settings window;
    bool force;
    bool redact;
    bool quiet;
};

#define SETTING(member) .offset = offsetof(struct report_settings, member)

static const struct option_spec report_options[] = {
    {"output", "FILE", "Where to write, or - for standard output.", SETTING(output),
     .type = OPTION_TEXT, .letter = 'o'},
    {"format", "F", "A page or a summary; by default, as the name ends in .html or .md.",
     SETTING(format), .type = OPTION_CHOICE, .choices = report_formats},
    {"force", NULL, "Replace the output if it exists.", SETTING(force)},
    {"redact", NULL, "Put stand-ins for names, paths and all other free text.", SETTING(redact)},
    {"quiet", NULL, QUIET_HELP, SETTING(quiet), .letter = 'q'},
    {0},
};

static bool is_streamed(const struct report_settings *settings)
{
    return strcmp(settings->output, "-") == 0;
}

static enum report_format format_of(const struct report_settings *settings)
{
    static const char *const pages[] = {".html", ".htm", NULL};
    static const char *const summaries[] = {".md", ".markdown", NULL};
    if (settings->format.name) {
        return (enum report_format)settings->format.index;
    }
    struct text extension = text_of(strrchr(settings->output, '.'));
    if (word_is_listed(extension, pages)) {
        return REPORT_HTML;
    }
    return is_streamed(settings) || word_is_listed(extension, summaries) ? REPORT_MARKDOWN
                                                                         : REPORT_UNKNOWN;
}

/* Takes the session's window, and leaves its relations whole, as a reader's SQL finds them. */
static bool open_source(struct source *source, struct session *session, struct error *error)
{
    const struct coverage *kept = helpers_coverage(session->helpers, error);
    if (!kept) {
        return false;
    }
    *source =
        (struct source){session->connection, kept->span, kept->from_ts, kept->to_ts, error, false};
    int64_t from_ts;
    int64_t to_ts;
    if (helpers_get_window(session->helpers, &from_ts, &to_ts)) {
        source->from_ts = from_ts > kept->from_ts ? from_ts : kept->from_ts;
        source->to_ts = to_ts < kept->to_ts ? to_ts : kept->to_ts;
    }
    if (source->from_ts >= source->to_ts ||
        (source->from_ts == kept->span.dur && kept->span.dur > 0)) {
        return error_set(
            error, "the window is empty: the file runs from %s to %s",
            ts_format(kept->from_ts).text,
            ts_format(kept->to_ts > kept->span.dur ? kept->span.dur : kept->to_ts).text);
    }
    return helpers_set_window(session->helpers, NULL, NULL, error);
}

/* A page names the database without its folder, and a redacted page not at all. */
static char *command_for(const char *path, bool is_redacted)
{
    const char *slash = strrchr(path, '/');
    char *name = shell_quote_path(is_redacted ? "FILE.db" : slash ? slash + 1 : path);
    char *command = xasprintf("tracelite report %s%s", name, is_redacted ? " --redact" : "");
    free(name);
    return command;
}

static bool compose(struct buffer *text, struct source *source,
                    const struct report_settings *settings, const char *path)
{
    struct report report = {0};
    report_gather(&report, source, settings->redact);
    if (format_of(settings) == REPORT_HTML) {
        char *command = command_for(path, settings->redact);
        report_append_html(text, &report, source, command);
        free(command);
    } else {
        report_append_markdown(text, &report);
    }
    report_free(&report);
    return !source->has_failed || error_wrap(source->error, "cannot read %s", path);
}

static bool make_report(struct buffer *text, const struct report_settings *settings,
                        const char *path, struct error *error)
{
    char *copy = NULL;
    if (settings->redact && !(copy = redacted_copy(path, &settings->window, error))) {
        return false;
    }
    struct session session;
    struct source source;
    bool done =
        session_open(&session, copy ? copy : path, copy ? NULL : &settings->window, error) &&
        open_source(&source, &session, error) && compose(text, &source, settings, path);
    session_close(&session);
    temporary_remove(copy);
    return done;
}

static bool write_report(const struct report_settings *settings, const char *path,
                         struct error *error)
{
    /* The file comes first, so that a folder that cannot be written costs no waiting. */
    int fd;
    char *temporary = temporary_file_beside(settings->output, &fd, error);
    if (!temporary) {
        return false;
    }
    struct buffer text = {0};
    bool done = make_report(&text, settings, path, error) &&
                (write_all_at(fd, text.data, text.length, 0) ||
                 error_set_errno(error, "cannot write %s", settings->output)) &&
                temporary_publish(temporary, settings->output, settings->force, error);
    close(fd);
    if (!done) {
        temporary_remove(temporary);
    } else if (!settings->quiet) {
        print_written(settings->output);
    }
    buffer_free(&text);
    return done;
}

static bool print_report(const struct report_settings *settings, const char *path,
                         struct error *error)
{
    struct buffer text = {0};
    bool done = make_report(&text, settings, path, error) && write_results(stdout, &text, error);
    buffer_free(&text);
    return done;
}

static enum exit_status run_report(const void *given, const word_list *arguments,
                                   struct error *error)
{
    const struct report_settings *settings = given;
    if (!settings->output) {
        error_set(error, "report needs -o REPORT.html or -o REPORT.md");
        return EXIT_WRONG_USAGE;
    }
    if (format_of(settings) == REPORT_UNKNOWN) {
        error_set(error,
                  "the name of a report ends in .html or .md, unlike '%s'; or else give --format",
                  settings->output);
        return EXIT_WRONG_USAGE;
    }
    const char *path = arguments->items[0];
    bool done = is_streamed(settings)
                    ? print_report(settings, path, error)
                    : check_output(settings->output, &path, 1, settings->force, error) &&
                          write_report(settings, path, error);
    return done ? EXIT_DONE : EXIT_FAILED;
}

const struct command report_command = {
    .name = "report",
    .arguments = "FILE.db -o REPORT.html|REPORT.md",
    .summary = "Write a page, or a short summary, to show to someone else",
    .details = "A page has findings, histograms and a timeline. It works offline and stays under\n"
               "10 MB, so a long trace is summarised: --from and --to give full "
               "detail.\n\n" TIME_FORMS_HELP "\n"
               "For example:\n"
               "  tracelite report t.db -o report.html\n"
               "  tracelite report t.db -o issue.md --from 3.3s --to 3.5s --redact\n",
    .min_arguments = 1,
    .max_arguments = 1,
    .syntax = {{{report_options, 0}, {window_options, offsetof(struct report_settings, window)}}},
    .settings_size = sizeof(struct report_settings),
    .run = run_report,
};
