/* The .sql files of this folder, as they are built in. */
#pragma once

#include "common/embedded.h"

extern const struct embedded_file analysis_files[];
