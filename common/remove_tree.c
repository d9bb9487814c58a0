#include "common/remove_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static _Atomic int spare_fd = -1;

bool remove_tree_prepare(void)
{
    if (spare_fd < 0) {
        spare_fd = open("/", O_PATH | O_CLOEXEC);
    }
    return spare_fd >= 0;
}

static int open_to_empty(const char *path)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int folder = open(path, flags);
    if (folder < 0 && errno == EMFILE) {
        close(atomic_exchange(&spare_fd, -1));
        folder = open(path, flags);
    }
    return folder;
}

static bool remove_entry(int folder, const char *name)
{
    return unlinkat(folder, name, 0) == 0 || errno == ENOENT ||
           unlinkat(folder, name, AT_REMOVEDIR) == 0;
}

/* Deletes entries until one is a full folder, and then adds that one's name to `path`. */
static bool empty_or_descend(char path[PATH_MAX])
{
    int folder = open_to_empty(path);
    _Alignas(struct dirent64) char entries[1024];
    bool descends = false;
    for (ssize_t size; !descends && (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; !descends && at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            const char *name = entry->d_name;
            descends = strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
                       !remove_entry(folder, name) && errno == ENOTEMPTY &&
                       strlen(path) + strlen(name) + 2 <= PATH_MAX;
            if (descends) {
                stpcpy(stpcpy(strchr(path, '\0'), "/"), name);
            }
            at += entry->d_reclen;
        }
    }
    close(folder);
    return descends;
}

void remove_tree(const char *root)
{
    char path[PATH_MAX];
    if (remove_entry(AT_FDCWD, root) || !memccpy(path, root, '\0', sizeof path)) {
        return;
    }
    for (;;) {
        while (empty_or_descend(path)) {
        }
        if (rmdir(path) != 0 || strcmp(path, root) == 0) {
            return;
        }
        *strrchr(path, '/') = '\0';
    }
}
