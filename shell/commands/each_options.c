#include "shell/commands/each_options.h"

bool each_check_unused(const struct each_settings *settings, const struct command *command,
                       const word_list *arguments, struct error *error)
{
    if (settings->jobs || settings->then || settings->save || settings->force) {
        return error_set(error, "--jobs, --then, --save and --force need --each");
    }
    return arguments->count <= 2 ||
           error_set(error, "unexpected argument '%s': %s takes %s, or many files with --each",
                     arguments->items[2], command->name, command->arguments);
}
