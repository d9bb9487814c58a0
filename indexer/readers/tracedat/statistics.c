#include "indexer/readers/tracedat/statistics.h"

#include <stdio.h>
#include <stdlib.h>

/* The kernel's counts for each buffer, then where each CPU's pages are. May be NULL. */
static char *statistics_of(struct tracecmd_input *handle)
{
    char *text = NULL;
    size_t length;
    FILE *usual = stdout;
    FILE *memory = open_memstream(&text, &length);
    if (memory) {
        stdout = memory;
        libtracecmd.print_stats(handle);
        stdout = usual;
        fclose(memory);
    }
    return text;
}

struct buffer_places statistics_places(struct tracecmd_input *handle)
{
    static const char cpu_label[] = "CPU";
    static const char offset_label[] = " data recorded at offset=";
    struct buffer_places places = {0};
    char *text = statistics_of(handle);
    for (char *rest = text, *at; (at = strsep(&rest, "\n")) && rest;) {
        if (!starts_with(at, cpu_label)) {
            continue;
        }
        struct buffer_place place = {.cpu = strtoull(at + strlen(cpu_label), &at, 10)};
        if (starts_with(at, offset_label)) {
            place.offset = strtoull(at + strlen(offset_label), NULL, 0);
            place.size = strtoull(strsep(&rest, "\n"), NULL, 10);
        }
        if (place.offset > 0) {
            *ARRAY_ADD(places.all) = place;
        }
    }
    free(text);
    return places;
}

/* The instance's buffer of this CPU, or failing that an earlier instance's, or NULL. */
static struct dat_buffer *buffer_of(struct dat_description *description, int32_t instance, long cpu)
{
    for (size_t i = description->buffer_count; i-- > 0;) {
        if (description->buffers[i].cpu == cpu && description->buffers[i].instance <= instance) {
            return &description->buffers[i];
        }
    }
    return NULL;
}

void statistics_count_dropped(struct tracecmd_input *top, struct dat_description *description)
{
    static const char cpu_label[] = "CPU: ";
    static const char dropped_label[] = "dropped events: ";
    char *text = statistics_of(top);
    int32_t instance = 0;
    long cpu = -1;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (starts_with(line, "Buffer: ")) {
            instance++;
        } else if (starts_with(line, cpu_label)) {
            cpu = strtol(line + strlen(cpu_label), NULL, 10);
        } else if (starts_with(line, dropped_label)) {
            uint64_t count = strtoull(line + strlen(dropped_label), NULL, 10);
            struct dat_buffer *buffer = count > 0 ? buffer_of(description, instance, cpu) : NULL;
            if (buffer) {
                buffer->dropped += count;
            }
        }
    }
    free(text);
}
