/* The collector's warnings and errors, which it gives by number. */
#include "indexer/readers/gprofng/experiment.h"

enum effect {
    IS_HARMLESS,
    SPOILS_CLOCK_SAMPLES,
    SPOILS_RESULTS,
    ENDS_COLLECTION,
};

struct message {
    int id;
    enum effect effect;
    const char *meaning;
};

static const struct message messages[] = {
    {9, SPOILS_RESULTS, "clock profiling could not start"},
    {10, SPOILS_RESULTS, "lock tracing could not start"},
    {11, SPOILS_RESULTS, "the hardware counters could not start"},
    {12, SPOILS_RESULTS, "the hardware counters failed"},
    {14, ENDS_COLLECTION, "the experiment reached its size limit"},
    {25, SPOILS_RESULTS, "heap tracing could not start"},
    {27, SPOILS_RESULTS, "the profiling timer could not start"},
    {31, SPOILS_RESULTS, "descendants could not be followed"},
    {32, ENDS_COLLECTION, "the disk was full"},
    {48, SPOILS_RESULTS, "the program could not be executed"},
    {49, SPOILS_RESULTS, "there were too many threads to follow"},
    {50, SPOILS_RESULTS, "I/O tracing could not start"},
    {201, IS_HARMLESS, "the experiment was written to a file system that can distort times"},
    {202, IS_HARMLESS, "the profiling interval was rounded"},
    {203, IS_HARMLESS, "the experiment had a size limit"},
    {204, SPOILS_CLOCK_SAMPLES, "the program handles SIGPROF, so clock samples are unreliable"},
    {206, IS_HARMLESS, "the program was kept from setting the profiling timer"},
    {207, SPOILS_CLOCK_SAMPLES, "the profiling timer was changed, so clock samples are unreliable"},
    {208, SPOILS_RESULTS,
     "the program handles the counters' signal, so their samples are unreliable"},
    {210, IS_HARMLESS, "vfork was replaced by fork"},
    {211, IS_HARMLESS, "the collector added its variables to the environment of an exec"},
    {216, IS_HARMLESS, "the program was kept from blocking the profiling signal"},
    {217, SPOILS_RESULTS, "a descendant was not followed"},
    {219, IS_HARMLESS, "the program changed its user or group"},
    {221, IS_HARMLESS, "the collector took over the program's profiling timer"},
    {231, SPOILS_RESULTS, "no profile was recorded"},
};

void add_message(struct reading *reading, const struct element *element)
{
    bool is_error = attribute_is(element, "kind", "cerror");
    int64_t id = number_attribute(element, "id", 0);
    struct message message = {0, is_error ? SPOILS_RESULTS : IS_HARMLESS, "the collector reports"};
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        message = messages[i].id == id ? messages[i] : message;
    }
    bool spoils = message.effect == SPOILS_CLOCK_SAMPLES ? reading->tick_ns > 0
                                                         : message.effect != IS_HARMLESS;
    if (message.effect == SPOILS_CLOCK_SAMPLES && !spoils) {
        /* The collector checks its timer even where it takes no samples. */
        message.meaning = "the profiling timer, which was not in use, was touched";
    }
    reading->was_cut_off |= message.effect == ENDS_COLLECTION;

    /* Descendants tend to repeat their founder's. */
    bool *has_warned = &reading->collection->has_warned_of[id > 0 && id <= MAX_MESSAGE_ID ? id : 0];
    enum notice_cause cause = spoils && !*has_warned ? CAUSE_TRACER_WARNING : CAUSE_TRACER_REMARK;
    *has_warned |= spoils;
    int64_t code = number_attribute(element, "ec", 0);
    const char *reason = code > 0 && code <= INT16_MAX ? strerror((int)code) : "";
    add_fault(reading, cause, 1, "%s (gprofng %s %lld%s%.300s%s%s)", message.meaning,
              is_error ? "error" : "warning", (long long)id, *element->text ? ": " : "",
              element->text, *reason ? ": " : "", reason);
}
