#include "shell/each/each.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/io.h"
#include "shell/each/gathering.h"

static bool is_path(const char *argument, bool (*is_question)(const char *argument))
{
    struct stat status;
    return lstat(argument, &status) == 0 && !is_question(argument);
}

bool each_find_question(const word_list *arguments, bool (*is_question)(const char *argument),
                        const char **found, struct error *error)
{
    *found = NULL;
    for (size_t i = 0; i < arguments->count; i++) {
        if (is_path(arguments->items[i], is_question)) {
            continue;
        }
        if (*found) {
            return error_set(
                error,
                "neither '%.100s' nor '%.100s' names a file; each pattern needs its own --each",
                *found, arguments->items[i]);
        }
        *found = arguments->items[i];
    }
    return true;
}

static bool find_paths(const struct each_settings *settings, const word_list *arguments,
                       const char *asked, path_list *paths, struct error *error)
{
    for (size_t i = 0; i < settings->patterns.count; i++) {
        if (!paths_add_matches(paths, settings->patterns.items[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < arguments->count; i++) {
        if (arguments->items[i] != asked) {
            *ARRAY_ADD(*paths) = xstrdup(arguments->items[i]);
        }
    }
    paths_sort(paths);
    return !settings->save || check_output(settings->save, (const char *const *)paths->items,
                                           paths->count, settings->force, error);
}

static bool gather(struct gathering *gathering, const struct question *question,
                   const path_list *paths, struct error *error)
{
    struct workers *workers = workers_new(question, paths, gathering->settings->jobs);
    gathering->file_count = paths->count;
    bool is_well = true;
    for (size_t i = 0; is_well && i < paths->count; i++) {
        FILE *rows = NULL;
        is_well = workers_next(workers, &rows, error) &&
                  (!rows || gathering_add(gathering, paths->items[i], rows, error));
    }
    workers_free(workers);
    return gathering_end(gathering, is_well, error);
}

static bool check_all_answered(size_t answered, size_t asked, struct error *error)
{
    return answered == asked || error_set(error, "%s of %s file%s failed",
                                          count_format((int64_t)(asked - answered)).text,
                                          count_format((int64_t)asked).text, asked == 1 ? "" : "s");
}

bool each_run(const struct each_settings *settings, const word_list *arguments, const char *asked,
              const struct question *question, const struct output_settings *output,
              struct error *error)
{
    path_list paths = {0};
    struct gathering gathering = {
        .settings = settings,
        .parameters = question->parameters,
        .output = {.stream = stdout, .style = output_style_for(output, STDOUT_FILENO)},
    };
    bool done = find_paths(settings, arguments, asked, &paths, error) &&
                gather(&gathering, question, &paths, error) &&
                check_all_answered(gathering.answer_count, paths.count, error);
    paths_free(&paths);
    return done;
}
