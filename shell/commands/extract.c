#include "shell/extract/extract.h"

#include <sys/stat.h>

#include "common/io.h"
#include "shell/commands/command.h"
#include "shell/commands/event_patterns.h"
#include "shell/commands/usage.h"
#include "shell/extract/delivery.h"
#include "shell/terminal/message.h"

enum {
    ATTACHMENT_LIMIT_BYTES = 25 * 1000 * 1000,
};

struct extract_settings {
    const char *output;
    struct window_settings window;
    word_list events;
    uint64_t pid;
    bool redact;
    bool force;
    bool quiet;
};

#define SETTING(member) .offset = offsetof(struct extract_settings, member)

static const struct option_spec extract_options[] = {
    {"output", "SMALL.db", "Where to write. A name that ends in .gz is gzipped.", SETTING(output),
     .type = OPTION_TEXT, .check = check_database_output, .letter = 'o'},
    {"force", NULL, "Replace the output if it exists.", SETTING(force)},
    {"from", "T", "Leave out what ended before this time.", SETTING(window.from),
     .type = OPTION_TEXT, .check = time_spec_check},
    {"to", "T", "Leave out what began at or after this time.", SETTING(window.to),
     .type = OPTION_TEXT, .check = time_spec_check},
    {"pid", "N", "Keep only the processes that had this pid.", SETTING(pid), .type = OPTION_COUNT,
     .maximum = INT32_MAX},
    {"events", "WHICH",
     "The raw events to keep: all (the default), none, or patterns such as 'sched_*,irq_*'.",
     SETTING(events), .type = OPTION_LIST},
    {"redact", NULL, "Replace names, paths, messages, addresses and notes with stand-ins.",
     SETTING(redact)},
    {"quiet", NULL, QUIET_HELP, SETTING(quiet), .letter = 'q'},
    {0},
};

static void report_size(const struct extract_request *request, const char *output)
{
    print_written(output);
    struct stat status;
    if (stat(output, &status) == 0 && status.st_size > ATTACHMENT_LIMIT_BYTES) {
        bool has_events = !request->events || strcmp(request->events, "none") != 0;
        print_note("Attachments are often limited to 25 MB. For a smaller file, try %s%sa shorter "
                   "window.",
                   is_gzip_name(output) ? "" : "a name that ends in .gz, or ",
                   has_events ? "--events none, or " : "");
    }
}

static enum exit_status run_extract(const void *given, const word_list *arguments,
                                    struct error *error)
{
    const struct extract_settings *settings = given;
    if (!settings->output) {
        error_set(error, "extract needs -o SMALL.db");
        return EXIT_WRONG_USAGE;
    }
    struct buffer events = {0};
    enum exit_status status = EXIT_WRONG_USAGE;
    if (event_patterns_join(&settings->events, &events, error)) {
        const struct extract_request request = {
            .input = arguments->items[0],
            .window = settings->window,
            .pid = (int64_t)settings->pid,
            .events = events.length ? buffer_string(&events) : NULL,
            .redacts = settings->redact,
            .warns = true,
        };
        bool done = deliver_extract(&request, settings->output, settings->force, error);
        if (done && !settings->quiet) {
            report_size(&request, settings->output);
        }
        status = done ? EXIT_DONE : EXIT_FAILED;
    }
    buffer_free(&events);
    return status;
}

const struct command extract_command = {
    .name = "extract",
    .arguments = "FILE.db -o SMALL.db[.gz]",
    .summary = "Copy a window or a process into a small database, to share",
    .details = "It keeps the original times and ids, the state at the window's start and the\n"
               "notes. Every command works on it.\n\n" TIME_FORMS_HELP,
    .min_arguments = 1,
    .max_arguments = 1,
    .syntax = {{{extract_options, 0}}},
    .settings_size = sizeof(struct extract_settings),
    .run = run_extract,
};
