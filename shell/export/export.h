/* A database, or a window of it, in the formats of other tools. */
#pragma once

#include "shell/session/session.h"

struct export_request {
    const char *input;
    const char *output;
    int64_t from_ts;
    int64_t to_ts;
    int64_t end_ts;       /* where an open interval ends: `to_ts`, or the last event */
    struct choice stacks; /* an enum stack_kind */
    const char *event;
    bool force;
    bool raw;
    bool crlf;
    bool quiet;
};

/* In each, the output appears whole or not at all. */
bool export_perfetto(struct session *session, const struct export_request *request,
                     struct error *error);
bool export_folded(struct session *session, const struct export_request *request,
                   struct error *error);
bool export_csv(struct session *session, const struct export_request *request, struct error *error);
