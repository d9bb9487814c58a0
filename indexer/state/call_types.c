#include "indexer/state/call_types.h"
#include "indexer/state/limits.h"

#include <stdio.h>

static const struct {
    const char *name;
    struct call_type type;
} known_calls[] = {
    {"clone", {.effect = EFFECT_CLONE}},
    {"clone3", {.effect = EFFECT_CLONE}},
    {"fork", {.effect = EFFECT_FORK}},
    {"vfork", {.effect = EFFECT_FORK}},
    {"execve", {.effect = EFFECT_EXEC}},
    {"execveat", {.effect = EFFECT_EXEC}},
    {"exit", {.effect = EFFECT_EXIT}},
    {"exit_group", {.effect = EFFECT_EXIT}},
    {"rt_sigreturn", {.effect = EFFECT_SIGRETURN}},
    {"sigreturn", {.effect = EFFECT_SIGRETURN}},
    {"getpid", {.effect = EFFECT_GETPID}},
    {"gettid", {.effect = EFFECT_GETTID}},
    {"futex", {.effect = EFFECT_FUTEX}},
    {"futex_time64", {.effect = EFFECT_FUTEX}},
    {"mmap", {.effect = EFFECT_MAP}},
    {"mmap2", {.effect = EFFECT_MAP}},
    {"munmap", {.effect = EFFECT_MAP}},
    {"mremap", {.effect = EFFECT_MAP}},

    {"open", {.effect = EFFECT_OPEN}},
    {"openat", {.effect = EFFECT_OPEN}},
    {"openat2", {.effect = EFFECT_OPEN}},
    {"open_by_handle_at", {.effect = EFFECT_OPEN}},
    {"creat", {.effect = EFFECT_OPEN, .has_no_flags = true}},
    {"dup", {.effect = EFFECT_DUP, .has_no_flags = true}},
    {"dup2", {.effect = EFFECT_DUP, .has_no_flags = true}},
    {"dup3", {.effect = EFFECT_DUP}},
    {"fcntl", {.effect = EFFECT_FCNTL}},
    {"fcntl64", {.effect = EFFECT_FCNTL}},
    {"ioctl", {.effect = EFFECT_IOCTL}},
    {"pipe", {.effect = EFFECT_PIPE, .has_no_flags = true}},
    {"pipe2", {.effect = EFFECT_PIPE}},
    {"socket", {.effect = EFFECT_SOCKET}},
    {"socketpair", {.effect = EFFECT_SOCKETPAIR}},
    {"accept", {.effect = EFFECT_ACCEPT, .has_no_flags = true}},
    {"accept4", {.effect = EFFECT_ACCEPT}},
    {"close", {.effect = EFFECT_CLOSE}},
    {"close_range", {.effect = EFFECT_CLOSE_RANGE}},
    {"chdir", {.effect = EFFECT_CHDIR}},
    {"fchdir", {.effect = EFFECT_CHDIR}},
    {"chroot", {.effect = EFFECT_LEAVE_FOLDER}},
    {"pivot_root", {.effect = EFFECT_LEAVE_FOLDER}},
    {"setns", {.effect = EFFECT_LEAVE_FOLDER}},
    {"unshare", {.effect = EFFECT_UNSHARE}},

    {"epoll_create", {0, EFFECT_ANONYMOUS, "anon_inode:[eventpoll]", true}},
    {"epoll_create1", {0, EFFECT_ANONYMOUS, "anon_inode:[eventpoll]", false}},
    {"eventfd", {0, EFFECT_ANONYMOUS, "anon_inode:[eventfd]", true}},
    {"eventfd2", {0, EFFECT_ANONYMOUS, "anon_inode:[eventfd]", false}},
    {"signalfd", {0, EFFECT_ANONYMOUS, "anon_inode:[signalfd]", true}},
    {"signalfd4", {0, EFFECT_ANONYMOUS, "anon_inode:[signalfd]", false}},
    {"timerfd_create", {0, EFFECT_ANONYMOUS, "anon_inode:[timerfd]", false}},
    {"inotify_init", {0, EFFECT_ANONYMOUS, "anon_inode:inotify", true}},
    {"inotify_init1", {0, EFFECT_ANONYMOUS, "anon_inode:inotify", false}},
    {"io_uring_setup", {0, EFFECT_ANONYMOUS, "anon_inode:[io_uring]", false}},
    {"perf_event_open", {0, EFFECT_ANONYMOUS, "anon_inode:[perf_event]", false}},
    {"pidfd_open", {0, EFFECT_ANONYMOUS, "anon_inode:[pidfd]", false}},
    {"userfaultfd", {0, EFFECT_ANONYMOUS, "anon_inode:[userfaultfd]", false}},
    {"memfd_create", {0, EFFECT_ANONYMOUS, "memfd:", false}},
};

const struct call_type *call_type_add(struct machine *machine, const char *name)
{
    struct call_type *type = xcalloc(1, sizeof *type);
    for (size_t i = 0; i < COUNT_OF(known_calls); i++) {
        if (strcmp(known_calls[i].name, name) == 0) {
            *type = known_calls[i].type;
        }
    }
    type->id = machine->call_type_count++;
    text_map_put(&machine->call_types, text_of(name), type);
    return type;
}

const struct call_type *machine_call_type(struct machine *machine, const char *name,
                                          bool is_made_up)
{
    const struct call_type *type = text_map_get(&machine->call_types, text_of(name));
    if (!type &&
        machine->call_type_count >= (is_made_up ? MAX_CALL_TYPES / 2 : MAX_CALL_TYPES - 1)) {
        note_limit(machine, LIMIT_CALL_TYPES);
        name = "syscall_other";
        type = text_map_get(&machine->call_types, text_of(name));
    }
    if (type) {
        return type;
    }
    type = call_type_add(machine, name);
    ADD_ROW(machine->rows, TABLE_SYSCALL_NAMES, name_row) =
        (struct name_row){type->id, row_string(machine->rows, name)};
    return type;
}

/* The kernel's own errors, which the C library does not name because it should never see them. */
static const char *kernel_error_name(int64_t error)
{
    enum {
        FIRST = 512,
    };
    static const char *const names[] = {
        "ERESTARTSYS",  "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK",
        "EPROBE_DEFER", "EOPENSTALE",     "ENOPARAM",       NULL,          "EBADHANDLE",
        "ENOTSYNC",     "EBADCOOKIE",     "ENOTSUPP",       "ETOOSMALL",   "ESERVERFAULT",
        "EBADTYPE",     "EJUKEBOX",       "EIOCBQUEUED",
    };
    return error >= FIRST && error - FIRST < (int64_t)COUNT_OF(names) ? names[error - FIRST] : NULL;
}

void name_error(struct machine *machine, int64_t ret, bool lacks_errno)
{
    int64_t error = -ret;
    uint64_t *word = ARRAY_AT(machine->errors_seen, error / 64);
    if (*word >> error % 64 & 1) {
        return;
    }
    *word |= UINT64_C(1) << error % 64;
    char numbered[32];
    snprintf(numbered, sizeof numbered, "ERRNO_%d", (int)error);
    const char *name = lacks_errno ? "unknown" : strerrorname_np((int)error);
    name = name ? name : kernel_error_name(error);
    ADD_ROW(machine->rows, TABLE_ERROR_NAMES, name_row) =
        (struct name_row){ret, row_string(machine->rows, name ? name : numbered)};
}
