#include "indexer/readers/perf/record.h"

enum {
    WORD = sizeof(uint64_t),
    BEFORE_SAMPLE_ID = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
    FROM_TRAILER_ID = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU,
    IN_TRAILER = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | FROM_TRAILER_ID | PERF_SAMPLE_IDENTIFIER,
    READ_TIMES = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    /* PERF_FORMAT_LOST is missing from older headers. */
    READ_PER_COUNTER = PERF_FORMAT_ID | 1 << 4,
};

bool record_take(struct bytes *from, struct perf_record *record)
{
    struct bytes rest = {from->at, from->left, from->is_big_endian, from->was_overrun};
    record->type = take_u32(&rest);
    record->misc = take_u16(&rest);
    record->size = take_u16(&rest);
    if (record->size < RECORD_HEADER_BYTES || record->size > from->left) {
        return false;
    }
    record->body = take_bytes(&rest, record->size - RECORD_HEADER_BYTES);
    *from = rest;
    return true;
}

/* Each flag stands for one word. */
static size_t words_for(uint64_t flags)
{
    return (size_t)__builtin_popcountll(flags);
}

/* perf sees to it that the id is in the same place for all attributes. 0 if there is none. */
static uint64_t id_of(const struct attribute *first, const struct perf_record *record)
{
    struct bytes body = record->body;
    bool has_identifier = first->sample_type & PERF_SAMPLE_IDENTIFIER;
    if (!has_identifier && !(first->sample_type & PERF_SAMPLE_ID)) {
        return 0;
    }
    if (record->type == PERF_RECORD_SAMPLE) {
        skip_words(&body, has_identifier ? 0 : words_for(first->sample_type & BEFORE_SAMPLE_ID));
    } else {
        size_t words = has_identifier ? 1 : words_for(first->sample_type & FROM_TRAILER_ID);
        take_bytes(&body, body.left - words * WORD);
    }
    return take_u64(&body);
}

static struct attribute *attribute_of(const struct recording *recording,
                                      const struct perf_record *record)
{
    struct attribute *first = recording->attributes.items[0];
    uint64_t id = recording->attributes.count > 1 ? id_of(first, record) : 0;
    struct attribute *found = id ? map_get(&recording->attributes_by_id, id) : first;
    return found || record->type == PERF_RECORD_SAMPLE ? found : first;
}

/* The words that a sample and a trailer have in common. False if one is out of range. */
static ALWAYS_INLINE bool take_identity(struct bytes *from, uint64_t present,
                                        struct perf_record *record)
{
    if (present & PERF_SAMPLE_TID) {
        record->pid = (int32_t)take_u32(from);
        record->tid = (int32_t)take_u32(from);
    }
    if (present & PERF_SAMPLE_TIME) {
        uint64_t time = take_u64(from);
        /* Some versions of perf fill the time of a record of their own with ones. */
        if (time > MAX_PERF_TIME && time != UINT64_MAX) {
            return false;
        }
        record->time = time == UINT64_MAX ? 0 : (int64_t)time;
    }
    record->address = present & PERF_SAMPLE_ADDR ? take_u64(from) : 0;
    skip_words(from, words_for(present & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
    if (present & PERF_SAMPLE_CPU) {
        record->cpu = (int32_t)take_u32(from);
        take_u32(from);
    }
    return record->cpu >= NO_CPU && record->cpu < MAX_CPUS;
}

static ALWAYS_INLINE void skip_counters(struct bytes *from, uint64_t read_format)
{
    uint64_t counters = read_format & PERF_FORMAT_GROUP ? take_u64(from) : 1;
    skip_words(from, words_for(read_format & READ_TIMES));
    for (size_t i = 0; i <= words_for(read_format & READ_PER_COUNTER); i++) {
        skip_words(from, counters);
    }
}

static bool parse_sample(struct perf_record *record)
{
    struct bytes body = record->body;
    uint64_t present = record->attribute->sample_type;
    skip_words(&body, words_for(present & PERF_SAMPLE_IDENTIFIER));
    record->ip = present & PERF_SAMPLE_IP ? take_u64(&body) : 0;
    if (!take_identity(&body, present, record)) {
        return false;
    }
    record->period =
        present & PERF_SAMPLE_PERIOD ? take_u64(&body) : record->attribute->fixed_period;
    if (present & PERF_SAMPLE_READ) {
        skip_counters(&body, record->attribute->read_format);
    }
    record->chain = take_words(&body, present & PERF_SAMPLE_CALLCHAIN ? take_u64(&body) : 0);
    record->raw = take_bytes(&body, present & PERF_SAMPLE_RAW ? take_u32(&body) : 0);
    record->after_raw = body;
    return !body.was_overrun;
}

static size_t least_body_words(uint32_t type)
{
    switch (type) {
    case PERF_RECORD_SWITCH:
        return 0;
    case PERF_RECORD_LOST:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return 2;
    case PERF_RECORD_MMAP:
        return 4;
    case PERF_RECORD_MMAP2:
        return 8;
    default:
        return 1;
    }
}

bool record_parse(const struct recording *recording, struct perf_record *record)
{
    record->attribute = recording->attributes.count > 0 ? attribute_of(recording, record) : NULL;
    if (!record->attribute) {
        return false;
    }
    record->time = NO_TIME;
    record->cpu = NO_CPU;
    record->pid = record->tid = -1;
    if (record->type == PERF_RECORD_SAMPLE) {
        return parse_sample(record);
    }
    const struct attribute *attribute = record->attribute;
    uint64_t present = attribute->has_trailers ? attribute->sample_type & IN_TRAILER : 0;
    struct bytes trailer = record->body;
    record->body = take_bytes(&trailer, trailer.left - words_for(present) * WORD);
    if (trailer.was_overrun || !take_identity(&trailer, present, record)) {
        return false;
    }
    if (record->time == 0) {
        record->cpu = NO_CPU;
        record->pid = record->tid = -1;
    }
    return record->body.left >= least_body_words(record->type) * WORD;
}
