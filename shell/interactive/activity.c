#include "shell/interactive/activity.h"

#include <signal.h>
#include <unistd.h>

#include "common/clock.h"
#include "shell/terminal/display.h"
#include "shell/terminal/message.h"

enum {
    STEPS_PER_CHECK = 2000,
    QUIET_NS = 500 * 1000 * 1000,
    REDRAW_NS = 100 * 1000 * 1000,
};

static volatile sig_atomic_t is_cancelled;

static struct {
    sqlite3 *connection;
    struct sigaction replaced;
    bool is_shown;
    int64_t start_ns;
    int64_t next_drawing_ns;
    bool is_mid_line; /* the results so far end in the line that would be drawn over */
} activity;

static void cancel(int number)
{
    (void)number;
    is_cancelled = 1;
    sqlite3_interrupt(activity.connection);
}

void activity_watch(sqlite3 *connection)
{
    activity.connection = connection;
    struct sigaction action = {.sa_handler = cancel, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, &activity.replaced);
}

void activity_unwatch(void)
{
    sigaction(SIGINT, &activity.replaced, NULL);
}

/* SQLite forgets an interrupt that comes between two statements, so this repeats it. */
static int show_progress(void *unused)
{
    (void)unused;
    int64_t elapsed_ns = monotonic_ns() - activity.start_ns;
    if (activity.is_shown && !activity.is_mid_line && elapsed_ns >= activity.next_drawing_ns) {
        print_status("%c working, %.1f s; Ctrl-C cancels", "|/-\\"[elapsed_ns / REDRAW_NS % 4],
                     (double)elapsed_ns / 1e9);
        activity.next_drawing_ns = elapsed_ns + REDRAW_NS;
    }
    return is_cancelled;
}

static ssize_t write_to_screen(void *is_terminal, const char *bytes, size_t length)
{
    clear_status();
    if (is_terminal && length > 0) {
        activity.is_mid_line = bytes[length - 1] != '\n';
        activity.next_drawing_ns = monotonic_ns() - activity.start_ns + QUIET_NS;
    }
    size_t written = fwrite(bytes, 1, length, stdout);
    return fflush(stdout) == 0 ? (ssize_t)written : 0;
}

FILE *activity_open_screen(void)
{
    return fopencookie(isatty(STDOUT_FILENO) ? stdout : NULL, "w",
                       (cookie_io_functions_t){.write = write_to_screen});
}

void activity_begin(void)
{
    is_cancelled = 0;
    activity.is_shown = terminal_at(STDERR_FILENO).has_control;
    activity.start_ns = monotonic_ns();
    activity.next_drawing_ns = QUIET_NS;
    sqlite3_progress_handler(activity.connection, STEPS_PER_CHECK, show_progress, NULL);
}

void activity_end(void)
{
    sqlite3_progress_handler(activity.connection, 0, NULL, NULL);
    if (activity.is_mid_line) {
        fputc('\n', stderr);
    } else if (is_cancelled && activity.is_shown) {
        print_status("%s", ""); /* over the ^C that the terminal echoed */
    }
    clear_status();
    activity.is_mid_line = false;
    is_cancelled = 0;
}

bool activity_is_cancelled(void)
{
    return is_cancelled;
}

void activity_forget_cancel(void)
{
    is_cancelled = 0;
}
