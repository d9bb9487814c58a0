/* How log.xml says that packets are laid out, and what their samples stand for. */
#include "indexer/readers/gprofng/experiment.h"

enum {
    NS_PER_MICROSECOND = 1000,
    MAX_NAME_BYTES = 255,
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

static void describe_profile(struct reading *reading, const struct element *element)
{
    int64_t tick = number_attribute(element, "ptimer", 0);
    if (tick > 0 && tick <= INT32_MAX) {
        reading->tick_ns = tick * NS_PER_MICROSECOND;
    }
    int64_t tag = number_attribute(element, "tag", -1);
    const char *name = attribute(element, "hwcname");
    if (*name && tag >= 0 && tag < MAX_COUNTERS && !reading->counters[tag] &&
        reading->timeline->catalog->types.count < MAX_EVENT_TYPES) {
        reading->counters[tag] = pool_text(&reading->pool, name, strnlen(name, MAX_NAME_BYTES));
    }
}

void describe_packets(struct reading *reading, const struct element *element, const char **file)
{
    size_t *count = &reading->descriptor_count;
    if (strcmp(element->name, "profile") == 0) {
        describe_profile(reading, element);
    } else if (strcmp(element->name, "profdata") == 0 && *count < MAX_DESCRIPTORS) {
        const char *name = attribute(element, "fname");
        bool is_plain = *name && !strchr(name, '/') && strlen(name) <= MAX_NAME_BYTES;
        *file = is_plain ? keep_string(&reading->pool, name) : NULL;
    } else if (strcmp(element->name, "profpckt") == 0) {
        if (*file && *count < MAX_DESCRIPTORS) {
            reading->descriptors[(*count)++] = (struct descriptor){
                .file = *file, .packet_type = number_attribute(element, "kind", -1)};
        } else {
            *file = NULL;
            add_fault(reading, CAUSE_DAMAGED_INPUT, 1,
                      "log.xml describes packets of no usable file, or over %d kinds",
                      MAX_DESCRIPTORS);
        }
    } else if (strcmp(element->name, "field") == 0 && *file && *count > 0) {
        describe_field(&reading->descriptors[*count - 1], element);
    }
}
