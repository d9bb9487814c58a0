#include "shell/export/file.h"

#include <unistd.h>

#include "common/io.h"
#include "common/temporary.h"

/* It closes `fd`. */
static bool write_to(int fd, const char *name, file_writer *write, void *context,
                     struct error *error)
{
    gzFile file = gzdopen(fd, is_gzip_name(name) ? "wb3" : "wbT");
    if (!file) {
        error_set_errno(error, "cannot write %s", name);
        close(fd);
        return false;
    }
    bool done = write(file, context, error);
    return gzclose(file) == Z_OK ? done : done && error_set_errno(error, "cannot write %s", name);
}

bool export_file(const struct export_request *request, file_writer *write, void *context,
                 struct error *error)
{
    if (strcmp(request->output, "-") == 0) {
        int copy = dup(STDOUT_FILENO);
        return copy < 0 ? error_set_errno(error, "cannot write the results")
                        : write_to(copy, "the results", write, context, error);
    }
    int fd = -1;
    char *path = check_output(request->output, &request->input, 1, request->force, error)
                     ? temporary_file_beside(request->output, &fd, error)
                     : NULL;
    if (!path || !write_to(fd, request->output, write, context, error) ||
        !temporary_publish(path, request->output, request->force, error)) {
        temporary_remove(path);
        return false;
    }
    return true;
}
