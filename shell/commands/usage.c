#include "shell/commands/usage.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shell/terminal/display.h"
#include "shell/terminal/message.h"

bool is_database_name(const char *path)
{
    return fnmatch("*.db", path, 0) == 0 || fnmatch("*.db.gz", path, 0) == 0;
}

bool check_database_first(const char *command, const word_list *arguments, struct error *error)
{
    if (arguments->count != 2 || is_database_name(arguments->items[0]) ||
        access(arguments->items[0], F_OK) == 0 || access(arguments->items[1], F_OK) != 0) {
        return true;
    }
    char *database = shell_quote_path(arguments->items[1]);
    char *other = shell_quote(arguments->items[0]);
    error_set(error, "the database comes first; did you mean %s %s %s?", command, database, other);
    free(database);
    free(other);
    return false;
}

bool check_database_output(const char *path, struct error *error)
{
    return strcmp(path, "-") != 0 ||
           error_set(error, "a database cannot go to standard output, so give a file's name");
}

void print_written(const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0) {
        return;
    }
    if (S_ISDIR(status.st_mode)) {
        print_note("Wrote the folder %s.", path);
    } else {
        print_note("Wrote %s to %s.", size_format((double)status.st_size).text, path);
    }
}
