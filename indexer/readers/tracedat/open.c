/* Has libtracecmd open a file, or failing that a scratch copy, and says why if it cannot. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "common/io.h"
#include "common/temporary.h"
#include "common/watch.h"
#include "indexer/readers/tracedat/container.h"
#include "indexer/readers/tracedat/pages.h"

#define LONGEST_COPY (INT64_C(1) << 40)

enum {
    COMPRESSION_NAME_AT = 18,
    MAX_CLOCK_TRIES = 2,
};

/* The library refuses these too, but without a reason. */
static bool check_version(struct dat_trace *trace, int fd, struct error *error)
{
    char start[COMPRESSION_NAME_AT + sizeof "none" + 1] = "";
    bool is_whole = read_all_at(fd, start, sizeof start - 1, 0) == sizeof start - 1;
    const char *version = start + DAT_MAGIC_BYTES;
    const char *method = start + COMPRESSION_NAME_AT;
    trace->version = strcmp(version, "6") == 0 ? 6 : strcmp(version, "7") == 0 ? 7 : 0;
    trace->compression = strcmp(method, "zlib") == 0 ? COMPRESSION_ZLIB : COMPRESSION_ZSTD;
    if (is_whole && trace->version == 0) {
        return error_set(error, "%s is a trace.dat of a version other than 6 and 7",
                         trace->location.name);
    }
    if (is_whole && trace->version == 7 && strcmp(method, "none") != 0 &&
        strcmp(method, "zlib") != 0 && strcmp(method, "zstd") != 0) {
        return error_set(error, "%s is compressed with neither zlib nor zstd",
                         trace->location.name);
    }
    return true;
}

/*
 * The library reads nothing of a file that ends before its pages do, so a copy of version 6 ends
 * in a hole. In version 7 it would take that for sections without end.
 */
static bool switch_to_copy(struct dat_source *source, int version, struct error *error)
{
    int copy = temporary_scratch(error);
    if (copy < 0) {
        return false;
    }
    off_t done = 0;
    ssize_t step;
    while ((step = sendfile(copy, source->fd, &done, INT_MAX / 2)) > 0) {
    }
    if (step < 0) {
        error_set_errno(error, "cannot write a scratch copy");
    }
    for (off_t length = version == 6 ? LONGEST_COPY : 0;
         length > done && ftruncate(copy, length) != 0;) {
        length /= 2;
    }
    close(source->fd);
    source->fd = copy;
    source->is_copy = true;
    return step == 0;
}

static bool start_sandbox(struct dat_trace *trace, struct dat_source source, struct error *error)
{
    struct container container = {.source = source};
    const struct sandbox_job job = {sizeof *trace->exchange, source.fd, &container, container_open,
                                    container_answer};
    sandbox_stop(&trace->sandbox);
    if (!sandbox_start(&trace->sandbox, &job, error)) {
        return false;
    }
    trace->exchange = trace->sandbox.shared;
    struct dat_description *description = &trace->description;
    *description = trace->exchange->description;
    description->uname[DAT_TEXT_BYTES - 1] = 0;
    description->clock[DAT_TEXT_BYTES - 1] = 0;
    description->state_letters[DAT_TEXT_BYTES - 1] = 0;
    const char *cause = trace->exchange->error.message;
    if (description->stage == DAT_IN_LOADING || *cause) {
        return error_set(error, "cannot read %s: %.500s", trace->location.name,
                         *cause ? cause : "the process that runs libtracecmd has ended");
    }
    return true;
}

/* The sandbox shares the file's position, so that tells where it stopped, even by a crash. */
static uint64_t position(const struct dat_source *source)
{
    return (uint64_t)lseek(source->fd, 0, SEEK_CUR);
}

static bool start_somehow(struct dat_trace *trace, struct dat_source *source, struct error *error)
{
    struct dat_description *description = &trace->description;
    if (!start_sandbox(trace, *source, error)) {
        return false;
    }
    if (description->stage == DAT_IN_HEADER ||
        (description->stage == DAT_OPEN && description->lost_instances == 0)) {
        return true;
    }
    if (!switch_to_copy(source, trace->version, error)) {
        return error_wrap(error, "%s is damaged or cut short", trace->location.name);
    }
    if (!start_sandbox(trace, *source, error)) {
        return false;
    }
    if (description->stage != DAT_IN_INSTANCES) {
        return true;
    }
    uint64_t crash_offset = position(source);
    source->instance_limit = description->instance;
    bool ok = start_sandbox(trace, *source, error);
    description->lost_instance_offset = crash_offset;
    return ok;
}

static bool has_sound_buffers(const struct dat_description *description)
{
    bool is_sound = description->buffer_count <= DAT_MAX_BUFFERS;
    for (size_t i = 0; is_sound && i < description->buffer_count; i++) {
        const struct dat_buffer *buffer = &description->buffers[i];
        is_sound =
            buffer->cpu >= 0 && buffer->cpu < MAX_CPUS && dat_is_page_size(buffer->page_size);
    }
    return is_sound;
}

static bool judge(const struct dat_trace *trace, const struct dat_source *source,
                  struct opening *opening, struct error *error)
{
    const struct dat_description *description = &trace->description;
    const char *name = trace->location.name;
    bool is_open = description->stage == DAT_OPEN && has_sound_buffers(description);
    bool is_empty = description->buffer_count == 0;
    if (is_open && is_empty && description->has_latency_text) {
        return error_set(error, "%s holds a latency tracer's text, and no events", name);
    }
    uint64_t stop = is_open && description->lost_instances ? description->lost_instance_offset
                                                           : position(source);
    bool is_cut = stop >= trace->file_size;
    stop = is_cut ? trace->file_size : stop;
    if (!is_open || (is_empty && source->is_copy)) {
        return error_set(
            error, "%s: the header is damaged or cut short at offset %" PRIu64 "%s", name, stop,
            is_cut && trace->version == 7 ? "; version 7 lists its CPUs at the end" : "");
    }
    struct error damage;
    if (description->lost_section_offset > 0 &&
        description->lost_section_offset < trace->file_size) {
        error_set(&damage, "%s: a part of the header cannot be decompressed at offset %" PRIu64,
                  name, description->lost_section_offset);
        opening_add_damage(opening, damage.message);
    }
    if (description->lost_instances > 0) {
        error_set(&damage,
                  "%s: a buffer instance is damaged or cut short at offset %" PRIu64 "; %" PRIu32
                  " left out",
                  name, stop, description->lost_instances);
        opening_add_damage(opening, damage.message);
    }
    return true;
}

/* Moves on past the next page that has an event. */
static enum page_outcome find_event(struct pages *pages, struct error *error)
{
    for (;;) {
        struct page page;
        enum page_outcome outcome = pages_next(pages, &page, error);
        if (outcome == PAGE_REFUSED || outcome == PAGES_ENDED ||
            (outcome == PAGE_READ && records_next(&page.records, &(struct record){0}))) {
            return outcome;
        }
    }
}

static bool learn_clock(struct dat_trace *trace, struct error *error)
{
    int tries = 0;
    for (size_t i = 0; i < trace->description.buffer_count && tries < MAX_CLOCK_TRIES; i++) {
        struct pages pages;
        pages_open(&pages, trace, i);
        enum page_outcome outcome = find_event(&pages, error);
        trace->exchange->page = pages.passed - 1;
        pages_free(&pages);
        if (outcome == PAGE_REFUSED) {
            return false;
        }
        if (outcome == PAGES_ENDED) {
            continue;
        }
        if (dat_ask(trace, DAT_ASK_CLOCK, i) == SANDBOX_ANSWERED &&
            trace->exchange->clock.is_known) {
            trace->clock = trace->exchange->clock;
            trace->clock.has_date = trace->clock.has_date && trace->clock.offset < DAT_MAX_TIME;
            return true;
        }
        tries++;
    }
    trace->clock.scale = UINT64_C(1) << DAT_SCALE_BITS;
    return tries == 0 ||
           error_set(error, "%s is damaged: libtracecmd cannot tell its events' times",
                     trace->location.name);
}

bool dat_open(struct dat_trace *trace, struct opening *opening, struct error *error)
{
    struct dat_source source = {
        .fd = watch_open(trace->location.path),
        .instance_limit = INT_MAX,
    };
    if (source.fd < 0) {
        return error_set_errno(error, "cannot open %s", trace->location.name);
    }
    trace->file_size = (uint64_t)lseek(source.fd, 0, SEEK_END);
    bool ok = check_version(trace, source.fd, error) && start_somehow(trace, &source, error) &&
              judge(trace, &source, opening, error);
    close(source.fd);
    return ok && learn_clock(trace, error);
}
