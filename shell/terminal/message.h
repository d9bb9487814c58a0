/* What the program says beside its results. */
#pragma once

#include "common/error.h"

/* One line on standard error, after "tracelite: ", with control characters escaped. */
PRINTF_LIKE(1) void print_message(const char *format, ...);

/* The same without the prefix, for what the shell says in passing. */
PRINTF_LIKE(1) void print_note(const char *format, ...);

/* Our own words on a terminal's current line, until the next of these calls or a message. */
PRINTF_LIKE(1) void print_status(const char *format, ...);
void clear_status(void);

/* The word as a shell needs it typed, and inert, for a command to copy. The caller frees it. */
char *shell_quote(const char *word);

/* The same for a file, which must not read as an option. */
char *shell_quote_path(const char *path);
