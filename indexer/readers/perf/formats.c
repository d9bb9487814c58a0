/* perf's tracing data, which holds the format file of each tracepoint that was recorded. */
#include <stdlib.h>

#include "indexer/readers/perf/record.h"
#include "indexer/readers/tracepoint/sandbox.h"
#include "indexer/readers/window.h"

#define MAGIC "\x17\x08\x44tracing"

enum {
    /* The library takes longer over each format than over the last, so it starts afresh. */
    FORMATS_PER_WORKER = 1024,
};

static struct bytes take_file(struct bytes *from)
{
    return take_bytes(from, take_u64(from));
}

static void read_system(struct format_files *files, struct text system, struct bytes *from)
{
    for (uint32_t count = take_u32(from); count > 0 && !from->was_overrun; count--) {
        format_files_add(files, system, text_in_bytes(take_file(from)));
    }
}

static void read_tracing_data(struct tracing_data *tracing, struct bytes from)
{
    if (from.left < strlen(MAGIC) || memcmp(from.at, MAGIC, strlen(MAGIC)) != 0) {
        return;
    }
    take_c_string(&from); /* the magic and a version */
    tracing->is_found = true;
    tracing->is_big_endian = from.is_big_endian = take_integer(&from, 1);
    tracing->long_size = take_integer(&from, 1) == 4 ? 4 : 8;
    take_u32(&from); /* the size of a page */
    /* Two files describe ftrace's ring buffer, which perf does not use. */
    for (int i = 0; i < 2; i++) {
        take_c_string(&from);
        take_file(&from);
    }
    read_system(&tracing->files, text_of("ftrace"), &from);
    for (uint32_t count = take_u32(&from); count > 0 && !from.was_overrun; count--) {
        struct text system = take_c_string(&from);
        read_system(&tracing->files, system, &from);
    }
    tracing->is_too_large = from.was_overrun && tracing->is_too_large;
}

void perf_read_formats(struct recording *recording, uint64_t offset, uint64_t size)
{
    struct tracing_data *tracing = &recording->tracing;
    if (tracing->was_tried || offset >= recording->file.size) {
        return;
    }
    /* The formats come first; an old perf put all the kernel's symbols after them. */
    struct window window = {0};
    window_open(&window, recording->file.location.path, recording->file.size);
    window_cover(&window, offset, size < MAX_SECTION_BYTES ? (size_t)size : MAX_SECTION_BYTES);
    tracing->was_tried = true;
    tracing->is_too_large = window.length == MAX_SECTION_BYTES;
    read_tracing_data(tracing, (struct bytes){.at = window.bytes, .left = window.length});
    window_free(&window);
}

/* The sandbox has the same addresses, so a question can be a pointer. */
struct exchange {
    const struct format_file *question;
    struct tracepoint_format answer;
};

struct parsing {
    struct recording *recording;
    struct sandbox sandbox;
    struct tep_handle *parser; /* in the sandbox */
    ARRAY(uint8_t) uses;       /* by tracepoint: each attribute that records it is a channel */
};

static bool open_parser(void *context, void *shared, int fd)
{
    (void)shared, (void)fd;
    struct parsing *parsing = context;
    const struct tracing_data *tracing = &parsing->recording->tracing;
    parsing->parser = tep_alloc();
    tep_set_file_bigendian(parsing->parser,
                           tracing->is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_long_size(parsing->parser, tracing->long_size);
    return parsing->parser != NULL;
}

static bool answer(void *context, void *shared)
{
    struct exchange *exchange = shared;
    struct tep_handle *parser = ((struct parsing *)context)->parser;
    format_parse(parser, exchange->question, &exchange->answer);
    return tep_get_events_count(parser) < FORMATS_PER_WORKER;
}

static struct tracepoint *compile(struct parsing *parsing, const struct format_file *file,
                                  uint64_t channel, bool has_chains, struct error *error)
{
    const struct field contexts[] = {
        {"tid", FIELD_INTEGER, true, 32},
        {"pid", FIELD_INTEGER, true, 32},
        {"flags", FIELD_INTEGER, true, 8},
        CHAIN_FIELD,
    };
    struct exchange *exchange = parsing->sandbox.shared;
    exchange->question = file;
    enum sandbox_outcome outcome = sandbox_ask(&parsing->sandbox, SANDBOX_ANSWER_SECONDS);
    if (outcome == SANDBOX_GONE) {
        sandbox_explain_end(&parsing->sandbox, "libtraceevent", error);
        return NULL;
    }
    if (outcome == SANDBOX_CRASHED) {
        exchange->answer.state = FORMAT_DAMAGED;
    }
    const struct recording *recording = parsing->recording;
    return tracepoint_compile(&exchange->answer, file->system, recording->opening->catalog,
                              recording->producer, channel, contexts,
                              COUNT_OF(contexts) - !has_chains);
}

static bool bind_attribute(struct parsing *parsing, struct attribute *attribute,
                           const struct format_file *file, struct error *error)
{
    const struct sandbox_job job = {sizeof(struct exchange), -1, parsing, open_parser, answer};
    if (!parsing->sandbox.pid && !sandbox_start(&parsing->sandbox, &job, error)) {
        return false;
    }
    struct map *known = &parsing->recording->tracepoints;
    uint64_t channel = (*ARRAY_AT(parsing->uses, attribute->config))++ % CHANNELS;
    uint64_t key = (attribute->config * CHANNELS + channel) << 1 | attribute_has_chains(attribute);
    struct tracepoint *tracepoint = map_get(known, key);
    if (!tracepoint &&
        (tracepoint = compile(parsing, file, channel, attribute_has_chains(attribute), error))) {
        map_put(known, key, tracepoint);
    }
    attribute->tracepoint = tracepoint;
    return tracepoint != NULL;
}

bool perf_compile_formats(struct recording *recording, struct error *error)
{
    struct parsing parsing = {.recording = recording};
    bool ok = true;
    for (size_t i = 0; ok && i < recording->attributes.count; i++) {
        struct attribute *attribute = recording->attributes.items[i];
        const struct format_file *file =
            format_files_find(&recording->tracing.files, attribute->config);
        if (file && attribute->type == PERF_TYPE_TRACEPOINT && attribute->was_sampled) {
            ok = bind_attribute(&parsing, attribute, file, error);
        }
    }
    sandbox_stop(&parsing.sandbox);
    free(parsing.uses.items);
    format_files_free(&recording->tracing.files);
    return ok;
}
