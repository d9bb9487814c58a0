#include "indexer/state/file_calls.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "indexer/state/call_types.h"
#include "indexer/state/files.h"
#include "indexer/state/program/program.h"
#include "indexer/state/strings.h"

enum {
    SOCKET_TYPE_MASK = 0xf,
};

static void append_components(struct buffer *out, struct text path)
{
    for (size_t at = 0; at < path.length;) {
        const char *component = path.data + at;
        const char *slash = memchr(component, '/', path.length - at);
        size_t length = slash ? (size_t)(slash - component) : path.length - at;
        if (length == 2 && component[0] == '.' && component[1] == '.') {
            const char *last = out->length ? memrchr(out->data, '/', out->length) : NULL;
            out->length = last ? (size_t)(last - out->data) : 0;
        } else if (length > 1 || (length == 1 && component[0] != '.')) {
            buffer_append_char(out, '/');
            buffer_append(out, component, length);
        }
        at += length + 1;
    }
}

struct text absolute_path(struct machine *machine, const struct thread *thread, int64_t folder_fd,
                          struct text path)
{
    struct buffer *out = &machine->scratch;
    out->length = 0;
    if (path.data[0] != '/') {
        const struct path *folder = is_known(folder_fd) && folder_fd != AT_FDCWD
                                        ? files_get(machine, thread, folder_fd)
                                        : files_folder(machine, thread);
        if (!folder || folder->text[0] != '/' || folder->length > MAX_PATH_BYTES) {
            return path;
        }
        buffer_append(out, folder->text, folder->length > 1 ? folder->length : 0);
    }
    append_components(out, path);
    return out->length ? (struct text){out->data, out->length} : text_of("/");
}

static bool keeps_path(enum call_effect effect)
{
    return effect == EFFECT_OPEN || effect == EFFECT_CHDIR || effect == EFFECT_DUP ||
           effect == EFFECT_FCNTL || effect == EFFECT_ACCEPT || effect == EFFECT_MAP;
}

void file_call_enter(struct machine *machine, struct thread *thread,
                     const struct call_entry_action *action)
{
    struct call *call = &thread->call;
    enum call_effect effect = action->type->effect;
    if (action->path.length > 0) {
        struct text path = absolute_path(machine, thread, action->folder_fd, action->path);
        call->path_id = string_id(machine, path);
        if (keeps_path(effect)) {
            call->path = path_new(path);
            call->path->id = call->path_id;
        }
        return;
    }
    /* An empty path stands for the descriptor beside it, except where it could not be read. */
    if (action->path.data && action->folder_fd >= 0 && effect != EFFECT_OPEN) {
        call->entry.fd = action->folder_fd;
    }
    if (call->entry.fd < 0) {
        return;
    }
    struct path *path = files_get(machine, thread, call->entry.fd);
    call->path_id = path_id(machine, path);
    if (keeps_path(effect)) {
        call->path = path_hold(path);
    } else if (effect == EFFECT_CLOSE) {
        /* Another thread can be given the number before this call returns. */
        files_set(machine, thread, call->entry.fd, NULL, true);
    }
}

static bool closes_on_exec(const struct call *call)
{
    int64_t flags = call->entry.flags;
    return !call->entry.type->has_no_flags && (!is_known(flags) || (flags & O_CLOEXEC));
}

static const char *socket_kind(const struct call_entry_action *entry)
{
    int64_t type = is_known(entry->flags) ? entry->flags & SOCKET_TYPE_MASK : 0;
    switch (entry->command) {
    case AF_UNIX:
        return "unix";
    case AF_INET:
    case AF_INET6:
        if (type == SOCK_STREAM || type == SOCK_DGRAM) {
            return type == SOCK_STREAM ? "tcp" : "udp";
        }
        return "ip";
    case AF_NETLINK:
        return "netlink";
    case AF_PACKET:
        return "packet";
    default:
        return "";
    }
}

/* The trace has no inode for these, so they are numbered in the order that they are made. */
static struct path *made_path(struct machine *machine, const struct call *call)
{
    char name[64];
    long long sockets = machine->socket_count + 1;
    const char *listener = call->path ? memchr(call->path->text, '#', call->path->length) : NULL;
    switch (call->entry.type->effect) {
    case EFFECT_ANONYMOUS:
        return path_new(text_of(call->entry.type->label));
    case EFFECT_PIPE:
        snprintf(name, sizeof name, "pipe:#%lld", (long long)++machine->pipe_count);
        return path_new(text_of(name));
    case EFFECT_ACCEPT:
        if (listener && listener - call->path->text < 16 && call->path->text[0] != '/') {
            snprintf(name, sizeof name, "%.*s#%lld", (int)(listener - call->path->text),
                     call->path->text, sockets);
        } else {
            snprintf(name, sizeof name, "socket:#%lld", sockets);
        }
        break;
    default:
        snprintf(name, sizeof name, "socket:%s#%lld", socket_kind(&call->entry), sockets);
    }
    machine->socket_count++;
    return path_new(text_of(name));
}

static void make_descriptors(struct machine *machine, struct thread *thread, const int64_t *fds,
                             size_t count)
{
    struct call *call = &thread->call;
    struct path *path = made_path(machine, call);
    for (size_t i = 0; i < count; i++) {
        files_set(machine, thread, fds[i], path, closes_on_exec(call));
    }
    if (call->entry.type->effect != EFFECT_ACCEPT) {
        call->entry.fd = fds[0];
        call->path_id = path_id(machine, path);
    }
    path_release(path);
}

static void apply_fcntl(struct machine *machine, struct thread *thread, int64_t ret)
{
    const struct call *call = &thread->call;
    int64_t command = call->entry.command;
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
        files_set(machine, thread, ret, call->path, command == F_DUPFD_CLOEXEC);
    } else if (command == F_SETFD) {
        files_set_close_on_exec(thread, call->entry.fd,
                                !is_known(call->entry.argument) ||
                                    (call->entry.argument & FD_CLOEXEC));
    }
}

static void apply_close_range(struct machine *machine, struct thread *thread)
{
    const struct call_entry_action *entry = &thread->call.entry;
    if (!is_known(entry->fd) || !is_known(entry->argument)) {
        files_doubt(machine, thread);
        return;
    }
    int64_t flags = is_known(entry->flags) ? entry->flags : 0;
    files_unshare(machine, thread, flags & CLOSE_RANGE_UNSHARE, false);
    files_close_range(machine, thread, entry->fd, (uint32_t)entry->argument,
                      flags & CLOSE_RANGE_CLOEXEC);
}

void file_call_exit(struct machine *machine, struct thread *thread,
                    const struct call_exit_action *action)
{
    struct call *call = &thread->call;
    const struct call_entry_action *entry = &call->entry;
    int64_t ret = action->ret;
    if (ret < 0) {
        return;
    }
    /* A call that a loss has touched may be ending another than the one that was entered. */
    bool may_be_another = call->was_away_in_loss || call->loss_marks != machine->loss_marks;
    struct path *path = call->row.is_lost && may_be_another ? NULL : call->path;
    switch (entry->type->effect) {
    case EFFECT_OPEN:
        files_set(machine, thread, ret, path, closes_on_exec(call));
        call->entry.fd = ret;
        break;
    case EFFECT_DUP:
        if (ret != entry->fd) {
            files_set(machine, thread, ret, path, closes_on_exec(call));
        }
        break;
    case EFFECT_FCNTL:
        apply_fcntl(machine, thread, ret);
        break;
    case EFFECT_IOCTL:
        if (entry->command == FIOCLEX || entry->command == FIONCLEX) {
            files_set_close_on_exec(thread, entry->fd, entry->command == FIOCLEX);
        }
        break;
    case EFFECT_PIPE:
    case EFFECT_SOCKETPAIR:
        make_descriptors(machine, thread, action->fds, COUNT_OF(action->fds));
        break;
    case EFFECT_SOCKET:
    case EFFECT_ACCEPT:
    case EFFECT_ANONYMOUS:
        make_descriptors(machine, thread, &ret, 1);
        break;
    case EFFECT_MAP:
        if (entry->memory && !(call->row.is_lost && may_be_another)) {
            program_exit_mapping_call(machine, thread, ret, path_text(path));
        }
        break;
    case EFFECT_CLOSE_RANGE:
        apply_close_range(machine, thread);
        break;
    case EFFECT_CHDIR:
    case EFFECT_LEAVE_FOLDER:
        files_set_folder(machine, thread, path);
        break;
    case EFFECT_UNSHARE:
        if (is_known(entry->flags)) {
            files_unshare(machine, thread, entry->flags & CLONE_FILES,
                          entry->flags & (CLONE_FS | CLONE_NEWNS));
        }
        break;
    case EFFECT_EXEC:
        files_exec(machine, thread);
        break;
    default:
        break;
    }
}

void file_call_miss_exit(struct machine *machine, struct thread *thread)
{
    switch (thread->call.entry.type->effect) {
    case EFFECT_DUP:
    case EFFECT_CLOSE_RANGE:
    case EFFECT_EXEC:
        files_doubt(machine, thread);
        break;
    case EFFECT_CHDIR:
    case EFFECT_LEAVE_FOLDER:
        files_set_folder(machine, thread, NULL);
        break;
    default:
        break;
    }
}
