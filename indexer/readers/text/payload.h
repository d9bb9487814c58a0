/* Splits an event's payload into fields. */
#pragma once

#include "indexer/readers/event.h"
#include "indexer/readers/pool.h"
#include "indexer/readers/text/scan.h"

enum {
    MAX_PAYLOAD_FIELDS = 64,
    MAX_CALL_ARGUMENTS = 6,
    MAX_KEY_BYTES = 64,
};

struct payload_field {
    struct text name;
    enum field_kind kind; /* FIELD_JSON stands for the payload's `arguments` */
    int64_t integer;
    struct text text;
};

/* It points into the line, or to `made_names` for a name that is not printed. */
struct payload {
    struct payload_field fields[MAX_PAYLOAD_FIELDS];
    size_t count;
    int64_t arguments[MAX_CALL_ARGUMENTS];
    char made_names[MAX_CALL_ARGUMENTS][MAX_KEY_BYTES + sizeof "___val" + WORD_BYTES];
};

/*
 * One way in which an event is printed: literal text, and fields written {CONVERSION:NAME}. After
 * "key=", {CONVERSION} alone is named by the key. The conversions are
 *
 *     d  decimal      w  a word           c  a thread's name     m  major,minor
 *     x  hexadecimal  s  any text         a  a call's arguments  h  handled or unhandled
 */
struct pattern;

const struct pattern *pattern_compile(const char *source, struct pool *pool);
bool payload_match(struct text text, const struct pattern *pattern, struct payload *payload);

/* "key=value key=value". A value that is a number in decimal, or after 0x, is an integer. */
bool payload_split_pairs(struct text text, struct payload *payload);

/* One field named `text`, or none if it is empty. */
void payload_keep_whole(struct text text, struct payload *payload);

/* A name that does not begin with a digit, and then the separator. */
bool payload_scan_key(struct scan *scan, char separator, struct text *key);

/* NULL if there is none of that name. */
struct payload_field *payload_find(struct payload *payload, struct text name);
