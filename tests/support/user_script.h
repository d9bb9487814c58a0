/* Scripts of LTTng-UST events, alone or beside a kernel's. See script.h. */
#pragma once

#include "tests/support/database.h"

/* Begins a user-space script, whose thread IN() then sets. */
#define USER_SPACE "@userspace; @context vpid vtid;"
#define IN(pid, tid) " ctx.vpid=" #pid " ctx.vtid=" #tid

#define ENTER "lttng_ust_cyg_profile:func_entry addr="
#define LEAVE "lttng_ust_cyg_profile:func_exit addr="

/* The name of the stack that a row refers to. */
#define STACK_TEXT "(SELECT text FROM stacks WHERE id = stack_id)"

struct db *index_kernel_and_user(const char *kernel_script, const char *user_script);
