/*
 * Runs the built program as a user would.
 *
 *     struct outcome run = tracelite("query", path, "SELECT 1");
 *     run = tracelite_with((struct setting){.columns = 80}, "info", path);
 */
#pragma once

#include <sys/types.h>

#include "tests/support/database.h"

struct setting {
    const char *input;       /* standard input, which is otherwise empty */
    const char *input_path;  /* the same, from a file */
    const char *folder;      /* to run in */
    const char *output_path; /* takes standard output */
    unsigned short columns;  /* puts both outputs on a terminal this wide, captured in `out` */
    bool has_closed_pipe;    /* as standard output */
    bool has_styles;         /* leaves NO_COLOR unset */
    bool is_capped;          /* in memory and CPU time, as below */
};

/* Under a sanitizer, which needs far more of both, only a hang is stopped. */
enum {
    CAPPED_MEBIBYTES = 512,
    CAPPED_CPU_SECONDS = 15,
};

/* The text lives until the test program ends. */
struct outcome {
    int status; /* 128 and its number if a signal ended it */
    const char *out;
    const char *err;
};

#define tracelite(...) run_program((struct setting){0}, (const char *[]){__VA_ARGS__, NULL})
#define tracelite_with(setting, ...) run_program(setting, (const char *[]){__VA_ARGS__, NULL})
struct outcome run_program(struct setting setting, const char *const *arguments);

/* The two halves of that. A terminal as standard input becomes the controlling one. */
pid_t start_program(const struct setting *setting, const char *const *arguments, const int fds[3]);
int await_program(pid_t child);

/* Unpacks tests/traces/NAME.tar.xz, and gives the path of its folder. */
const char *unpack_recording(const char *name);

/* What the program wrote to a file. */
const char *file_text(const char *path);

/* It succeeded, printed exactly this, and had nothing else to say. */
void expect_output(struct outcome run, const char *expected);

/*
 * Indexes `input` under the caps. The program must say `message`, and end by itself with `status`:
 * 0 where it keeps the rest of the input.
 */
void expect_limit(const char *input, int status, const char *message);

/* It printed no result, and one line that holds `cause`. */
void expect_failure(struct outcome run, int status, const char *cause);
