/* A trace.dat as libtracecmd has it open. Only the sandbox has one, and never frees it. */
#pragma once

#include "indexer/readers/tracedat/exchange.h"
#include "indexer/readers/tracedat/libtracecmd.h"

struct container {
    struct dat_exchange *exchange;
    struct dat_source source;
    ARRAY(struct tracecmd_input *) instances; /* NULL for one that cannot be read */
    struct tep_handle *tep;
};

/* The two functions of a sandbox's job. The first fills in the exchange's description. */
bool container_open(void *context, void *exchange, int fd);
bool container_answer(void *context, void *exchange);
