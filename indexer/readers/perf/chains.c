#include "indexer/readers/perf/chains.h"

#define MARK_CUT UINT64_MAX
/* PERF_CONTEXT_USER_DEFERRED, which older headers lack. */
#define MARK_USER_ELSEWHERE ((uint64_t)-640)

static void append_word(struct buffer *out, uint64_t word)
{
    buffer_append_integer(out, (int64_t)word);
    buffer_append_char(out, ',');
}

static uint64_t mark_of(const struct perf_record *sample)
{
    switch (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
    case PERF_RECORD_MISC_KERNEL:
        return PERF_CONTEXT_KERNEL;
    case PERF_RECORD_MISC_HYPERVISOR:
        return PERF_CONTEXT_HV;
    case PERF_RECORD_MISC_GUEST_KERNEL:
    case PERF_RECORD_MISC_GUEST_USER:
        return PERF_CONTEXT_GUEST;
    default:
        return PERF_CONTEXT_USER;
    }
}

/* The program counter's number in the machine's asm/perf_regs.h, or -1. */
static int counter_register(const char *machine)
{
    static const struct {
        const char *prefix;
        int number;
    } machines[] = {
        {"x86_64", 8}, {"i386", 8}, {"i586", 8},  {"i686", 8},  {"aarch64", 32},
        {"armv", 15},  {"ppc", 32}, {"riscv", 0}, {"s390", 33}, {"loongarch", 0},
    };
    for (size_t i = 0; machine && i < COUNT_OF(machines); i++) {
        if (starts_with(machine, machines[i].prefix)) {
            return machines[i].number;
        }
    }
    return -1;
}

/* For a chain that leaves the user's part out. Saved registers show where the program was. */
static void append_user_part(struct buffer *out, const struct recording *recording,
                             const struct perf_record *sample)
{
    const struct attribute *attribute = sample->attribute;
    uint64_t between = attribute->sample_type & (PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER);
    if (mark_of(sample) == PERF_CONTEXT_KERNEL && between == PERF_SAMPLE_REGS_USER) {
        struct bytes registers = sample->after_raw;
        if (take_u64(&registers) == PERF_SAMPLE_REGS_ABI_NONE) {
            return; /* a kernel thread */
        }
        int number = counter_register(recording->machine);
        if (number >= 0 && attribute->user_registers >> number & 1) {
            uint64_t earlier = attribute->user_registers & ((UINT64_C(1) << number) - 1);
            skip_words(&registers, (uint64_t)__builtin_popcountll(earlier));
            append_word(out, PERF_CONTEXT_USER);
            append_word(out, take_u64(&registers));
        }
    }
    if (sample->tid != 0) {
        append_word(out, MARK_USER_ELSEWHERE);
    }
}

/* Begins with the sample's own ip where the chain does not. Returns the frames that it replaces. */
static unsigned append_ip(struct buffer *out, const struct perf_record *sample, struct bytes *chain)
{
    const struct attribute *attribute = sample->attribute;
    if (!(attribute->sample_type & PERF_SAMPLE_IP) ||
        (attribute->type == PERF_TYPE_TRACEPOINT && chain->left > 0)) {
        return 0;
    }
    struct bytes rest = *chain;
    bool has_same_mode = take_u64(&rest) == mark_of(sample) && take_u64(&rest) < PERF_CONTEXT_MAX &&
                         !rest.was_overrun;
    /* A precise sample's chain begins where the interrupt came, a little after its ip. */
    if (has_same_mode && !(sample->misc & PERF_RECORD_MISC_EXACT_IP)) {
        return 0;
    }
    append_word(out, mark_of(sample));
    append_word(out, sample->ip);
    *chain = has_same_mode ? rest : *chain;
    return has_same_mode;
}

void append_chain(struct buffer *out, const struct recording *recording,
                  const struct perf_record *sample)
{
    const struct attribute *attribute = sample->attribute;
    struct bytes chain = sample->chain;
    buffer_append_char(out, '[');
    unsigned frames = append_ip(out, sample, &chain);
    while (chain.left > 0) {
        uint64_t word = take_u64(&chain);
        frames += word < PERF_CONTEXT_MAX;
        append_word(out, word);
    }
    if (attribute->max_frames > 0 && frames >= attribute->max_frames) {
        append_word(out, MARK_CUT);
    } else if (attribute->lacks_user_chain && attribute_has_chains(attribute)) {
        append_user_part(out, recording, sample);
    }
    out->length -= out->data[out->length - 1] == ',';
    buffer_append_char(out, ']');
}
