#include <unistd.h>

#include "shell/analysis/request.h"
#include "shell/commands/command.h"
#include "shell/diff/diff.h"

enum {
    DEFAULT_LIMIT = 40,
};

struct diff_settings {
    const char *limit;
    struct output_settings output;
};

static const struct option_spec diff_options[] = {
    {"limit", "N", "Show at most N changes, or all; the default is 40.",
     offsetof(struct diff_settings, limit), .type = OPTION_TEXT},
    {0},
};

static enum exit_status run_diff(const void *given, const word_list *paths, struct error *error)
{
    const struct diff_settings *settings = given;
    int64_t limit = DEFAULT_LIMIT;
    if (settings->limit && !row_limit_parse(settings->limit, &limit)) {
        error_set(error, "--limit: expected " ROW_LIMIT_FORM ", not '%s'", settings->limit);
        return EXIT_WRONG_USAGE;
    }
    const char *spare[] = {"percent", "note", "change"};
    struct presentation presentation = {.spare_columns = {spare, COUNT_OF(spare), 0}};
    struct output output = {.stream = stdout,
                            .style = output_style_for(&settings->output, STDOUT_FILENO),
                            .presentation = &presentation};
    if (!diff_print(paths->items[0], paths->items[1], limit < 0 ? UINT64_MAX : (uint64_t)limit,
                    &output, error)) {
        return EXIT_FAILED;
    }
    mention_hidden_columns(&presentation);
    return EXIT_DONE;
}

const struct command diff_command = {
    .name = "diff",
    .arguments = "BEFORE.db AFTER.db",
    .summary = "Rank what changed between two traces",
    .details = "It compares CPU time and scheduling latency by process name, system calls, and\n"
               "file and disk I/O. effect_dur, by which rows are ranked, is the time that a\n"
               "change stands for. Where the spans differ, amounts are rates per second.\n",
    .min_arguments = 2,
    .max_arguments = 2,
    .syntax = {{{diff_options, 0}, {output_options, offsetof(struct diff_settings, output)}}},
    .settings_size = sizeof(struct diff_settings),
    .run = run_diff,
};
