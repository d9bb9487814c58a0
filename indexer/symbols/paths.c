#include "indexer/symbols/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"

enum {
    MOST_LINKS = 40, /* as in Linux */
};

/* The byte that an escape at this place stands for, or 0. */
static char escaped_byte(const char *at)
{
    if (!starts_with(at, "\\x") || strspn(at + 2, "0123456789abcdef") < 2) {
        return 0;
    }
    long byte = strtol((char[]){at[2], at[3], 0}, NULL, 16);
    return (char)(byte >= 0x80 || byte == '\\' ? byte : 0);
}

char *path_from_text(struct text text)
{
    if (!text.data || text.length == 0) {
        return NULL;
    }
    char *path = xstrndup(text.data, text.length);
    char *out = path;
    for (const char *at = path; *at; out++) {
        char byte = escaped_byte(at);
        *out = (char)(byte ? byte : *at);
        at += byte ? 4 : 1;
    }
    *out = 0;
    return path;
}

static void leave_folder(struct buffer *found, size_t root_length)
{
    while (found->length > root_length && found->data[--found->length] != '/') {
    }
}

char *path_inside(const char *root, const char *path)
{
    struct buffer found = {0};
    buffer_append_string(&found, root);
    size_t root_length = found.length;
    char *pending = xstrdup(path);
    const char *at = pending;
    bool exists = true;
    for (int links = 0; exists && *(at += strspn(at, "/"));) {
        const char *part = at;
        int length = (int)strcspn(part, "/");
        at += length;
        if (length <= 2 && strncmp(part, "..", (size_t)length) == 0) {
            if (length == 2) {
                leave_folder(&found, root_length);
            }
            continue;
        }
        buffer_printf(&found, "/%.*s", length, part);
        char target[PATH_MAX];
        ssize_t target_length = readlink(buffer_string(&found), target, sizeof target);
        if (target_length <= 0) {
            exists = errno == EINVAL;
            continue;
        }
        exists = ++links <= MOST_LINKS;
        leave_folder(&found, root_length);
        found.length = target[0] == '/' ? root_length : found.length;
        char *rest = xasprintf("%.*s%s", (int)target_length, target, at);
        free(pending);
        at = pending = rest;
    }
    free(pending);
    if (!exists) {
        buffer_free(&found);
        return NULL;
    }
    return buffer_release(&found);
}

char *path_across_usr(const char *path)
{
    static const char *const merged[] = {"/bin/", "/sbin/", "/lib/", "/lib32/", "/lib64/"};
    const char *rest = starts_with(path, "/usr/") ? path + strlen("/usr") : path;
    for (size_t i = 0; i < COUNT_OF(merged); i++) {
        if (starts_with(rest, merged[i])) {
            return xasprintf("%s%s", rest == path ? "/usr" : "", rest);
        }
    }
    return NULL;
}

char *path_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    return xasprintf("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}
