#include "shell/extract/delivery.h"

#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "common/io.h"
#include "common/shared_file.h"
#include "common/temporary.h"

enum {
    PACK_STEP = 256 * 1024,
};

/* Takes over `packed_fd`. zlib's own header holds no name and no time. */
static bool pack(int plain_fd, int packed_fd)
{
    gzFile stream = gzdopen(packed_fd, "wb");
    if (!stream) {
        close(packed_fd);
        return false;
    }
    char *chunk = xmalloc(PACK_STEP);
    ssize_t length;
    uint64_t offset = 0;
    while ((length = read_all_at(plain_fd, chunk, PACK_STEP, offset)) > 0 &&
           gzwrite(stream, chunk, (unsigned)length) == length) {
        offset += (uint64_t)length;
    }
    free(chunk);
    return gzclose(stream) == Z_OK && length == 0;
}

static char *packed_copy(int plain_fd, const char *output, struct error *error)
{
    int fd = -1;
    char *path = temporary_file_beside(output, &fd, error);
    if (path && !pack(plain_fd, fd)) {
        error_set_errno(error, "cannot write %s", output);
        temporary_remove(path);
        return NULL;
    }
    return path;
}

bool deliver_extract(const struct extract_request *request, const char *output, bool replaces,
                     struct error *error)
{
    int fd = -1;
    char *path = check_output(output, &request->input, 1, replaces, error)
                     ? temporary_file_beside(output, &fd, error)
                     : NULL;
    if (!path) {
        return false;
    }
    bool done = extract_into(request, path, error);
    if (done && is_gzip_name(output)) {
        char *packed = packed_copy(fd, output, error);
        temporary_remove(path);
        path = packed;
    }
    close(fd);
    if (done && path && shared_file_publish(path, output, replaces, error)) {
        return true;
    }
    temporary_remove(path);
    return false;
}
