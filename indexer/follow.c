#include "indexer/follow.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/io.h"
#include "common/shared_file.h"
#include "common/sql.h"
#include "indexer/readers/input/outline.h"
#include "indexer/readers/live/viewer.h"

enum {
    NS_PER_MS = 1000 * 1000,
    LOOK_MS = 500,
    /* Many chunks are looked over less often, so that waiting takes a small part of a core. */
    REST_PER_LOOK = 100,
    MAX_REST_MS = 30 * 1000,
    COMMIT_MS = 1000,
    TICK_MS = 100,
    MAX_NEWS_BYTES = 8 * 1024 * 1024,
    /* The pause doubles with each, so a fault has about three seconds to pass. */
    MAX_ATTEMPTS = 6,
    FIRST_RETRY_MS = 100,
    MAX_BARREN_CONNECTIONS = 3,
    /* A relay takes a moment to notice that our last viewer has gone. */
    MAX_REFUSALS = 50,
    MAX_REMEMBERED_WARNINGS = 1024,
};

struct follower {
    const struct follow_options *options;
    struct index_options index;
    struct text_map warnings;
    ARRAY(char *) damage; /* that may be a file caught while it was written or renamed */
};

static int64_t now_ms(void)
{
    return monotonic_ns() / NS_PER_MS;
}

static bool is_stopped(const struct follower *follower)
{
    return *follower->options->is_stopped;
}

static void note(const struct follower *follower, const char *message)
{
    follower->options->on_note(follower->options->index.context, message);
}

/* Each append replays the end of the one before, and would repeat what that warned of. */
static void warn_once(void *context, const char *message)
{
    struct follower *follower = context;
    const struct index_options *given = &follower->options->index;
    if (!given->on_warning || text_map_get(&follower->warnings, text_of(message))) {
        return;
    }
    if (follower->warnings.by_hash.count == MAX_REMEMBERED_WARNINGS) {
        text_map_free(&follower->warnings, NULL);
    }
    text_map_put(&follower->warnings, text_of(message), follower);
    given->on_warning(given->context, message);
}

static void hold_damage(void *context, const char *detail)
{
    *ARRAY_ADD(((struct follower *)context)->damage) = xstrdup(detail);
}

/* Warns of those among the first `count` that no later append has mended. */
static void settle_damage(struct follower *follower, size_t count)
{
    if (count == 0) {
        return;
    }
    struct error error;
    sqlite3 *db = shared_file_open(follower->index.output, NULL, &error);
    char **held = follower->damage.items;
    for (size_t i = 0; i < count; i++) {
        int64_t remains = 0;
        if (!db ||
            !sql_integer(db, &remains, &error,
                         "SELECT 1 FROM data_issues WHERE instr(detail, %Q) = 1", held[i]) ||
            remains) {
            warn_once(follower, held[i]);
        }
        free(held[i]);
    }
    sqlite3_close(db);
    follower->damage.count -= count;
    memmove(held, held + count, follower->damage.count * sizeof *held);
}

static void pass_on_progress(void *context, const struct index_progress *progress)
{
    const struct index_options *given = &((const struct follower *)context)->options->index;
    given->on_progress(given->context, progress);
}

static bool append(struct follower *follower, struct error *error)
{
    enum index_outcome outcome = index_traces(&follower->index, error);
    for (int attempts = 1; outcome == INDEX_FAILED && attempts < MAX_ATTEMPTS; attempts++) {
        poll(NULL, 0, FIRST_RETRY_MS << (attempts - 1));
        outcome = index_traces(&follower->index, error);
    }
    if (outcome == INDEX_CREATED || outcome == INDEX_EXTENDED) {
        follower->options->on_append(follower->options->index.context);
    }
    return outcome != INDEX_FAILED;
}

static void rest(const struct follower *follower, int64_t look_ms)
{
    int64_t length = LOOK_MS + look_ms * REST_PER_LOOK;
    int64_t end = now_ms() + (length < MAX_REST_MS ? length : MAX_REST_MS);
    while (!is_stopped(follower) && now_ms() < end) {
        poll(NULL, 0, LOOK_MS);
    }
}

/* Folders are looked at and not watched, as the kernel tells nothing of a network's files. */
static bool follow_folders(struct follower *follower, struct error *error)
{
    const struct index_options *index = &follower->index;
    struct outline indexed = {0};
    for (bool is_first = true;; is_first = false) {
        bool is_last = is_stopped(follower);
        size_t earlier_damage = follower->damage.count;
        struct outline found = outline_of(index->traces, index->trace_count);
        if (!found.has_trace && is_first) {
            note(follower, "Waiting for a CTF trace to appear. Ctrl-C ends this.");
        }
        if (found.has_trace && (!indexed.has_trace || found.stamp != indexed.stamp)) {
            if (!append(follower, error)) {
                return false;
            }
            indexed = found;
        }
        settle_damage(follower, earlier_damage);
        if (is_last) {
            return true;
        }
        rest(follower, found.cpu_ns / NS_PER_MS);
    }
}

/* Notices alone are not worth a commit until the end, and never make a database. */
static bool commit(struct follower *follower, struct viewer *viewer, struct error *error)
{
    const struct live_news *news = &viewer->news;
    if (news->events == 0 &&
        !(viewer_has_ended(viewer) && news->follows_others && news->items.length > 0)) {
        return true;
    }
    follower->index.live = news;
    bool done = append(follower, error);
    follower->index.live = NULL;
    live_news_clear(&viewer->news);
    return done;
}

static bool follow_connection(struct follower *follower, struct viewer *viewer, struct error *error)
{
    int64_t due = 0;
    while (!viewer_has_ended(viewer)) {
        if (is_stopped(follower)) {
            viewer_stop(viewer);
        }
        enum viewer_state before = viewer->state;
        bool had_events = viewer->news.events > 0;
        viewer_receive(viewer, had_events ? TICK_MS : COMMIT_MS);
        if (before == VIEWER_CONNECTING && viewer->state == VIEWER_ATTACHED) {
            note(follower, "Attached to the session. Ctrl-C ends this.");
        }
        due = had_events ? due : now_ms() + COMMIT_MS;
        if ((now_ms() >= due || viewer->news.items.length >= MAX_NEWS_BYTES) &&
            !commit(follower, viewer, error)) {
            return false;
        }
    }
    return commit(follower, viewer, error);
}

static bool follow_session(struct follower *follower, struct error *error)
{
    const char *address = follower->index.traces[0];
    unsigned patience = 0;
    for (unsigned barren = 0;;) {
        struct viewer viewer;
        if (!viewer_open(&viewer, address, error)) {
            return false;
        }
        bool done = follow_connection(follower, &viewer, error);
        bool has_committed = viewer.news.follows_others;
        viewer_close(&viewer);
        if (!done || viewer.state == VIEWER_STOPPED) {
            return done;
        }
        if (viewer.state == VIEWER_SESSION_OVER) {
            note(follower, "The session has ended.");
            return true;
        }
        if (viewer.state == VIEWER_TURNED_AWAY && patience-- > 0) {
            poll(NULL, 0, TICK_MS);
            continue;
        }
        barren = has_committed ? 0 : barren + 1;
        patience = MAX_REFUSALS;
        if (viewer.state != VIEWER_DERAILED || barren == MAX_BARREN_CONNECTIONS) {
            return error_set(error, "cannot follow %s: %s", address, viewer.cause.message);
        }
        error_set(error, "%s; connecting again, which leaves a gap", viewer.cause.message);
        warn_once(follower, error->message);
    }
}

static bool check_trace(const struct index_options *options, const char *trace, bool follows,
                        struct error *error)
{
    if (!is_live_address(trace)) {
        struct stat status;
        bool is_file =
            strcmp(trace, "-") == 0 || (stat(trace, &status) == 0 && !S_ISDIR(status.st_mode));
        return !follows || (!is_file && !strstr(trace, "://")) ||
               error_set(error, "--follow takes folders or a net:// address, and %s is neither",
                         trace);
    }
    if (!follows) {
        return error_set(error, "%s is a live session; add --follow", trace);
    }
    if (options->reader == READER_NATIVE) {
        return error_set(error, "only libbabeltrace2 reads a live session; leave --reader out");
    }
    return options->trace_count == 1 ||
           error_set(error, "a live session cannot be merged with another trace");
}

bool follow_check(const struct index_options *options, bool follows, struct error *error)
{
    if (follows && options->force) {
        return error_set(error, "--follow extends a database and --force replaces it; give one");
    }
    if (follows && options->to) {
        return error_set(error, "--follow and --to do not go together: the file could not grow");
    }
    for (size_t i = 0; i < options->trace_count; i++) {
        if (!check_trace(options, options->traces[i], follows, error)) {
            return false;
        }
    }
    return !follows || options->reader != READER_BABELTRACE ||
           is_live_address(options->traces[0]) ||
           error_set(error, "only the native reader follows a folder; leave --reader out");
}

bool follow_traces(const struct follow_options *options, struct error *error)
{
    struct follower follower = {.options = options, .index = options->index};
    struct index_options *index = &follower.index;
    if (!follow_check(index, true, error) ||
        !check_output(index->output, index->traces, index->trace_count, true, error)) {
        return false;
    }
    bool is_live = is_live_address(index->traces[0]);
    index->append = true;
    index->context = &follower;
    index->on_warning = warn_once;
    index->on_damage = is_live ? NULL : hold_damage;
    index->on_progress = index->on_progress && !is_live ? pass_on_progress : NULL;
    bool done = (is_live ? follow_session : follow_folders)(&follower, error);
    settle_damage(&follower, follower.damage.count);
    free(follower.damage.items);
    text_map_free(&follower.warnings, NULL);
    return done;
}
