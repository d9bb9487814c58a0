/* What each system call does to the state, by its name. */
#pragma once

#include "indexer/state/model.h"

enum call_effect {
    EFFECT_NONE,
    EFFECT_CLONE, /* its flags say what it makes */
    EFFECT_FORK,
    EFFECT_EXEC,
    EFFECT_EXIT,
    EFFECT_SIGRETURN,
    EFFECT_GETPID,
    EFFECT_GETTID,
    EFFECT_FUTEX,
    EFFECT_MAP, /* or unmap */
    EFFECT_OPEN,
    EFFECT_DUP,
    EFFECT_FCNTL,
    EFFECT_IOCTL,
    EFFECT_PIPE,
    EFFECT_SOCKET,
    EFFECT_SOCKETPAIR,
    EFFECT_ACCEPT,
    EFFECT_ANONYMOUS, /* makes a descriptor that has no path */
    EFFECT_CLOSE,
    EFFECT_CLOSE_RANGE,
    EFFECT_CHDIR,
    EFFECT_LEAVE_FOLDER, /* for one that is not known */
    EFFECT_UNSHARE,
};

struct call_type {
    int64_t id;
    enum call_effect effect;
    const char *label; /* of EFFECT_ANONYMOUS: what /proc shows for the descriptor */
    bool has_no_flags; /* so a descriptor that it makes stays open across exec */
};

/* Gives the next id to a name that has none, and writes no row. */
const struct call_type *call_type_add(struct machine *machine, const char *name);

/* Makes sure that error_names has the error that a call returned. */
void name_error(struct machine *machine, int64_t ret, bool lacks_errno);

static inline bool is_error(int64_t ret)
{
    return ret < 0 && ret >= -MAX_ERROR;
}
