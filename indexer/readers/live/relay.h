/* Asks an LTTng relay daemon about the session that an address names. */
#pragma once

#include "common/error.h"

/* A relay hides any other from libbabeltrace2 2.0. */
#define NEEDS_CTF_1 "since LTTng 2.15, a live session must be created with --trace-format=ctf-1.8"

/* Fails with what the relay has instead. `*is_under_way` says that the session has streams. */
bool relay_find_session(const char *address, bool *is_under_way, struct error *error);
