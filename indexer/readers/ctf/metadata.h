/* What a CTF trace's metadata declares, in one model for CTF 1.8 and CTF 2. */
#pragma once

#include "common/clock.h"
#include "common/map.h"
#include "indexer/readers/catalog.h"
#include "indexer/readers/pool.h"

enum {
    CTF_MAX_METADATA_BYTES = 32 * 1024 * 1024,
    CTF_MAX_NESTING = 128,
    CTF_MAX_NAME_BYTES = 1024,
    CTF_MAX_TYPE_FIELDS = 100000, /* with every alias written out */
    CTF_MAX_EVENT_CLASSES = 100000,
    CTF_MAX_PARTS = 1000000,     /* see ctf_count_part() */
    CTF_MAX_FIELDS = 1000000,    /* of all events */
    CTF_MAX_ALIGNMENT = 1 << 20, /* bits */
    CTF_UUID_BYTES = 16,
    CTF_UUID_DIGITS = 2 * CTF_UUID_BYTES,
    CTF_RECORD_SEPARATOR = 0x1e, /* before each fragment of CTF 2 */
};

/* The structures of a packet and of an event, in the order in which they are decoded. */
enum ctf_scope {
    SCOPE_PACKET_HEADER,
    SCOPE_PACKET_CONTEXT,
    SCOPE_EVENT_HEADER,
    SCOPE_COMMON_CONTEXT,
    SCOPE_EVENT_CONTEXT,
    SCOPE_PAYLOAD,
    SCOPE_COUNT,
    SCOPE_RELATIVE = SCOPE_COUNT,
};

enum ctf_role {
    ROLE_MAGIC,
    ROLE_UUID,
    ROLE_STREAM_CLASS,
    ROLE_STREAM_INSTANCE,
    ROLE_PACKET_SIZE,
    ROLE_CONTENT_SIZE,
    ROLE_TIMESTAMP,
    ROLE_END_TIMESTAMP,
    ROLE_DISCARDED,
    ROLE_SEQUENCE,
    ROLE_CPU,
    ROLE_EVENT_CLASS,
    ROLE_COUNT,
};

enum ctf_kind {
    CTF_INTEGER, /* also enumerations, booleans and bit maps */
    CTF_VARIABLE_INTEGER,
    CTF_REAL,
    CTF_STRING, /* ends at a zero */
    CTF_TEXT,   /* has a length in bytes */
    CTF_STRUCTURE,
    CTF_ARRAY, /* also sequences and blobs */
    CTF_VARIANT,
    CTF_OPTIONAL, /* a variant of one option, which need not be selected */
};

enum ctf_byte_order {
    ORDER_OF_TRACE,
    ORDER_LITTLE,
    ORDER_BIG
};

struct ctf_range {
    uint64_t low, high; /* inclusive; signed if the value that they are compared with is */
    const char *label;  /* in a CTF 1.8 enumeration */
};

struct ctf_member {
    const char *name;
    const char *written_name; /* with the underscore that CTF 1.8 adds */
    const struct ctf_type *type;
    const struct ctf_range *ranges; /* that select an option in CTF 2 */
    size_t range_count;
};

/* Where a length or a selector is. */
struct ctf_location {
    enum ctf_scope origin;
    const char *const *path; /* a NULL name goes up one structure */
    size_t length;
};

/* Aliases share types, so nothing here depends on where a type is used. */
struct ctf_type {
    enum ctf_kind kind;
    enum ctf_byte_order order;
    uint32_t alignment; /* bits */
    uint32_t roles;     /* a bit for each enum ctf_role */
    uint8_t bits;       /* of a number, or of a code unit of text */
    bool is_signed;
    bool is_boolean;
    bool is_character;
    bool is_bit_reversed;
    uint32_t depth;  /* of the types within it */
    uint32_t weight; /* how many they are */
    const char *clock;
    uint64_t length;                     /* of an array or text with no location */
    const struct ctf_location *location; /* of the length or selector */
    const struct ctf_member *members;    /* or options, or an array's one element */
    size_t member_count;
    const struct ctf_range *labels;
    size_t label_count;
};

struct ctf_clock {
    const char *identity; /* LTTng puts the boot's UUID here; or NULL */
    uint64_t frequency;
    int64_t offset; /* nanoseconds */
    bool has_epoch;
};

struct ctf_event_class {
    uint64_t id;
    const char *name;
    const struct ctf_type *context, *payload; /* or NULL */
    struct ctf_stream_class *stream_class;
    const struct event_type *type;
    const struct ctf_plan *plan; /* made at first use */
    const char *defect;          /* why it can have no plan */
};

struct ctf_stream_class {
    uint64_t id;
    const struct ctf_type *packet_context, *event_header, *common_context; /* or NULL */
    const char *clock;                                                     /* or NULL */
    struct map events;                                                     /* by id */
    const struct ctf_layout *layout;                                       /* made at first use */
    const char *defect;                                                    /* why it has none */
};

struct ctf_metadata {
    struct pool pool;
    struct text source; /* the contents of its file, once it is published */
    int version;        /* 1 or 2 */
    enum ctf_byte_order order;
    bool has_uuid;
    uint8_t uuid[CTF_UUID_BYTES];
    const struct ctf_type *packet_header; /* or NULL */
    struct text_map environment;          /* to strings; integers are in decimal */
    struct text_map clocks;               /* by name */
    const struct ctf_clock *first_clock;
    struct map stream_classes;
    ARRAY(struct ctf_event_class *) events;

    const char *damage; /* the first thing that could not be read, with its place; or NULL */
    bool is_past_limit; /* then the parser has stopped, and `damage` names the limit */
    size_t part_count, field_count, field_name_bytes;

    const struct producer *producer;
    const struct ctf_layout *header_layout; /* of the packet header alone */
    size_t effort;                          /* spent on binding it so far, which is limited */
};

/* Whether a file that starts with these bytes is meant as metadata. */
bool ctf_metadata_is_likely(struct text start);

/* Keeps all that can be read of a metadata file's contents. Freed by ctf_metadata_free(). */
struct ctf_metadata *ctf_metadata_parse(struct text contents);
void ctf_metadata_free(struct ctf_metadata *metadata);

/* Puts the producer and the event types in the catalog. */
void ctf_metadata_publish(struct ctf_metadata *metadata, struct catalog *catalog);

/* The value of the first of two keys that the environment has, or NULL. `other` may be NULL. */
const char *ctf_environment(const struct ctf_metadata *metadata, const char *key,
                            const char *other);

/* Whether it is of LTTng-UST's buffers for one process, which end with that. */
static inline bool ctf_is_per_process(const struct ctf_metadata *metadata)
{
    const char *scheme = ctf_environment(metadata, "tracer_buffering_scheme", NULL);
    return scheme ? strcmp(scheme, "pid") == 0 : ctf_environment(metadata, "vpid", NULL) != NULL;
}

void ctf_uuid_digits(const struct ctf_metadata *metadata, char digits[CTF_UUID_DIGITS + 1]);

/* Whether two published metadata files describe parts of one recording. */
bool ctf_is_same_trace(const struct ctf_metadata *a, const struct ctf_metadata *b);

/* Converts as libbabeltrace2 does, so that both readers round alike. False if it overflows. */
static inline bool ctf_clock_time(const struct ctf_clock *clock, uint64_t cycles, int64_t *ts)
{
    if (clock->frequency != NS_PER_SECOND) {
        double scaled = 1e9 * (double)cycles / (double)clock->frequency;
        cycles = scaled < 0x1p63 ? (uint64_t)scaled : UINT64_MAX;
    }
    return !__builtin_add_overflow(clock->offset, cycles, ts) && *ts != INT64_MAX;
}

/* For the parsers of the two languages. */

void ctf_parse_tsdl(struct ctf_metadata *metadata, struct text text);
void ctf_parse_json(struct ctf_metadata *metadata, struct text text);

/* The first is kept, unless a later one tells of a limit. */
PRINTF_LIKE(2) void ctf_note_damage(struct ctf_metadata *metadata, const char *format, ...);

/* These fail as error_set() does. The parser then notes the error as damage, and stops. */
PRINTF_LIKE(3)
bool ctf_refuse(struct ctf_metadata *metadata, struct error *error, const char *format, ...);
bool ctf_refuse_nesting(struct ctf_metadata *metadata, struct error *error);

/* Counts a type, name, label or attribute, which may take forty times its text in memory. */
bool ctf_count_part(struct ctf_metadata *metadata, struct error *error);

/* Completes a type from its members, checks it against the limits and stores it. */
const struct ctf_type *ctf_add_type(struct ctf_metadata *metadata, struct ctf_type type,
                                    struct error *error);
/* The same for an array, whose length or location is set. */
const struct ctf_type *ctf_add_array(struct ctf_metadata *metadata, struct ctf_type array,
                                     const struct ctf_type *element, struct error *error);

/* The clock's offset is worked out from `seconds` and `cycles`. */
bool ctf_add_clock(struct ctf_metadata *metadata, const char *name, struct ctf_clock clock,
                   __int128 seconds, __int128 cycles, struct error *error);
bool ctf_add_stream_class(struct ctf_metadata *metadata, struct ctf_stream_class stream_class,
                          struct error *error);
bool ctf_add_event_class(struct ctf_metadata *metadata, struct ctf_event_class event,
                         uint64_t stream_class_id, struct error *error);
