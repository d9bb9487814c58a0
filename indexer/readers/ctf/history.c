#include "indexer/readers/ctf/history.h"

#include <stdlib.h>

const struct ctf_position ctf_file_start;

void ctf_history_init(struct ctf_history *history)
{
    *history = (struct ctf_history){
        .mark = {.ts = NO_TIME},
        .first_event = FOREVER,
        .latest_chunk_end = NO_TIME,
        .settled_until = NO_TIME,
    };
}

struct ctf_course *ctf_history_add_course(struct ctf_history *history, struct pool *pool,
                                          const char *key)
{
    struct ctf_course *course = pool_allocate(pool, sizeof *course);
    *course = (struct ctf_course){
        .key = key, .begin = FOREVER, .end = NO_TIME, .placed_at = NO_TIME, .history = history};
    text_map_put(&history->courses_by_key, text_of(key), course);
    struct text uuid = text_of(key);
    uuid.length = uuid.length < CTF_UUID_DIGITS ? uuid.length : CTF_UUID_DIGITS;
    course->sibling = text_map_get(&history->courses_by_uuid, uuid);
    text_map_put(&history->courses_by_uuid, uuid, course);
    return *ARRAY_ADD(history->courses) = course;
}

const struct ctf_course *ctf_courses_of(const struct ctf_history *history,
                                        const struct ctf_metadata *metadata)
{
    char uuid[CTF_UUID_DIGITS + 1];
    ctf_uuid_digits(metadata, uuid);
    return metadata->has_uuid ? text_map_get(&history->courses_by_uuid, text_of(uuid)) : NULL;
}

/* A codec, and the owner of what it loads. */
struct transfer {
    struct codec *codec;
    struct pool *pool;
};

static void transfer_text(struct transfer transfer, struct text *text)
{
    struct text found = codec_text(transfer.codec, *text);
    if (transfer.codec->is_loading && found.data) {
        *text = (struct text){pool_copy(transfer.pool, found.data, found.length + 1), found.length};
    }
}

static void transfer_optional_string(struct transfer transfer, const char **string)
{
    struct text text = text_of(*string);
    transfer_text(transfer, &text);
    *string = text.data;
}

static void transfer_string(struct transfer transfer, const char **string)
{
    transfer_optional_string(transfer, string);
    if (!codec_require(transfer.codec, *string != NULL)) {
        *string = "";
    }
}

static void transfer_strings(struct transfer transfer, string_list *list)
{
    size_t count = codec_count(transfer.codec, list->count);
    for (size_t i = 0; i < count && !transfer.codec->has_failed; i++) {
        transfer_string(transfer, ARRAY_AT(*list, i));
    }
}

static void transfer_set(struct codec *codec, struct map *set)
{
    size_t count = codec_count(codec, set->count);
    for (size_t i = 0; codec->is_loading && i < count; i++) {
        hash_set_add(set, (uint64_t)codec_number(codec, 0));
    }
    for (size_t i = 0; !codec->is_loading && i < set->capacity; i++) {
        if (set->slots[i].value) {
            codec_number(codec, (int64_t)set->slots[i].key);
        }
    }
}

static void transfer_counter(struct codec *codec, struct ctf_counter *counter)
{
    TRANSFER(codec, counter->value);
    TRANSFER_WITHIN(codec, counter->bits, 0, 64);
}

static void transfer_packet(struct codec *codec, struct ctf_packet *packet)
{
    TRANSFER_WITHIN(codec, packet->offset, 0, MAX_SAVED_OFFSET);
    TRANSFER_WITHIN(codec, packet->bytes, 0, MAX_SAVED_OFFSET);
    TRANSFER_WITHIN(codec, packet->content_bits, 0, MAX_SAVED_OFFSET);
    TRANSFER(codec, packet->begin);
    TRANSFER(codec, packet->end);
    TRANSFER_WITHIN(codec, packet->cpu, NO_CPU, MAX_CPUS - 1);
    transfer_counter(codec, &packet->sequence);
    transfer_counter(codec, &packet->discarded);
}

static void transfer_position(struct codec *codec, struct ctf_position *position)
{
    TRANSFER_WITHIN(codec, position->is_set, 0, 1);
    if (!position->is_set) {
        return;
    }
    TRANSFER_WITHIN(codec, position->in_packet, 0, 1);
    TRANSFER(codec, position->horizon);
    transfer_packet(codec, &position->packet);
    TRANSFER_WITHIN(codec, position->header_bytes, 0, CTF_MAX_EVENT_BYTES);
    TRANSFER_WITHIN(codec, position->event_start, 0, MAX_SAVED_OFFSET);
    codec_require(codec, position->event_start / 8 <= position->packet.bytes);
    TRANSFER(codec, position->clock);
    TRANSFER(codec, position->earliest);
    TRANSFER(codec, position->latest);
    TRANSFER(codec, position->begin);
    TRANSFER_WITHIN(codec, position->event_ts, NO_TIME, FOREVER - 1);
    TRANSFER(codec, position->recorded_ts);
    TRANSFER(codec, position->facts.begin);
    TRANSFER(codec, position->facts.end);
    TRANSFER_WITHIN(codec, position->facts.lost_events, UNKNOWN_COUNT, INT64_MAX);
}

static void transfer_piece(struct transfer transfer, struct ctf_piece *piece,
                           const struct ctf_position *from, size_t source_count)
{
    struct codec *codec = transfer.codec;
    transfer_string(transfer, &piece->name);
    TRANSFER(codec, piece->begin);
    TRANSFER(codec, piece->sequence);
    TRANSFER_WITHIN(codec, piece->size, 1, MAX_SAVED_OFFSET);
    TRANSFER_WITHIN(codec, piece->known_size, 0, (int64_t)piece->size);
    TRANSFER_WITHIN(codec, piece->is_used_up, 0, from->is_set && !from->in_packet);
    TRANSFER_WITHIN(codec, piece->has_bytes, 0, !piece->is_used_up);
    if (piece->has_bytes) {
        struct window_excerpt *excerpt = &piece->excerpt;
        TRANSFER_WITHIN(codec, piece->source, 0, (int64_t)source_count - 1);
        excerpt->head_offset = from->packet.offset;
        excerpt->body_offset = ctf_position_offset(from);
        transfer_text(transfer, &excerpt->head);
        transfer_text(transfer, &excerpt->body);
        codec_require(codec, excerpt->body_offset + excerpt->body.length == piece->size);
    }
}

static void transfer_course(struct transfer transfer, struct ctf_course *course,
                            size_t source_count)
{
    struct codec *codec = transfer.codec;
    transfer_string(transfer, &course->name);
    TRANSFER_WITHIN(codec, course->cpu, NO_CPU, MAX_CPUS - 1);
    TRANSFER(codec, course->begin);
    TRANSFER(codec, course->end);
    TRANSFER(codec, course->chunk);
    TRANSFER_WITHIN(codec, course->was_flushed, 0, 1);
    TRANSFER_WITHIN(codec, course->is_per_process, 0, 1);
    TRANSFER(codec, course->placed_at);
    size_t count = codec_count(codec, course->holes.count);
    for (size_t i = 0; i < count && !codec->has_failed; i++) {
        struct ctf_hole *hole = ARRAY_AT(course->holes, i);
        TRANSFER(codec, hole->from);
        TRANSFER(codec, hole->to);
    }
    transfer_position(codec, &course->start);
    count = codec_count(codec, course->pieces.count);
    codec_require(codec, count > 0);
    for (size_t i = 0; i < count && !codec->has_failed; i++) {
        transfer_piece(transfer, ARRAY_AT(course->pieces, i),
                       i == 0 ? &course->start : &ctf_file_start, source_count);
    }
}

static void transfer_courses(struct transfer transfer, struct ctf_history *history)
{
    struct codec *codec = transfer.codec;
    size_t count = codec_count(codec, history->sources.count);
    for (size_t i = 0; i < count && !codec->has_failed; i++) {
        struct text *source = ARRAY_AT(history->sources, i);
        transfer_text(transfer, source);
        codec_require(codec, source->data && source->length <= CTF_MAX_METADATA_BYTES);
    }
    count = codec_count(codec, history->courses.count);
    for (size_t i = 0; i < count && !codec->has_failed; i++) {
        const char *key = codec->is_loading ? NULL : history->courses.items[i]->key;
        transfer_string(transfer, &key);
        if (codec->is_loading) {
            codec_require(codec, text_of(key).length > CTF_UUID_DIGITS &&
                                     !text_map_get(&history->courses_by_key, text_of(key)));
            ctf_history_add_course(history, transfer.pool, key);
        }
        transfer_course(transfer, history->courses.items[i], history->sources.count);
    }
}

static void transfer_description(struct transfer transfer, struct ctf_history *history)
{
    struct input_info *info = &history->info;
    struct ctf_identity *identity = &history->identity;
    const char **strings[] = {&info->format, &info->tracer, &identity->hostname, &identity->kernel,
                              &identity->boot};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        transfer_optional_string(transfer, strings[i]);
        codec_require(transfer.codec, is_valid_utf8(text_of(*strings[i])));
    }
    TRANSFER_WITHIN(transfer.codec, info->has_epoch, 0, 1);
    TRANSFER(transfer.codec, info->clock_offset);
    transfer_strings(transfer, &identity->sessions);
    transfer_strings(transfer, &identity->uuids);
}

void ctf_history_transfer(struct ctf_history *history, struct pool *pool, struct codec *codec)
{
    struct transfer transfer = {codec, pool};
    TRANSFER_WITHIN(codec, history->mark.ts, NO_TIME, FOREVER - 2);
    TRANSFER_WITHIN(codec, history->mark.skipped, 0, INT64_MAX);
    TRANSFER(codec, history->first_event);
    transfer_description(transfer, history);
    TRANSFER(codec, history->latest_chunk);
    TRANSFER(codec, history->latest_chunk_end);
    transfer_courses(transfer, history);
    transfer_set(codec, &history->spent);
    transfer_set(codec, &history->reported);
    TRANSFER(codec, history->unreported);
    TRANSFER_WITHIN(codec, history->has_failed_to_read, 0, 1);
}

void ctf_history_free(struct ctf_history *history)
{
    for (size_t i = 0; i < history->courses.count; i++) {
        struct ctf_course *course = history->courses.items[i];
        free(course->holes.items);
        free(course->pieces.items);
        free(course->passed.items);
    }
    free(history->courses.items);
    free(history->sources.items);
    free(history->identity.sessions.items);
    free(history->identity.uuids.items);
    free(history->faults.items);
    free(history->old_files.items);
    map_free(&history->spent, NULL);
    map_free(&history->reported, NULL);
    map_free(&history->met, NULL);
    text_map_free(&history->courses_by_key, NULL);
    text_map_free(&history->courses_by_uuid, NULL);
}
