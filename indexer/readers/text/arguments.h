/* The arguments of a system call, as the events syscalls:sys_enter_* print them. */
#pragma once

#include "indexer/readers/text/payload.h"

/*
 * "fd: 3, buf: 0x7ffd". Since Linux 6.19 what a pointer points to may follow it. That becomes the
 * field that the binary event has for it, such as `__buf_val`.
 */
bool split_arguments(struct text text, struct payload *payload);
