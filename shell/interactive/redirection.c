#include "shell/interactive/redirection.h"

#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io.h"
#include "common/memory.h"
#include "common/temporary.h"
#include "common/text.h"

/* Such as a pipe, or /dev/stdout whatever that leads to. */
static bool is_written_in_place(const char *path)
{
    struct stat status;
    return starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") ||
           (stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || access(path, W_OK) != 0));
}

bool redirection_open(struct redirection *redirection, const char *path, struct error *error)
{
    int fd = -1;
    char *draft = NULL;
    if (!is_written_in_place(path) && (!check_output(path, NULL, 0, true, error) ||
                                       !(draft = temporary_file_beside(path, &fd, error)))) {
        return false;
    }
    FILE *file = draft ? fdopen(fd, "w") : fopen(path, "ae");
    if (!file) {
        error_set_errno(error, "cannot write %s", path);
        temporary_remove(draft);
        return false;
    }
    *redirection = (struct redirection){file, xstrdup(path), draft, draft ? 0 : -1, false};
    return true;
}

void redirection_settle(struct redirection *redirection, bool has_succeeded)
{
    FILE *file = redirection->file;
    if (!file || redirection->whole_size < 0) {
        return;
    }
    if (has_succeeded) {
        redirection->whole_size = ftello(file);
        return;
    }
    redirection->has_failure = true;
    __fpurge(file);
    clearerr(file);
    if (ftruncate(fileno(file), redirection->whole_size) == 0) {
        fseeko(file, redirection->whole_size, SEEK_SET);
    }
}

bool redirection_publish(struct redirection *redirection, struct error *error)
{
    if (!redirection->draft || (redirection->has_failure && redirection->whole_size == 0)) {
        return true;
    }
    if (!temporary_publish(redirection->draft, redirection->path, true, error)) {
        return false;
    }
    redirection->draft = NULL;
    return true;
}

void redirection_close(struct redirection *redirection)
{
    /* Each result was flushed as it was written. */
    if (redirection->file) {
        fclose(redirection->file);
    }
    temporary_remove(redirection->draft);
    free(redirection->path);
    *redirection = (struct redirection){0};
}
