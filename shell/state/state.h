/* Each CPU and each live thread at one instant, with its whole stack of modes. */
#pragma once

#include "shell/output/output.h"
#include "shell/session/session.h"

/* A person gets a table of CPUs and one of threads; a program gets both in one result. */
bool state_print(struct session *session, const char *time, struct output *output,
                 struct error *error);
