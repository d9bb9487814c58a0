#include "shell/output/bar.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "shell/terminal/display.h"

bool locale_has_blocks(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *locale = getenv(variables[i]);
        if (locale && *locale) {
            return strcasestr(locale, "UTF-8") || strcasestr(locale, "utf8");
        }
    }
    return false;
}

void append_bar(struct buffer *out, double share, size_t width, bool has_blocks)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    double columns = fmin(share, 1) * (double)width;
    if (!has_blocks) {
        append_repeated(out, columns < 0.5 ? '.' : '#', (size_t)fmax(round(columns), 1));
        return;
    }
    size_t length = (size_t)fmax(round(8 * columns), 1);
    for (; length > 8; length -= 8) {
        buffer_append_string(out, eighths[8]);
    }
    buffer_append_string(out, eighths[length]);
}
