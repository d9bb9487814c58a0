#include "shell/extract/redacted.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/temporary.h"
#include "shell/extract/extract.h"

char *redacted_copy(const char *path, const struct window_settings *window, struct error *error)
{
    const struct extract_request request = {
        .input = path,
        .window = window ? *window : (struct window_settings){0},
        .events = "none",
        .redacts = true,
    };
    char *neighbour = xasprintf("%s/redacted.db", temporary_parent());
    int fd = -1;
    char *copy = temporary_file_beside(neighbour, &fd, error);
    free(neighbour);
    if (!copy) {
        return NULL;
    }
    close(fd);
    if (!extract_into(&request, copy, error)) {
        temporary_remove(copy);
        return NULL;
    }
    return copy;
}
