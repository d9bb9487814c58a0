/* What log.xml says of the machine, the process and the clock. */
#include <stdlib.h>

#include "indexer/readers/gprofng/experiment.h"

enum {
    FORMAT_VERSION = 12,
    MAX_FACT_BYTES = 256,
};

/* The year 2128, so that a sum with the clock's readings cannot overflow. */
#define MAX_WALL_SECONDS INT64_C(5000000000)

struct head {
    struct experiment *experiment;
    struct pool *pool;
};

static void take_fact(const struct head *head, const char **fact, const char *text)
{
    if (!*fact && *text) {
        *fact = pool_text(head->pool, text, strnlen(text, MAX_FACT_BYTES));
    }
}

/* Collectors up to 2.40 at least give only the architecture. */
static bool is_big_endian(const struct element *system)
{
    const char *arch = attribute(system, "arch");
    bool is_by_custom = starts_with(arch, "sparc") || starts_with(arch, "sun4") ||
                        starts_with(arch, "s390") || strstr(arch, "_be") ||
                        (starts_with(arch, "ppc") && !strstr(arch, "le"));
    return number_attribute(system, "bigendian", is_by_custom) != 0;
}

static void take_element(void *context, const struct element *element)
{
    const struct head *head = context;
    struct experiment *experiment = head->experiment;
    if (strcmp(element->name, "experiment") == 0) {
        take_fact(head, &experiment->version, attribute(element, "version"));
    } else if (strcmp(element->name, "collector") == 0) {
        take_fact(head, &experiment->collector, element->text);
    } else if (strcmp(element->name, "system") == 0) {
        take_fact(head, &experiment->hostname, attribute(element, "hostname"));
        take_fact(head, &experiment->arch, attribute(element, "arch"));
        take_fact(head, &experiment->os, attribute(element, "os"));
        experiment->is_big_endian |= is_big_endian(element);
    } else if (strcmp(element->name, "cpu") == 0) {
        experiment->cpus += experiment->cpus < MAX_CPUS;
    } else if (strcmp(element->name, "process") == 0) {
        experiment->pid = number_attribute(element, "pid", experiment->pid);
        experiment->ppid = number_attribute(element, "ppid", experiment->ppid);
        if (attribute_is(element, "wsize", "32")) {
            experiment->word_bytes = sizeof(uint32_t);
        }
    } else if (attribute_is(element, "kind", "run") && experiment->clock_start < 0) {
        int64_t seconds = number_attribute(element, "time", 0);
        experiment->clock_start = time_attribute(element, "tstamp", -1);
        experiment->wall_start =
            seconds > 0 && seconds < MAX_WALL_SECONDS ? seconds * NS_PER_SECOND : 0;
    }
}

bool read_head(struct experiment *experiment, struct pool *pool, struct error *error)
{
    experiment->clock_start = -1;
    experiment->word_bytes = sizeof(uint64_t);
    const char *name = experiment->folder.name;
    const struct location log = {pool_adopt(pool, xasprintf("%s/log.xml", experiment->folder.path)),
                                 "log.xml"};
    struct stat status;
    if (stat(log.path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return error_set(error, "%s has no log.xml", name);
    }
    int64_t bad_lines = 0;
    bool is_whole =
        xml_read(log, take_element, &(struct head){experiment, pool}, &bad_lines, error);
    if (!experiment->version) {
        return is_whole ? error_set(error, "%s/log.xml does not give the version", name)
                        : error_wrap(error, "in %s", name);
    }
    if (strtol(experiment->version, NULL, 10) != FORMAT_VERSION) {
        return error_set(error, "%s is an experiment of version %s; only version %d is known", name,
                         experiment->version, FORMAT_VERSION);
    }
    if (experiment->pid <= 0 || experiment->pid > MAX_PID || experiment->clock_start < 0) {
        return error_set(error, "%s/log.xml does not give the %s", name,
                         experiment->clock_start < 0 ? "start of the run" : "pid");
    }
    return true;
}
