/* A small program with spans, samples, a heap and locks, whose answers can be worked out. */
#pragma once

#include "tests/support/program.h"

/* Indexed on first use. profiled.c tells its story. Every name in it holds "zq". */
const char *profiled_program(void);

/* A copy of a database, changed by some SQL. */
const char *edited_copy(const char *path, const char *sql);

/* A copy whose tables have no keys or constraints, and so take any row. */
const char *loosened_copy(const char *path);
