/*
 * Each NAME_fuzzer.c defines the two functions below, and is built in two ways. For scripts/fuzz
 * it is a libFuzzer target. Otherwise it is a test that tries its seeds and then the files named
 * as arguments, for which CTest gives those in findings/NAME. NAME.dict is its dictionary, if any.
 */
#pragma once

#include "common/text.h"
#include "tests/support/test.h"

/* Gives its seeds to fuzz_add_seed() or fuzz_add_seed_files(). */
void fuzz_make_seeds(void);

/*
 * Says whether the input was accepted, as every seed must be. What scratch_path() and its like
 * return is kept until the program ends, so it should call none of them for every input.
 */
bool fuzz_try(struct text input);

/* For those two. Lists of names end with NULL. */

void fuzz_add_seed(struct text seed);

/* One seed from these files of a folder, as fuzz_write_files() takes them apart. */
void fuzz_add_seed_files(const char *folder, const char *const *names);

/*
 * Writes the input as files, which may be in folders of their own, and gives the folder that holds
 * them all. The last file takes what is left; one with no part of the input is absent.
 */
const char *fuzz_write_files(struct text input, const char *const *names);

/* Writes it as one file, and gives the path. */
const char *fuzz_write_file(struct text input);

/*
 * Reads a trace natively and replays it, checking what a reader promises. Says whether it gave an
 * event. It also makes a database and checks that, where fuzz_is_thorough() says so.
 */
bool fuzz_trace(const char *path);

/*
 * Whether this input gets the checks that are too slow for all: always in a test or with
 * FUZZ_THOROUGH set, and otherwise for one in 128, chosen by its bytes.
 */
bool fuzz_is_thorough(void);

/* Fails with the condition and its place, in a way that both libFuzzer and cmocka report. */
#define fuzz_check(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *what, const char *file, int line);
