#include "indexer/dialects/prev_state.h"

#include <stdlib.h>

#include "indexer/dialects/binding.h"

#define VERSION(major, minor, patch) (((major)*1000L + (minor)) * 1000L + (patch))

enum {
    SLEEP_BIT = 1,
    UNINTERRUPTIBLE_BIT = 2,
    STOPPED_BITS = 4 | 8,
    EXIT_BITS = 16 | 32,
    NO_LOAD_BIT = 1024,
};

/* 0 if the release does not begin with a version. */
static long kernel_version(const char *release)
{
    long parts[3] = {0};
    for (size_t i = 0; i < COUNT_OF(parts) && *release >= '0' && *release <= '9'; i++) {
        char *end = NULL;
        parts[i] = strtol(release, &end, 10);
        parts[i] = parts[i] < 999 ? parts[i] : 999;
        release = *end == '.' ? end + 1 : "";
    }
    return VERSION(parts[0], parts[1], parts[2]);
}

static enum state_encoding lttng_encoding(const struct producer *producer, long kernel)
{
    long tracer =
        VERSION(producer->major, producer->minor, producer->patch > 0 ? producer->patch : 0);
    if (kernel ? kernel < VERSION(4, 14, 0) : producer->major > 0 && tracer < VERSION(2, 9, 0)) {
        return ENCODING_OLD_BITS;
    }
    /* The release candidates of 2.11 call themselves 2.11.0 too; their values give them away. */
    bool reports = producer->major <= 0 || tracer >= VERSION(2, 10, 12) ||
                   (tracer >= VERSION(2, 9, 15) && tracer < VERSION(2, 10, 0));
    return reports ? ENCODING_REPORT_BITS : ENCODING_NEW_BITS;
}

static enum state_encoding kernel_encoding(long kernel)
{
    if (kernel && kernel < VERSION(4, 14, 0)) {
        return ENCODING_OLD_BITS;
    }
    if (kernel && kernel < VERSION(4, 14, 64)) {
        return ENCODING_INDEX;
    }
    bool is_shifted = (kernel && kernel < VERSION(4, 14, 102)) ||
                      (kernel >= VERSION(4, 15, 0) && kernel < VERSION(4, 19, 9));
    return is_shifted ? ENCODING_SHIFTED : ENCODING_REPORT_BITS;
}

struct state_decoder state_decoder_for(const struct producer *producer)
{
    long kernel = dialect_of(producer)->has_old_states ? VERSION(2, 6, 0)
                                                       : kernel_version(producer->kernel_release);
    /* Only the old bits have the letter x. Parking, P, took the bit that had marked preemption. */
    if (!kernel && producer->switch_format && strstr(producer->switch_format, "\"x\"")) {
        return (struct state_decoder){ENCODING_OLD_BITS, !strstr(producer->switch_format, "\"P\"")};
    }
    /* LTTng works the value out in its own code; other tracers pass on the kernel's. */
    bool is_lttng = !producer->tracer[0] || starts_with(producer->tracer, "lttng");
    return (struct state_decoder){
        .encoding = is_lttng ? lttng_encoding(producer, kernel) : kernel_encoding(kernel),
        .preempted_is_512 = kernel < VERSION(3, 9, 0),
    };
}

/* A parked kernel thread waits to be unparked, and so counts as sleeping. */
static enum thread_state decode_task_bits(uint64_t bits, uint64_t dead_bit, uint64_t parked_bit)
{
    if (bits & (dead_bit | EXIT_BITS)) {
        return STATE_DEAD;
    }
    if (bits & STOPPED_BITS) {
        return STATE_STOPPED;
    }
    if (bits & UNINTERRUPTIBLE_BIT) {
        return bits & NO_LOAD_BIT ? STATE_IDLE : STATE_BLOCKED;
    }
    /* What is left marks a preemption, or a waking that is under way. */
    return bits & (SLEEP_BIT | parked_bit) ? STATE_SLEEPING : STATE_RUNNABLE;
}

static enum thread_state decode_index(uint64_t index)
{
    static const enum thread_state states[] = {
        STATE_RUNNABLE, STATE_SLEEPING, STATE_BLOCKED,  STATE_STOPPED, STATE_STOPPED,
        STATE_DEAD,     STATE_ZOMBIE,   STATE_SLEEPING, STATE_IDLE,
    };
    return index < COUNT_OF(states) ? states[index] : STATE_RUNNABLE;
}

static enum thread_state decode_report_bits(uint64_t bits)
{
    return decode_index(bits ? (uint64_t)__builtin_ctzll(bits) + 1 : 0);
}

/* Vendors backport freely. Two encodings share only 128: dead in one, and idle in the other. */
static void learn_from_value(struct state_decoder *decoder, uint64_t bits)
{
    if (decoder->encoding == ENCODING_NEW_BITS && (bits == 16 || bits == 32 || bits == 256)) {
        decoder->encoding = ENCODING_REPORT_BITS;
    } else if (decoder->encoding == ENCODING_REPORT_BITS && bits > 256) {
        decoder->encoding = ENCODING_NEW_BITS;
    }
}

enum thread_state decode_prev_state(struct state_decoder *decoder, int64_t value)
{
    uint64_t bits = (uint64_t)value;
    learn_from_value(decoder, bits);
    switch (decoder->encoding) {
    case ENCODING_OLD_BITS:
        return decode_task_bits(bits, 64, decoder->preempted_is_512 ? 0 : 512);
    case ENCODING_NEW_BITS:
        return decode_task_bits(bits, 128, 64);
    case ENCODING_INDEX:
        return decode_index(bits);
    case ENCODING_SHIFTED:
        /* Idle and preempted share 256. Idle is far commoner, but a wait must never be hidden. */
        return bits == 256 ? STATE_RUNNABLE : decode_report_bits(bits >> 1);
    default:
        return decode_report_bits(bits);
    }
}

enum thread_state decode_state_letters(struct text letters)
{
    if (letters.length == 0) {
        return STATE_UNKNOWN;
    }
    switch (letters.data[0]) {
    case 'R':
        return STATE_RUNNABLE;
    case 'S':
    case 'P':
        return STATE_SLEEPING;
    case 'D':
        return memchr(letters.data, 'N', letters.length) ? STATE_IDLE : STATE_BLOCKED;
    case 'I':
        return STATE_IDLE;
    case 'T':
    case 't':
        return STATE_STOPPED;
    case 'Z':
        return STATE_ZOMBIE;
    case 'X':
    case 'x':
        return STATE_DEAD;
    case 'W':
        /* Waking, in the kernel's old letters. */
        return STATE_RUNNABLE;
    default:
        return STATE_UNKNOWN;
    }
}
