/* What bash and zsh offer at a Tab. The scripts in packaging/ ask `tracelite --complete`. */
#pragma once

#include "common/buffer.h"

/*
 * `words` follow the program's name and end with NULL. The last is at the cursor, and may be empty.
 * The first line of the answer is "files", "folders" or "words". Each later one is a word, perhaps
 * with a tab and a description; the shell picks those that match. For --name=VALUE they are values.
 */
void complete_command_line(struct buffer *out, const char *const *words);
