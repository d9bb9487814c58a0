#include "indexer/readers/ltt/walk.h"

#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/values.h"

enum {
    WINDOW_BYTES = 64 * 1024,
};

static bool advance(struct stream *stream, struct error *error)
{
    (void)error;
    struct walk *walk = (struct walk *)stream;
    while (!stream->has_event && !stream->has_ended && !stream_is_backed_up(stream)) {
        walk->step(walk);
    }
    return true;
}

static bool give_event(struct stream *stream, struct event_batch *batch, struct error *error)
{
    (void)error;
    struct walk *walk = (struct walk *)stream;
    walk->give(walk, batch);
    return true;
}

static bool read_events(struct stream *stream, struct event_batch *batch, int64_t until,
                        struct error *error)
{
    return stream_read(stream, batch, until, give_event, advance, error);
}

static uint64_t progress(const struct stream *stream)
{
    const struct walk *walk = (const struct walk *)stream;
    return walk->offset < walk->window.file_size ? walk->offset : walk->window.file_size;
}

static void close_walk(struct stream *stream)
{
    window_free(&((struct walk *)stream)->window);
    free(stream);
}

void *walk_add(struct stream_list *streams, size_t size, const struct producer *producer,
               const struct walk_file *file)
{
    static const struct stream_operations operations = {advance, read_events, progress, close_walk};
    struct walk *walk = xcalloc(1, size);
    stream_init(&walk->stream, &operations, producer, file->location.name, file->cpu);
    walk->window.usual_length = WINDOW_BYTES;
    window_open(&walk->window, file->location.path, file->size);
    *ARRAY_ADD(streams->all) = &walk->stream;
    return walk;
}

const uint8_t *walk_bytes(struct window *window, uint64_t offset, size_t *length)
{
    window_cover(window, offset, *length);
    uint64_t left = window_end(window) - offset;
    *length = *length < left ? *length : (size_t)left;
    return window->bytes + (offset - window->start);
}

void walk_damage(struct walk *walk, uint64_t offset, const char *problem)
{
    char *detail = xasprintf("%s, at byte %" PRIu64 ": %s", walk->stream.name, offset,
                             walk->window.failure ? strerror(walk->window.failure) : problem);
    stream_damage(&walk->stream, detail);
    free(detail);
}

void walk_finish(struct walk *walk)
{
    if (walk->offset > walk->window.file_size || walk->window.failure) {
        walk_damage(walk, walk->window.file_size, "the file ends inside a buffer");
    }
    stream_finish(&walk->stream);
}

void walk_add_event(struct walk *walk, struct event_batch *batch, const struct event_type *type,
                    int32_t cpu)
{
    batch->events[batch->count++] =
        (struct event){walk->stream.event_ts, type, (uint32_t)batch->values.count, cpu};
}

void walk_add_text(struct event_batch *batch, const void *bytes, size_t most)
{
    size_t offset = batch->text.length;
    text_append_utf8(&batch->text, bytes, strnlen(bytes, most));
    *ARRAY_ADD(batch->values) = text_since(&batch->text, offset);
}

int64_t scale_ticks(uint64_t ticks, uint64_t ns, uint64_t per_ticks)
{
    const int64_t most = INT64_MAX / 4;
    __extension__ unsigned __int128 scaled = (unsigned __int128)ticks * ns / per_ticks;
    return scaled < (uint64_t)most ? (int64_t)scaled : most;
}
