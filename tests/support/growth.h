/* Appends to a database, and holds the result to an index of the whole trace. */
#pragma once

#include "tests/support/program.h"

/* Takes members of struct index_options after the trace. It fails the test if appending does. */
#define append_trace(...) append_with(INDEX_OPTIONS(__VA_ARGS__, .append = true))
enum index_outcome append_with(struct index_options options);

/* The file is sound, and has the other's rows and definitions. Only `trace.source` may differ. */
void expect_same_as_whole(const char *path, const char *whole_path);

/* The folder of one of the three chunks of lttng-rotated, and the folder of them all. */
const char *rotated_chunk(size_t number);
const char *rotated_session(void);

/* Two parts of one small recording: three switches from 0 to 200, and two from 300 to 400. */
const char *first_part(void);
const char *second_part(void);

/* Gives the path of a copy with this name in the scratch folder. */
const char *copy_of_file(const char *path, const char *name);

bool have_same_bytes(const char *path, const char *other_path);

/* Runs statements as another program would. Closed by sqlite3_close(). */
sqlite3 *connect_and_run(const char *path, const char *sql);
