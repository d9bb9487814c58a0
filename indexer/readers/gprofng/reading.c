/* What reading any part of an experiment needs. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "indexer/readers/gprofng/experiment.h"

const char *keep_string(struct pool *pool, const char *string)
{
    return pool_copy(pool, string, strlen(string) + 1);
}

bool find_part(struct reading *reading, const char *name, struct location *part, uint64_t *bytes)
{
    const struct location *folder = &reading->experiment->folder;
    *part =
        (struct location){pool_adopt(&reading->pool, xasprintf("%s/%s", folder->path, name)), name};
    struct stat status;
    if (stat(part->path, &status) != 0 || access(part->path, R_OK) != 0) {
        if (errno != ENOENT) {
            add_fault(reading, CAUSE_DAMAGED_INPUT, UNKNOWN_COUNT, "cannot open %s: %s", name,
                      strerror(errno));
        }
        return false;
    }
    if (!S_ISREG(status.st_mode)) {
        add_fault(reading, CAUSE_DAMAGED_INPUT, UNKNOWN_COUNT, "%s is not a file", name);
        return false;
    }
    *bytes = (uint64_t)status.st_size;
    reading->timeline->input_bytes += *bytes;
    return true;
}

void read_xml_part(struct reading *reading, const char *name, element_handler *handler,
                   void *context)
{
    struct location part;
    uint64_t bytes = 0;
    int64_t bad_lines = 0;
    struct error error;
    if (find_part(reading, name, &part, &bytes) &&
        !xml_read(part, handler, context, &bad_lines, &error)) {
        add_fault(reading, CAUSE_DAMAGED_INPUT, bad_lines ? bad_lines : UNKNOWN_COUNT, "%s",
                  error.message);
    }
}

int64_t time_of_element(const struct reading *reading, const struct element *element)
{
    return reading->start + time_attribute(element, "tstamp", 0);
}

void note_time(struct reading *reading, int64_t ts)
{
    reading->last = ts > reading->last ? ts : reading->last;
}

static void add_notice(struct reading *reading, int64_t ts, struct notice notice, const char *what)
{
    struct error detail;
    error_set(&detail, "%s: %s", reading->experiment->folder.name, what);
    timeline_add_notice(reading->timeline, ts, notice, detail.message);
}

#define FORMAT_INTO(text, format)                         \
    do {                                                  \
        va_list arguments;                                \
        va_start(arguments, format);                      \
        vsnprintf(text, sizeof(text), format, arguments); \
        va_end(arguments);                                \
    } while (0)

void add_fault(struct reading *reading, enum notice_cause cause, int64_t count, const char *format,
               ...)
{
    char what[sizeof(struct error)];
    FORMAT_INTO(what, format);
    add_notice(reading, reading->start,
               (struct notice){.kind = NOTICE_FAULT, .cause = cause, .count = count}, what);
}

void add_loss(struct reading *reading, int64_t from, struct notice loss, const char *format, ...)
{
    char what[sizeof(struct error)];
    FORMAT_INTO(what, format);
    loss.kind = NOTICE_LOSS;
    add_notice(reading, from, loss, what);
}
