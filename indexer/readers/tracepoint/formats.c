#include "indexer/readers/tracepoint/formats.h"

#include <stdio.h>
#include <stdlib.h>

#define ID_LABEL "\nID: "
#define PRINT_LABEL "\nprint fmt:"

enum {
    MAX_FORMAT_BYTES = 64 * 1024,
    MAX_SYSTEM_BYTES = 255,
};

void format_files_add(struct format_files *files, struct text system, struct text text)
{
    /* The print format is C that the library would evaluate, dividing by zero if it is asked to. */
    const char *end = memmem(text.data, text.length, PRINT_LABEL, strlen(PRINT_LABEL));
    size_t length = end ? (size_t)(end - text.data) : 0;
    const char *label = memmem(text.data, length, ID_LABEL, strlen(ID_LABEL));
    /* The letters of the print format's label end the number, if nothing before them does. */
    uint64_t id = label ? strtoull(label + strlen(ID_LABEL), NULL, 10) : UINT64_MAX;
    if (id > UINT16_MAX || format_files_find(files, id)) {
        return;
    }
    const struct format_file file = {
        pool_text(&files->pool, system.data,
                  system.length < MAX_SYSTEM_BYTES ? system.length : MAX_SYSTEM_BYTES),
        {pool_copy(&files->pool, text.data, length), length},
    };
    map_put(&files->by_id, id, pool_copy(&files->pool, &file, sizeof file));
}

void format_files_free(struct format_files *files)
{
    map_free(&files->by_id, NULL);
    pool_free(&files->pool);
}

/* libtraceevent takes arrays of u8 for strings too, but those hold addresses and commands. */
static bool is_text(const char *type)
{
    return strstr(type, "char") && !strstr(type, "unsigned") && !strchr(type, '*');
}

static void add_fields(struct tracepoint_format *format, const struct tep_format_field *at,
                       bool is_common)
{
    for (; at && format->state == FORMAT_SOUND; at = at->next) {
        if (!at->name || !at->type || at->offset < 0 || at->size < 0) {
            format->state = FORMAT_DAMAGED;
        } else if (format->field_count == TRACEPOINT_MAX_FIELDS) {
            format->state = FORMAT_TOO_LARGE;
        } else {
            struct format_field *field = &format->fields[format->field_count++];
            *field = (struct format_field){
                .offset = (uint32_t)at->offset,
                .size = (uint32_t)at->size,
                .element_size = at->elementsize,
                .is_common = is_common,
                .is_text = is_text(at->type),
                .is_signed = !!(at->flags & TEP_FIELD_IS_SIGNED),
                .is_array = !!(at->flags & TEP_FIELD_IS_ARRAY),
                .is_dynamic = !!(at->flags & TEP_FIELD_IS_DYNAMIC),
                .is_relative = !!(at->flags & TEP_FIELD_IS_RELATIVE),
            };
            snprintf(field->name, sizeof field->name, "%s", at->name);
        }
    }
}

void format_describe(const struct tep_event *event, struct tracepoint_format *format)
{
    /* Many a print format is beyond the library, but one that it began follows whole fields. */
    if (!event || !event->name ||
        (event->flags & TEP_EVENT_FL_FAILED && !event->print_fmt.format)) {
        format->state = FORMAT_DAMAGED;
        return;
    }
    format->state = FORMAT_SOUND;
    format->is_big_endian = tep_is_file_bigendian(event->tep);
    format->field_count = 0;
    snprintf(format->name, sizeof format->name, "%s", event->name);
    add_fields(format, event->format.common_fields, true);
    add_fields(format, event->format.fields, false);
}

void format_parse(struct tep_handle *parser, const struct format_file *file,
                  struct tracepoint_format *format)
{
    if (file->text.length > MAX_FORMAT_BYTES) {
        format->state = FORMAT_TOO_LARGE;
        return;
    }
    struct buffer text = {0};
    buffer_append(&text, file->text.data, file->text.length);
    buffer_append_string(&text, PRINT_LABEL " \"\"\n");
    struct tep_event *event = NULL;
    bool is_parsed = tep_parse_format(parser, &event, text.data, text.length, file->system) == 0;
    format_describe(is_parsed ? event : NULL, format);
    buffer_free(&text);
}
