#include "indexer/readers/tracedat/deferral.h"

#define IN_PLACE_OF_THE_LIBRARYS __attribute__((visibility("default"), used))

/* Only the sandbox has any, and never frees them. */
static struct format_files deferred;

IN_PLACE_OF_THE_LIBRARYS enum tep_errno tep_parse_event(struct tep_handle *tep, const char *buf,
                                                        unsigned long size, const char *sys)
{
    /* Its print format is needed too, for the letters of the states. */
    static const char start[] = "name: sched_switch\n";
    if (size >= strlen(start) && memcmp(buf, start, strlen(start)) == 0) {
        return tep_parse_format(tep, &(struct tep_event *){NULL}, buf, size, sys);
    }
    format_files_add(&deferred, text_of(sys), (struct text){buf, size});
    return 0;
}

IN_PLACE_OF_THE_LIBRARYS int tep_parse_kallsyms(struct tep_handle *tep, const char *kallsyms)
{
    (void)tep, (void)kallsyms;
    return 0;
}

void deferral_describe(struct tep_handle *parser, uint16_t id, struct tracepoint_format *format)
{
    const struct format_file *file = format_files_find(&deferred, id);
    if (file) {
        format_parse(parser, file, format);
    } else {
        format_describe(tep_find_event(parser, id), format);
    }
}
