/* Scripts of LTTng-UST events, alone or beside a kernel's. See script.h. */
#pragma once

#include "tests/support/database.h"

/* Begins a user-space script, whose events set ctx.vpid and ctx.vtid. */
#define USER_SPACE "@userspace; @context vpid vtid;"

#define ENTER "lttng_ust_cyg_profile:func_entry addr="
#define LEAVE "lttng_ust_cyg_profile:func_exit addr="

/* The name of the stack that a row refers to. */
#define STACK_TEXT "(SELECT text FROM stacks WHERE id = stack_id)"

struct db *index_kernel_and_user(const char *kernel_script, const char *user_script);
