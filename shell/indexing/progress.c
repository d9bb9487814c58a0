#include "shell/indexing/progress.h"

#include <math.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "shell/terminal/display.h"
#include "shell/terminal/message.h"

enum {
    REDRAW_NS = 100 * 1000 * 1000,
    FIGURES_WIDTH = 44, /* set aside, so that the bar keeps its length as the figures change */
    SHORTEST_BAR = 10,
    LONGEST_BAR = 40,
    LONGEST_ESTIMATE_SECONDS = 99 * 3600,
};

struct progress_bar progress_start(bool is_wanted)
{
    return (struct progress_bar){
        .is_enabled = is_wanted && terminal_at(STDERR_FILENO).has_control,
        .start_ns = monotonic_ns(),
    };
}

int64_t progress_elapsed_ns(const struct progress_bar *bar)
{
    return monotonic_ns() - bar->start_ns;
}

static void append_time_left(struct buffer *out, double seconds_left)
{
    if (seconds_left > LONGEST_ESTIMATE_SECONDS) {
        return;
    }
    int seconds = (int)ceil(seconds_left);
    if (seconds < 60) {
        buffer_printf(out, "  %ds left", seconds);
    } else {
        buffer_printf(out, "  %dm %02ds left", seconds / 60, seconds % 60);
    }
}

void progress_append_line(struct buffer *out, const struct index_progress *progress,
                          int64_t elapsed_ns, size_t width)
{
    size_t start = out->length;
    double fraction = fmin(fmax(progress->fraction, 0), 1);
    double seconds = (double)elapsed_ns / 1e9;
    if (width >= FIGURES_WIDTH + SHORTEST_BAR) {
        size_t length = MIN(width - FIGURES_WIDTH, LONGEST_BAR);
        size_t filled = (size_t)(fraction * (double)length);
        buffer_append_char(out, '[');
        append_repeated(out, '=', filled);
        append_repeated(out, ' ', length - filled);
        buffer_append_string(out, "] ");
    }
    buffer_printf(out, "%3d%%", (int)(fraction * 100));
    if (progress->is_finishing) {
        buffer_append_string(out, "  finishing the file");
    } else if (seconds > 0 && fraction > 0) {
        buffer_printf(out, "  %s", rate_format((double)progress->events / seconds).text);
        append_time_left(out, seconds * (1 - fraction) / fraction);
    }
    out->length = MIN(out->length, start + width);
}

void progress_update(struct progress_bar *bar, const struct index_progress *progress)
{
    if (!bar->is_enabled) {
        return;
    }
    int64_t elapsed_ns = progress_elapsed_ns(bar);
    if (bar->is_showing && elapsed_ns - bar->drawn_ns < REDRAW_NS &&
        progress->is_finishing == bar->shows_finishing) {
        return;
    }
    /* Measured each time, since a window can be resized. Its last column would wrap the line. */
    size_t width = terminal_at(STDERR_FILENO).width;
    struct buffer line = {0};
    progress_append_line(&line, progress, elapsed_ns, width > 0 ? width - 1 : 0);
    print_status("%s", buffer_string(&line));
    buffer_free(&line);
    bar->is_showing = true;
    bar->shows_finishing = progress->is_finishing;
    bar->drawn_ns = elapsed_ns;
}

void progress_clear(struct progress_bar *bar)
{
    clear_status();
    bar->is_showing = false;
}
