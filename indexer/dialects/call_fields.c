/*
 * The names that the kernel gives the arguments of its system calls. Its own events have a string
 * beside its pointer, as __NAME_val, since Linux 6.19. That comes first, because Perfetto gives the
 * pointer as empty text.
 */
#include "indexer/dialects/binding.h"

const struct roles named_call_entry = {{
    [ROLE_FD] = "?fd|fildes|oldfd|epfd|out_fd|fd_in|fdin|ufd",
    [ROLE_FOLDER_FD] = "?dfd|olddfd|dirfd",
    [ROLE_PATH] = ("?__filename_val|__pathname_val|__path_val|__oldname_val|__dir_name_val|"
                   "filename|pathname|path|oldname|dir_name"),
    [ROLE_FLAGS] = "?flags|clone_flags|unshare_flags|type",
    [ROLE_COMMAND] = "?cmd|op|family",
    [ROLE_ARGUMENT] = "?arg|uaddr|max_fd",
}};

const struct roles named_call_exit = {{[ROLE_VALUE] = "?ret", [ROLE_LIST] = "?fildes|socket"}};

const struct roles numbered_call_entry = {{[ROLE_NUMBER] = "id", [ROLE_LIST] = "?args"}};
const struct roles numbered_call_exit = {{[ROLE_NUMBER] = "id", [ROLE_VALUE] = "?ret"}};

void bind_call_exceptions(const struct event_type *type, const char *call,
                          int32_t slots[ROLE_COUNT])
{
    static const struct {
        const char *call;
        struct roles roles;
    } exceptions[] = {
        /* Old versions have a pointer by the name that dup gives its descriptor. */
        {"pipe", {{[ROLE_FD] = "?"}}},
        {"pipe2", {{[ROLE_FD] = "?"}}},
        /* The first name is the link's contents, and no path of its own. */
        {"symlink", {{[ROLE_PATH] = "?__newname_val|newname"}}},
        {"symlinkat", {{[ROLE_PATH] = "?__newname_val|newname", [ROLE_FOLDER_FD] = "?newdfd"}}},
        {"execveat", {{[ROLE_FD] = "?", [ROLE_FOLDER_FD] = "?fd"}}},
        {"umount", {{[ROLE_PATH] = "?__name_val|name"}}},
        /* Their flags do not have O_CLOEXEC's bit. */
        {"memfd_create", {{[ROLE_FLAGS] = "?"}}},
        {"perf_event_open", {{[ROLE_FLAGS] = "?"}}},
        {"pidfd_open", {{[ROLE_FLAGS] = "?"}}},
    };
    for (size_t i = 0; i < COUNT_OF(exceptions); i++) {
        if (strcmp(exceptions[i].call, call) == 0) {
            bind_roles(type, &exceptions[i].roles, false, slots);
        }
    }
}
