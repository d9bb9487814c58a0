/* How log.xml says that packets are laid out, and what their samples stand for. */
#include <stdio.h>

#include "indexer/readers/gprofng/experiment.h"

enum {
    /* Each counter's name makes an event type, and so a table. */
    MAX_EVENT_TYPES = 1024,
};

static const char *const field_names[PACKET_FIELDS] = {
    [PACKET_LWPID] = "LWPID",   [PACKET_CPUID] = "CPUID",     [PACKET_TSTAMP] = "TSTAMP",
    [PACKET_FRINFO] = "FRINFO", [PACKET_NTICK] = "NTICK",     [PACKET_HWCTAG] = "HWCTAG",
    [PACKET_HWCINT] = "HWCINT", [PACKET_VADDR] = "VADDR",     [PACKET_SRQST] = "SRQST",
    [PACKET_SOBJ] = "SOBJ",     [PACKET_HTYPE] = "HTYPE",     [PACKET_HSIZE] = "HSIZE",
    [PACKET_HVADDR] = "HVADDR", [PACKET_HOVADDR] = "HOVADDR", [PACKET_IOTYPE] = "IOTYPE",
    [PACKET_IOFD] = "IOFD",     [PACKET_IONBYTE] = "IONBYTE", [PACKET_IORQST] = "IORQST",
    [PACKET_IOOFD] = "IOOFD",   [PACKET_IOFNAME] = "IOFNAME",
};

static void describe_field(struct descriptor *descriptor, const struct element *element)
{
    const char *type = attribute(element, "type");
    type += *type == 'U';
    uint8_t bytes = strcmp(type, "INT32") == 0 ? 4 : strcmp(type, "INT64") == 0 ? 8 : 0;
    int64_t offset = number_attribute(element, "offset", 0);
    for (size_t i = 0; i < PACKET_FIELDS && offset > 0 && offset <= UINT16_MAX; i++) {
        bool has_its_type = i == PACKET_IOFNAME ? strcmp(type, "STRING") == 0 : bytes > 0;
        if (has_its_type && attribute_is(element, "name", field_names[i])) {
            descriptor->fields[i].offset = (uint16_t)offset;
            descriptor->fields[i].bytes = bytes;
        }
    }
}

/* This experiment's counters enter the catalog only with their first samples. */
static size_t expected_types(const struct reading *reading)
{
    size_t count = reading->timeline->catalog->types.count;
    for (size_t tag = 0; tag < MAX_COUNTERS; tag++) {
        count += reading->counters[tag] != NULL;
    }
    return count;
}

static void describe_profile(struct reading *reading, const struct element *element)
{
    int64_t tick = number_attribute(element, "ptimer", 0);
    if (tick > 0 && tick <= INT32_MAX) {
        reading->tick_ns = tick * NS_PER_US;
    }
    int64_t tag = number_attribute(element, "tag", -1);
    const char *name = attribute(element, "hwcname");
    if (!*name) {
        return;
    }
    if (tag < 0 || tag >= MAX_COUNTERS || expected_types(reading) >= MAX_EVENT_TYPES) {
        reading->unusable_counters++;
    } else if (!reading->counters[tag]) {
        reading->counters[tag] = pool_text(&reading->pool, name, strnlen(name, MAX_NAME_BYTES));
    }
}

void describe_packets(struct reading *reading, const struct element *element)
{
    size_t *count = &reading->descriptor_count;
    struct descriptor *next = &reading->next_descriptor;
    if (strcmp(element->name, "profile") == 0) {
        describe_profile(reading, element);
    } else if (strcmp(element->name, "profdata") == 0 && *count < MAX_DESCRIPTORS) {
        const char *name = attribute(element, "fname");
        bool is_plain = !strchr(name, '/') && strlen(name) <= MAX_NAME_BYTES;
        snprintf(next->file, sizeof next->file, "%s", is_plain ? name : "");
    } else if (strcmp(element->name, "profpckt") == 0) {
        if (*next->file && *count < MAX_DESCRIPTORS) {
            next->packet_type = number_attribute(element, "kind", -1);
            reading->descriptors[(*count)++] = *next;
        } else {
            *next->file = '\0';
            reading->unusable_descriptors++;
        }
    } else if (strcmp(element->name, "field") == 0 && *next->file && *count > 0) {
        describe_field(&reading->descriptors[*count - 1], element);
    }
}

void report_descriptors(struct reading *reading)
{
    if (reading->unusable_descriptors > 0) {
        add_fault(reading, CAUSE_DAMAGED_INPUT, reading->unusable_descriptors,
                  "log.xml describes packets of no usable file, or over the limit of %d kinds",
                  MAX_DESCRIPTORS);
    }
    if (reading->unusable_counters > 0) {
        add_fault(reading, CAUSE_DAMAGED_INPUT, reading->unusable_counters,
                  "log.xml has counters with no tag, or over the limit of %d, or of %d kinds of "
                  "event in all",
                  MAX_COUNTERS, MAX_EVENT_TYPES);
    }
}
