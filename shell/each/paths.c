#include "shell/each/paths.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/text.h"
#include "shell/terminal/message.h"

static int warn_of_folder(const char *path, int cause)
{
    if (cause != ENOENT && cause != ENOTDIR) {
        print_message("warning: cannot look in %s: %s", path, strerror(cause));
    }
    return 0;
}

static bool is_marked_folder(const char *match)
{
    return match[strlen(match) - 1] == '/';
}

static void add_files(path_list *paths, const char *pattern)
{
    glob_t found = {0};
    glob(pattern, GLOB_BRACE | GLOB_TILDE | GLOB_NOSORT | GLOB_MARK, warn_of_folder, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (!is_marked_folder(found.gl_pathv[i])) {
            *ARRAY_ADD(*paths) = xstrdup(found.gl_pathv[i]);
        }
    }
    globfree(&found);
}

/* The first `**` that is a whole part of the path, or NULL. */
static const char *find_any_depth(const char *pattern)
{
    for (const char *at = pattern; (at = strstr(at, "**")); at++) {
        if ((at == pattern || at[-1] == '/') && (!at[2] || at[2] == '/')) {
            return at;
        }
    }
    return NULL;
}

static void append_escaped(struct buffer *pattern, const char *path)
{
    for (; *path; path++) {
        if (strchr("\\*?[]{},~", *path)) {
            buffer_append_char(pattern, '\\');
        }
        buffer_append_char(pattern, *path);
    }
}

static void expand(path_list *paths, const char *pattern);

/* Links are not followed, since they may lead in a circle. */
static void expand_in_folders(path_list *paths, const char *folders, const char *rest)
{
    glob_t found = {0};
    glob(folders, GLOB_BRACE | GLOB_TILDE | GLOB_NOSORT | GLOB_ONLYDIR, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        if (lstat(found.gl_pathv[i], &status) == 0 && S_ISDIR(status.st_mode)) {
            struct buffer deeper = {0};
            append_escaped(&deeper, found.gl_pathv[i]);
            buffer_printf(&deeper, "/%s", rest);
            expand(paths, buffer_string(&deeper));
            buffer_free(&deeper);
        }
    }
    globfree(&found);
}

static void expand(path_list *paths, const char *pattern)
{
    const char *stars = find_any_depth(pattern);
    if (!stars) {
        add_files(paths, pattern);
        return;
    }
    int start_length = (int)(stars - pattern);
    char *here = xasprintf("%.*s%s", start_length, pattern, stars[2] ? stars + 3 : "*");
    char *folders = xasprintf("%.*s*", start_length, pattern);
    expand(paths, here);
    expand_in_folders(paths, folders, stars);
    free(folders);
    free(here);
}

bool paths_add_matches(path_list *paths, const char *pattern, struct error *error)
{
    struct stat status;
    if (stat(pattern, &status) != 0) {
        size_t count_before = paths->count;
        expand(paths, pattern);
        return paths->count > count_before || error_set(error, "no file matches %s", pattern);
    }
    if (S_ISDIR(status.st_mode)) {
        return error_set(error, "%s is a folder; did you mean '%s%s**/*.db'?", pattern, pattern,
                         is_marked_folder(pattern) ? "" : "/");
    }
    *ARRAY_ADD(*paths) = xstrdup(pattern);
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void paths_sort(path_list *paths)
{
    if (paths->count == 0) {
        return;
    }
    qsort(paths->items, paths->count, sizeof *paths->items, compare_paths);
    size_t kept = 1;
    for (size_t i = 1; i < paths->count; i++) {
        if (strcmp(paths->items[i], paths->items[kept - 1]) == 0) {
            free(paths->items[i]);
        } else {
            paths->items[kept++] = paths->items[i];
        }
    }
    paths->count = kept;
}

void paths_free(path_list *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        free(paths->items[i]);
    }
    free(paths->items);
}
