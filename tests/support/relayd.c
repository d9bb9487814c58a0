#include "tests/support/relayd.h"

#include <arpa/inet.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/follower.h"

static struct {
    pid_t pid;
    unsigned control_port, data_port, live_port;
} relay;

static struct sockaddr_in loopback(unsigned port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* The socket stays open. As it never listens, the relay can still bind the same port. */
unsigned reserve_port(void)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    return ntohs(address.sin_port);
}

static bool is_listening(unsigned port)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(port);
    bool is_connected = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return is_connected;
}

static void start_relay(void)
{
    relay.control_port = reserve_port();
    relay.data_port = reserve_port();
    relay.live_port = reserve_port();
    relay.pid = lttng_launch(
        "", formatted("lttng-relayd --group=tracelite-no-group --group-output-by-session"
                      " --output=%s --control-port=tcp://127.0.0.1:%u"
                      " --data-port=tcp://127.0.0.1:%u --live-port=tcp://127.0.0.1:%u",
                      lttng_path("relayed"), relay.control_port, relay.data_port, relay.live_port));
    for (unsigned polls = 0; !is_listening(relay.control_port) || !is_listening(relay.data_port) ||
                             !is_listening(relay.live_port);) {
        if (!pause_patiently(&polls)) {
            fail_msg("the relay never listened:\n%s", file_text(lttng_path("log")));
        }
    }
}

static const char *ctf_1_option(void)
{
    // NOLINTNEXTLINE(cert-env33-c): the command is fixed
    bool has_option =
        system("lttng --no-sessiond create --list-options | grep -q trace-format") == 0;
    return has_option ? "--trace-format=ctf-1.8" : "";
}

const char *relayd_create(const char *session)
{
    if (!relay.pid) {
        start_relay();
    }
    lttng("create %s --live=50000 --ctrl-url=tcp://127.0.0.1:%u --data-url=tcp://127.0.0.1:%u"
          " --shm-path=%s.buffers %s",
          session, relay.control_port, relay.data_port, lttng_path(session), ctf_1_option());
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return formatted("net://127.0.0.1:%u/host/%s/%s", relay.live_port, host, session);
}

const char *relayd_folder(const char *session)
{
    return lttng_path(formatted("relayed/%s", session));
}

void relayd_end(void)
{
    if (relay.pid) {
        kill(relay.pid, SIGKILL);
        await_program(relay.pid);
        relay.pid = 0;
    }
}
