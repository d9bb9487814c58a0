#include "indexer/readers/perfetto/drops.h"

#include "common/perfetto_fields.h"

static void read_config(struct drops *drops, struct text config)
{
    for (struct proto_field source; proto_find(&config, CONFIG_SOURCE, &source);) {
        struct text settings = proto_bytes(source.bytes, SOURCE_SETTINGS);
        if (text_equals(proto_bytes(settings, SETTINGS_NAME), text_of("linux.ftrace"))) {
            drops->buffer = proto_number(settings, SETTINGS_BUFFER);
        }
    }
}

/* No packet marks what a full buffer turned away. Only these totals, at the end, tell of it. */
static void read_statistics(struct drops *drops, struct text statistics)
{
    struct proto_field field;
    /* A config may give its buffer by name. Versions that allow that also say which it was. */
    for (struct text rest = statistics; proto_find(&rest, STATISTICS_WRITER, &field);) {
        if (proto_number(field.bytes, WRITER_SEQUENCE) == drops->sequence &&
            proto_has(field.bytes, WRITER_BUFFER)) {
            drops->buffer = proto_number(field.bytes, WRITER_BUFFER);
        }
    }
    for (uint64_t i = 0; proto_find(&statistics, STATISTICS_BUFFER, &field); i++) {
        if (i == drops->buffer) {
            drops->has_overwritten_start = proto_number(field.bytes, BUFFER_OVERWRITTEN) > 0;
            drops->has_discarded_end = proto_number(field.bytes, BUFFER_DISCARDED) > 0;
        }
    }
}

bool drops_follow(struct drops *drops, struct text packet)
{
    uint64_t sequence = proto_number(packet, PACKET_SEQUENCE);
    /* The service marks the first packet of every sequence as following a drop, too. */
    bool follows_drop =
        sequence != 0 && sequence == drops->sequence && proto_number(packet, PACKET_FOLLOWS_DROP);
    for (struct proto_field field; proto_next(&packet, &field);) {
        if (field.number == PACKET_BUNDLE) {
            drops->sequence = sequence;
        } else if (field.number == PACKET_CONFIG) {
            read_config(drops, field.bytes);
        } else if (field.number == PACKET_STATISTICS) {
            read_statistics(drops, field.bytes);
        }
    }
    return follows_drop;
}
