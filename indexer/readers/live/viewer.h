/*
 * A connection to a live session of an LTTng relay daemon. It is kept by a child process, which
 * goes on receiving during a commit, and takes only itself down when libbabeltrace2 aborts.
 */
#pragma once

#include <sys/types.h>

#include "indexer/readers/live/news.h"

enum viewer_state {
    VIEWER_CONNECTING,
    VIEWER_ATTACHED,
    VIEWER_STOPPED, /* as it was asked to; this and the following are final */
    VIEWER_SESSION_OVER,
    VIEWER_DERAILED,    /* the library gave up, but a new connection can go on */
    VIEWER_TURNED_AWAY, /* the session has a viewer */
    VIEWER_FAILED,
};

struct viewer {
    pid_t child;
    int fd;
    enum viewer_state state;
    struct error cause;    /* of the last three states */
    struct live_news news; /* gathers until live_news_clear() */
};

bool is_live_address(const char *word);

/* No other thread may be running. If it succeeds, it ends in viewer_close(). */
bool viewer_open(struct viewer *viewer, const char *address, struct error *error);
void viewer_close(struct viewer *viewer);

/* Adds to the news, unless the time passes or a signal comes first. */
void viewer_receive(struct viewer *viewer, int milliseconds);

/* Asks it to send what it has and to stop. Repeat it until it has. */
void viewer_stop(const struct viewer *viewer);

static inline bool viewer_has_ended(const struct viewer *viewer)
{
    return viewer->state >= VIEWER_STOPPED;
}
