/*
 * Descriptor tables and working folders, which threads may share. An entry that a loss may have
 * changed reads as unknown.
 */
#pragma once

#include "indexer/state/model.h"

/* What a descriptor refers to. Shared, and freed by the last path_release(). */
struct path {
    unsigned references;
    int64_t id; /* in `strings`; 0 until a row needs it */
    size_t length;
    char text[];
};

struct path *path_new(struct text text);
struct path *path_hold(struct path *path);
void path_release(struct path *path);

/* These two take NULL, for an unknown path. */
int64_t path_id(struct machine *machine, struct path *path);
struct text path_text(const struct path *path);

/* Borrowed; NULL if the descriptor is closed or not known. */
struct path *files_get(const struct machine *machine, const struct thread *thread, int64_t fd);

/* Whether an event has said what the descriptor is, closed included. */
bool files_knows(const struct machine *machine, const struct thread *thread, int64_t fd);

/* `path` may be NULL. Where `closes_on_exec` is not known it is true: that only forgets. */
void files_set(struct machine *machine, struct thread *thread, int64_t fd, struct path *path,
               bool closes_on_exec);
void files_set_close_on_exec(struct thread *thread, int64_t fd, bool closes_on_exec);

/* Closes the descriptors from `first` to `last`, now or at the next exec. */
void files_close_range(struct machine *machine, struct thread *thread, int64_t first, int64_t last,
                       bool at_exec);

struct path *files_folder(const struct machine *machine, const struct thread *thread);
void files_set_folder(struct machine *machine, struct thread *thread, struct path *path);

/* Gives a new thread its parent's table and folder, or copies of them. */
void files_inherit(struct machine *machine, struct thread *child, struct thread *parent,
                   bool shares_table, bool shares_folder);

/* The thread proves to have been using the other's table; with files_join(), its folder too. */
void files_share_table(struct machine *machine, struct thread *thread, struct thread *other);
void files_join(struct machine *machine, struct thread *thread, struct thread *other);

void files_unshare(struct machine *machine, struct thread *thread, bool table, bool folder);
void files_exec(struct machine *machine, struct thread *thread);

/* The thread may have made calls that are not in the trace. */
void files_doubt(struct machine *machine, struct thread *thread);

void files_release(struct thread *thread);
