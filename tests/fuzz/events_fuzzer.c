/*
 * Any events, with no file format between them and the replay. Their types are made from the
 * dialects' own rules, so a new rule is tried without a word here.
 *
 * The input is lines of bytes. The first chooses the tracer and its contexts, and each other is an
 * event or a notice. A line that is too short is taken to go on with zeros.
 */
#include <stdio.h>
#include <stdlib.h>

#include "indexer/dialects/binding.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/replayer.h"

enum {
    MAX_FIELDS = 2 * ROLE_COUNT,
    MAX_ELEMENTS = 6,
    SEEDS = 32,
    SEED_LINES = 60,
    SEED_LINE_BYTES = 16,
    /* Of the byte that chooses a number: the commonest are few and small, so that they meet. */
    FIRST_ADDRESS = 160,
    FIRST_ODD_NUMBER = 192,
    ANY_NUMBER = 255,
    /* Of the first byte of a line. */
    FIRST_PROGRAM_RULE = 176,
    FIRST_NOTICE = 240,
};

static const char *const tracers[] = {"lttng-modules", "ftrace", "perf",    "perfetto",
                                      "lttng-0.x",     "ltt",    "gprofng", "lttng-ust"};

static const char *const releases[] = {"6.1.0-amd64", "", "3.2.0-686", "4.14.1-arm64", "4.15.0"};

/* For the '*' of a rule. */
static const char *const labels[] = {
    "read",   "clone",      "fork",        "execve", "exit",   "rt_sigreturn", "getpid",
    "gettid", "futex",      "mmap",        "munmap", "openat", "dup2",         "fcntl",
    "ioctl",  "pipe2",      "socket",      "accept", "close",  "close_range",  "chdir",
    "chroot", "unshare",    "eventfd2",    "mmap2",  "creat",  "local_timer",  "reschedule",
    "fchdir", "socketpair", "stat_time32",
};

static const char *const texts[] = {
    "a",
    "b",
    "",
    "/no/a",
    "/no/b/../c",
    "./d",
    "/",
    " more\nlines",
    "R+",
    "S",
    "D|N",
    "Z",
    "X",
    "FWS",
    "B|1|region",
    "E",
    "B|",
    "nvme0",
    "IPI",
    "tasklet_action+0",
    "\\xff",
    "//anon",
    "[kernel.kallsyms]_text",
    "1010\tf\t/no/a\nffffffff81000010\t\t[kernel.kallsyms]\n",
    "a-name-that-is-longer-than-any-which-the-kernel-has-room-for-at-éééé",
};

static const int64_t odd_numbers[] = {
    -1,
    -2,
    -11,
    -100,
    -128,
    -512,
    -640,
    -4095,
    7,
    8,
    16,
    32,
    56,
    57,
    59,
    64,
    128,
    202,
    256,
    1026,
    1030,
    0x400,
    0x5451,
    0x8000,
    0x10000,
    0x10600,
    0x80000,
    0x20000000,
    0xeffffffc,
    INT32_MAX,
    INT32_MIN,
    UINT32_MAX,
    INT64_MAX,
    INT64_MIN,
    -0x7f000000,
    MAX_CPUS - 1,
    MAX_TRACE_DUR,
    MAX_TRACE_DUR / 2,
};

/* What a call can have besides the fields that its rule names. */
static const struct roles memory_arguments = {{[ROLE_ADDRESS] = "addr",
                                               [ROLE_BYTES] = "len",
                                               [ROLE_STATE] = "prot",
                                               [ROLE_VALUE] = "offset",
                                               [ROLE_SECTOR] = "pgoff"}};

struct source {
    struct producer producer;
    ARRAY(const struct rule *) rules;
    unsigned omitted_contexts;
};

struct maker {
    struct text line;
    struct held_trace *trace;
    struct event_batch *batch;
    struct source kernel, program;
    int64_t ts;
};

struct layout {
    struct field fields[MAX_FIELDS];
    char names[MAX_FIELDS][32];
    size_t count;
};

static unsigned take_byte(struct maker *maker)
{
    if (maker->line.length == 0) {
        return 0;
    }
    maker->line.length--;
    return (uint8_t)*maker->line.data++;
}

#define TAKE_ONE_OF(maker, array) (array)[take_byte(maker) % COUNT_OF(array)]

static int64_t take_number(struct maker *maker)
{
    unsigned choice = take_byte(maker);
    if (choice < FIRST_ADDRESS) {
        return choice % 6;
    }
    if (choice < FIRST_ODD_NUMBER) {
        return 0x1000 * (1 + choice % 4) + 0x10 * (choice / 4 % 2);
    }
    if (choice < ANY_NUMBER) {
        return odd_numbers[(choice - FIRST_ODD_NUMBER) % COUNT_OF(odd_numbers)];
    }
    uint64_t number = 0;
    for (size_t i = 0; i < sizeof number; i++) {
        number |= (uint64_t)take_byte(maker) << 8 * i;
    }
    return (int64_t)number;
}

static union value take_value(struct maker *maker, enum field_kind kind)
{
    struct buffer *text = &maker->batch->text;
    size_t start = text->length;
    if (kind == FIELD_INTEGER) {
        return (union value){.integer = take_number(maker)};
    }
    if (kind == FIELD_TEXT) {
        buffer_append_string(text, TAKE_ONE_OF(maker, texts));
    } else {
        buffer_append_char(text, '[');
        for (unsigned left = take_byte(maker) % MAX_ELEMENTS; left > 0; left--) {
            buffer_append_integer(text, take_number(maker));
            buffer_append_string(text, left > 1 ? "," : "");
        }
        buffer_append_char(text, ']');
    }
    return (union value){.text = {(uint32_t)start, (uint32_t)(text->length - start)}};
}

/* Each bit of `omitted` leaves out one of the fields that may be missing. */
static void add_fields(struct layout *layout, const struct roles *roles, bool are_contexts,
                       unsigned omitted)
{
    for (enum role role = 0; roles && role < ROLE_COUNT; role++) {
        const char *name = roles->fields[role];
        if (name && *name == '?') {
            name = omitted & 1 ? NULL : name + 1;
            omitted >>= 1;
        }
        if (name) {
            bool is_context = *name == '@';
            name += is_context;
            char *copy = layout->names[layout->count];
            snprintf(copy, sizeof layout->names[0], "%.*s", (int)strcspn(name, "|"), name);
            layout->fields[layout->count++] =
                (struct field){copy, role_kind(role), are_contexts || is_context, 64};
        }
    }
}

static const struct event_type *take_type(struct maker *maker, const struct source *source,
                                          const struct rule *rule)
{
    const char *label = TAKE_ONE_OF(maker, labels);
    const char *star = strchrnul(rule->pattern, '*');
    char name[128];
    snprintf(name, sizeof name, "%.*s%s%s", (int)(star - rule->pattern), rule->pattern,
             *star ? label : "", *star ? star + 1 : "");
    struct layout layout = {0};
    add_fields(&layout, dialect_of(&source->producer)->contexts, true, source->omitted_contexts);
    unsigned omitted = take_byte(maker);
    add_fields(&layout, rule->roles, false, omitted);
    if (rule->kind == ACTION_CALL_ENTRY && strstr(name, "map")) {
        add_fields(&layout, &memory_arguments, false, 0);
    }
    struct catalog *catalog = &maker->trace->catalog;
    return catalog_add_channel_type(catalog, catalog_add_producer(catalog, &source->producer),
                                    omitted >> 7, name, layout.fields, layout.count);
}

static void take_event(struct maker *maker, const struct source *source, unsigned choice,
                       struct event *event)
{
    event->type = take_type(maker, source, source->rules.items[choice % source->rules.count]);
    event->first = (uint32_t)maker->batch->values.count;
    for (uint32_t i = 0; i < event->type->field_count; i++) {
        *ARRAY_ADD(maker->batch->values) = take_value(maker, event->type->fields[i].kind);
    }
    struct survey *survey = &maker->trace->survey;
    survey->first_ts = survey->has_events ? survey->first_ts : event->ts;
    survey->has_events = true;
}

static int64_t take_later_time(struct maker *maker)
{
    int64_t step = take_number(maker);
    return step < 0 ? maker->ts : saturated_sum(maker->ts, step);
}

static void take_notice(struct maker *maker, unsigned choice, struct event *event)
{
    const struct source *source = choice % 4 ? &maker->kernel : &maker->program;
    struct notice notice = {.kind = take_byte(maker) % (NOTICE_FAULT + 1)};
    notice.cause = take_byte(maker) % (CAUSE_TRACER_WARNING + 1);
    notice.producer = catalog_add_producer(&maker->trace->catalog, &source->producer);
    notice.end = take_later_time(maker);
    notice.count = take_number(maker);
    notice.detail = take_value(maker, FIELD_TEXT);
    event->first = (uint32_t)maker->batch->notices.count;
    *ARRAY_ADD(maker->batch->notices) = notice;
}

static void take_item(struct maker *maker)
{
    static const int32_t cpus[] = {0, 1, 0, 1, 0, 1, 0, 2, NO_CPU};
    unsigned choice = take_byte(maker);
    maker->ts = take_later_time(maker);
    struct event *event = &maker->batch->events[maker->batch->count++];
    *event = (struct event){.ts = maker->ts, .cpu = TAKE_ONE_OF(maker, cpus)};
    if (choice >= FIRST_NOTICE) {
        take_notice(maker, choice, event);
    } else {
        take_event(maker, choice < FIRST_PROGRAM_RULE ? &maker->kernel : &maker->program, choice,
                   event);
    }
}

static void add_rules(struct source *source, const struct rule *rule)
{
    enum {
        SWITCH_WEIGHT = 8
    };
    for (; rule && rule->pattern; rule++) {
        for (int i = 0; i < (rule->kind == ACTION_SWITCH ? SWITCH_WEIGHT : 1); i++) {
            *ARRAY_ADD(source->rules) = rule;
        }
    }
}

static void take_source(struct maker *maker, struct source *source, const char *tracer)
{
    source->producer = (struct producer){tracer, 2, .kernel_release = "", .machine = ""};
    source->producer.minor = (int)(take_byte(maker) % 16);
    source->producer.kernel_release = TAKE_ONE_OF(maker, releases);
    source->omitted_contexts = take_byte(maker);
    source->omitted_contexts |= take_byte(maker) << 8;
    add_rules(source, dialect_of(&source->producer)->rules);
    add_rules(source, dialect_of(&source->producer)->more_rules);
}

/* Says whether the state is also to be saved and loaded on the way. */
static bool take_settings(struct maker *maker)
{
    unsigned flags = take_byte(maker);
    maker->trace->survey.has_switches = flags % 4 != 0;
    maker->trace->info.finds_types_late = flags / 4 % 2;
    take_source(maker, &maker->kernel, TAKE_ONE_OF(maker, tracers));
    take_source(maker, &maker->program, "lttng-ust");
    maker->ts = take_number(maker);
    return flags / 8 % 8 == 1;
}

static bool next_line(struct maker *maker, struct text *input)
{
    const char *end = input->length ? memchr(input->data, '\n', input->length) : NULL;
    if (end) {
        maker->line = (struct text){input->data, (size_t)(end - input->data)};
        *input = (struct text){end + 1, input->length - maker->line.length - 1};
    }
    return end != NULL;
}

bool fuzz_try(struct text input)
{
    struct maker maker = {.trace = held_trace_new()};
    for (int i = 0; i < 2; i++) {
        *ARRAY_ADD(maker.trace->batches) = xcalloc(1, sizeof(struct event_batch));
    }
    maker.batch = maker.trace->batches.items[0];
    ARRAY_RESERVE(maker.batch->values, 1);
    next_line(&maker, &input);
    bool is_loaded = take_settings(&maker) || fuzz_is_thorough();
    while (!batch_is_full(maker.batch) && next_line(&maker, &input)) {
        take_item(&maker);
    }
    buffer_reserve(&maker.batch->text, BATCH_TEXT_PADDING);
    maker.trace->length = maker.batch->count;
    if (is_loaded) {
        expect_same_when_loaded(maker.trace, 0, maker.trace->length / 2 + 1, 1);
    } else {
        expect_sound_replay(maker.trace);
    }
    bool has_events = maker.trace->survey.has_events;
    free(maker.kernel.rules.items);
    free(maker.program.rules.items);
    held_trace_free(maker.trace);
    return has_events;
}

void fuzz_make_seeds(void)
{
    uint64_t seed = 0;
    for (unsigned number = 0; number < SEEDS; number++) {
        char lines[SEED_LINES][SEED_LINE_BYTES];
        for (size_t line = 0; line < SEED_LINES; line++) {
            for (size_t at = 0; at < SEED_LINE_BYTES; at++) {
                /* Most numbers are ordinary, and no step in time is not. */
                bool is_any = at == 0 || (at > 1 && random_below(&seed, 8) == 0);
                lines[line][at] = (char)('\n' + 1 + random_below(&seed, is_any ? 244 : 170));
            }
            lines[line][SEED_LINE_BYTES - 1] = '\n';
        }
        lines[0][1] = (char)(2 * COUNT_OF(tracers) + (number % 2 ? number / 2 : 0));
        fuzz_add_seed((struct text){lines[0], sizeof lines});
    }
}
