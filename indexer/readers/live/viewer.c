#include "indexer/readers/live/viewer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "indexer/readers/babeltrace/graph.h"
#include "indexer/readers/live/recorder.h"
#include "indexer/readers/live/relay.h"

enum {
    REPORT_BYTES = 64 * 1024,
    /* The protocol has the viewer ask. */
    ASKING_PAUSE_MS = 100,
};

/* What the child sends, after its length. */
struct report {
    enum viewer_state state;
    struct text cause;
    struct live_news news; /* when loaded, it points into the codec's bytes */
};

static void transfer_bytes(struct buffer *bytes, struct codec *codec)
{
    struct text text = codec_text(codec, text_in(bytes));
    if (codec->is_loading) {
        *bytes = codec_over(text).bytes;
    }
}

static void transfer_report(struct report *report, struct codec *codec)
{
    TRANSFER_WITHIN(codec, report->state, VIEWER_ATTACHED, VIEWER_FAILED);
    report->cause = codec_text(codec, report->cause);
    transfer_bytes(&report->news.heading, codec);
    transfer_bytes(&report->news.items, codec);
    TRANSFER_TALLY(codec, report->news.events);
    TRANSFER(codec, report->news.settled_until);
}

static bool move_bytes(int fd, void *bytes, size_t length, bool is_sending)
{
    for (char *at = bytes; length > 0;) {
        ssize_t moved = is_sending ? send(fd, at, length, MSG_NOSIGNAL) : recv(fd, at, length, 0);
        if (moved > 0) {
            at += moved;
            length -= (size_t)moved;
        } else if (moved == 0 || errno != EINTR) {
            return false;
        }
    }
    return true;
}

/* The child. */

static volatile sig_atomic_t is_asked_to_stop;
static bt_interrupter *_Atomic interrupter;

static void note_stop(int number)
{
    (void)number;
    is_asked_to_stop = true;
    if (interrupter) {
        bt_interrupter_set(interrupter);
    }
}

static void send_report(int fd, struct recorder *recorder, enum viewer_state state,
                        const char *cause)
{
    struct report report = {state, text_of(cause), recorder_flush(recorder)};
    struct codec codec = {0};
    transfer_report(&report, &codec);
    if (!move_bytes(fd, &codec.bytes.length, sizeof codec.bytes.length, true) ||
        !move_bytes(fd, codec.bytes.data, codec.bytes.length, true)) {
        _exit(EXIT_FAILURE);
    }
    buffer_free(&codec.bytes);
    live_news_free(&report.news);
}

/* The library has only words for its failures. */
static enum viewer_state explain_failure(struct error *error)
{
    take_library_error(error);
    if (strstr(error->message, "already a viewer")) {
        error_set(error, "the session has a viewer already, and the relay allows only one");
        return VIEWER_TURNED_AWAY;
    }
    if (strstr(error->message, "closed connection") || strstr(error->message, " Relay: ")) {
        error_set(error, "the connection to the relay was lost");
    } else if (strstr(error->message, "CTF 2")) {
        error_set(error, NEEDS_CTF_1);
    } else if (strstr(error->message, "timestamp is less than")) {
        error_set(error, "libbabeltrace2 gave up on a packet that came late");
        return VIEWER_DERAILED;
    } else if (strstr(error->message, "updating trace metadata")) {
        error_set(error, "libbabeltrace2 gave up on the session's metadata");
        return VIEWER_DERAILED;
    }
    return VIEWER_FAILED;
}

static enum viewer_state pass_on_messages(bt_message_iterator *iterator, struct recorder *recorder,
                                          int fd, struct error *error)
{
    for (bool is_first = true; !is_asked_to_stop; is_first = false) {
        bt_message_array_const messages = NULL;
        uint64_t count = 0;
        bt_message_iterator_next_status status =
            bt_message_iterator_next(iterator, &messages, &count);
        bool is_idle = status == BT_MESSAGE_ITERATOR_NEXT_STATUS_AGAIN;
        if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END) {
            return VIEWER_SESSION_OVER;
        }
        if (!is_idle && status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
            return explain_failure(error);
        }
        for (uint64_t i = 0; !is_idle && i < count; i++) {
            recorder_take(recorder, messages[i]);
            bt_message_put_ref(messages[i]);
        }
        if (is_first || recorder_waiting_bytes(recorder) >= (is_idle ? 1 : REPORT_BYTES)) {
            send_report(fd, recorder, VIEWER_ATTACHED, "");
        }
        if (is_idle) {
            poll(NULL, 0, ASKING_PAUSE_MS);
        }
    }
    return VIEWER_STOPPED;
}

static void prepare_child(pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) {
        _exit(EXIT_FAILURE);
    }
    /* The parent decides what Ctrl-C means. */
    signal(SIGINT, SIG_IGN);
    /* Without SA_RESTART, a stop ends a wait for the relay. */
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = note_stop}, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

static _Noreturn void view(const char *address, int fd)
{
    struct error error = {0};
    bool is_under_way = false;
    struct graph *graph = relay_find_session(address, &is_under_way, &error)
                              ? graph_open_live(address, &error)
                              : NULL;
    struct recorder *recorder = recorder_new(is_under_way);
    enum viewer_state state = VIEWER_FAILED;
    if (graph) {
        interrupter = bt_graph_borrow_default_interrupter(graph->graph);
        state = pass_on_messages(graph->iterators.items[0], recorder, fd, &error);
    }
    send_report(fd, recorder, is_asked_to_stop ? VIEWER_STOPPED : state, error.message);
    recorder_free(recorder);
    /* Releasing the graph would wait for the relay, which detaches a viewer that is gone. */
    _exit(EXIT_SUCCESS);
}

/* The parent. */

bool is_live_address(const char *word)
{
    return starts_with(word, "net://") || starts_with(word, "net4://") ||
           starts_with(word, "net6://");
}

bool viewer_open(struct viewer *viewer, const char *address, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return error_set_errno(error, "cannot start a viewer");
    }
    pid_t parent = getpid();
    *viewer = (struct viewer){.child = fork(), .fd = ends[0]};
    if (viewer->child == 0) {
        close(ends[0]);
        prepare_child(parent);
        view(address, ends[1]);
    }
    if (viewer->child < 0) {
        error_set_errno(error, "cannot start a viewer");
        close(ends[0]);
    }
    close(ends[1]);
    return viewer->child > 0;
}

void viewer_close(struct viewer *viewer)
{
    kill(viewer->child, SIGKILL);
    while (waitpid(viewer->child, NULL, 0) < 0 && errno == EINTR) {
    }
    close(viewer->fd);
    live_news_free(&viewer->news);
}

static void take_report(struct viewer *viewer, struct text bytes)
{
    struct codec codec = codec_over(bytes);
    struct report report = {0};
    transfer_report(&report, &codec);
    live_news_add(&viewer->news, &report.news);
    viewer->state = report.state;
    error_set(&viewer->cause, "%.*s", (int)report.cause.length, report.cause.data);
}

void viewer_receive(struct viewer *viewer, int milliseconds)
{
    if (poll(&(struct pollfd){.fd = viewer->fd, .events = POLLIN}, 1, milliseconds) <= 0) {
        return;
    }
    struct buffer bytes = {0};
    size_t length = 0;
    if (move_bytes(viewer->fd, &length, sizeof length, false) &&
        move_bytes(viewer->fd, buffer_reserve(&bytes, length), length, false)) {
        take_report(viewer, (struct text){bytes.data, length});
    } else {
        error_set(&viewer->cause, "the process that runs libbabeltrace2 died");
        viewer->state = viewer->state == VIEWER_ATTACHED ? VIEWER_DERAILED : VIEWER_FAILED;
    }
    buffer_free(&bytes);
}

void viewer_stop(const struct viewer *viewer)
{
    kill(viewer->child, SIGTERM);
}
