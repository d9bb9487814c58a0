#include "tests/support/raw_ctf2.h"

#include <stdlib.h>

const char *write_raw_ctf2(const char *metadata, const char *hex)
{
    char *json = xstrdup(metadata);
    for (char *quote = json; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    const char *trace = write_raw_trace(json, hex);
    free(json);
    return trace;
}
