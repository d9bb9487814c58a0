/* Asks an LTTng relay daemon about the session that an address names. */
#pragma once

#include "common/error.h"

/* Fails with what the relay has instead. `*is_under_way` says that the session has streams. */
bool relay_find_session(const char *address, bool *is_under_way, struct error *error);
