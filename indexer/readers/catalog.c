#include "indexer/readers/catalog.h"

#include <limits.h>
#include <stdlib.h>

static void sign_string(struct buffer *signature, const char *string)
{
    buffer_append(signature, string, strlen(string) + 1);
}

const struct producer *catalog_add_producer(struct catalog *catalog,
                                            const struct producer *producer)
{
    struct buffer signature = {0};
    sign_string(&signature, producer->tracer);
    sign_string(&signature, producer->kernel_release);
    sign_string(&signature, producer->machine);
    const char *switch_format = producer->switch_format ? producer->switch_format : "";
    sign_string(&signature, switch_format);
    buffer_printf(&signature, "%d.%d.%d", producer->major, producer->minor, producer->patch);
    struct text key = {signature.data, signature.length};

    struct producer *stored = text_map_get(&catalog->producers_by_signature, key);
    if (!stored) {
        stored = xmalloc(sizeof *stored);
        *stored = *producer;
        stored->tracer = xstrdup(producer->tracer);
        stored->kernel_release = xstrdup(producer->kernel_release);
        stored->machine = xstrdup(producer->machine);
        stored->switch_format = xstrdup(switch_format);
        text_map_put(&catalog->producers_by_signature, key, stored);
    }
    buffer_free(&signature);
    return stored;
}

static struct field *copy_fields(const struct field *fields, size_t count)
{
    struct field *copies = xcalloc(count, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        copies[i] = fields[i];
        copies[i].name = xstrdup(fields[i].name);
    }
    return copies;
}

/* Frees the signature. */
static const struct event_type *find_or_copy(struct catalog *catalog, struct buffer *signature,
                                             const struct event_type *model)
{
    struct text key = {signature->data, signature->length};
    struct event_type *type = text_map_get(&catalog->types_by_signature, key);
    if (!type) {
        type = xmalloc(sizeof *type);
        *type = *model;
        type->id = (uint32_t)catalog->types.count;
        type->name = xstrdup(model->name);
        type->fields = copy_fields(model->fields, model->field_count);
        type->needs_values = true;
        *ARRAY_ADD(catalog->types) = type;
        text_map_put(&catalog->types_by_signature, key, type);
        if (catalog->hook) {
            catalog->hook(catalog->hook_context, type);
        }
    }
    buffer_free(signature);
    return type;
}

const struct event_type *catalog_add_type(struct catalog *catalog, const struct producer *producer,
                                          const char *name, const struct field *fields,
                                          size_t field_count)
{
    return catalog_add_channel_type(catalog, producer, 0, name, fields, field_count);
}

const struct event_type *catalog_add_channel_type(struct catalog *catalog,
                                                  const struct producer *producer, uint64_t channel,
                                                  const char *name, const struct field *fields,
                                                  size_t field_count)
{
    const struct event_type model = {
        .name = name,
        .producer = producer,
        .fields = fields,
        .field_count = (uint32_t)field_count,
        .channel = channel % CHANNELS,
    };
    struct buffer signature = {0};
    uintptr_t producer_identity = (uintptr_t)producer;
    buffer_append(&signature, &producer_identity, sizeof producer_identity);
    buffer_append(&signature, &model.channel, sizeof model.channel);
    sign_string(&signature, name);
    for (size_t i = 0; i < field_count; i++) {
        const uint8_t shape[] = {fields[i].kind, fields[i].is_context, fields[i].bits};
        sign_string(&signature, fields[i].name);
        buffer_append(&signature, shape, sizeof shape);
    }
    return find_or_copy(catalog, &signature, &model);
}

static const struct event_type *add_type_of_process(struct catalog *catalog,
                                                    const struct event_type *general, int32_t vpid)
{
    struct buffer signature = {0};
    uintptr_t general_identity = (uintptr_t)general;
    buffer_append(&signature, &general_identity, sizeof general_identity);
    buffer_append(&signature, &vpid, sizeof vpid);
    const struct event_type model = {
        .name = general->name,
        .producer = general->producer,
        .fields = general->fields,
        .field_count = general->field_count,
        .channel = general->channel,
        .vpid = vpid,
        .general = general,
    };
    return find_or_copy(catalog, &signature, &model);
}

static bool has_vpid_context(const struct event_type *type)
{
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].is_context && strcmp(type->fields[i].name, "vpid") == 0) {
            return true;
        }
    }
    return false;
}

const struct event_type *catalog_type_in_buffers_of(struct catalog *catalog,
                                                    const struct event_type *type, int32_t vpid)
{
    return vpid > 0 && !has_vpid_context(type) ? add_type_of_process(catalog, type, vpid) : type;
}

const struct event_type *catalog_copy_type(struct catalog *catalog, const struct event_type *type)
{
    const struct event_type *general =
        catalog_add_channel_type(catalog, catalog_add_producer(catalog, type->producer),
                                 type->channel, type->name, type->fields, type->field_count);
    return type->general ? add_type_of_process(catalog, general, type->vpid) : general;
}

void append_tracer(struct buffer *list, const struct producer *producer)
{
    buffer_printf(list, "%s%s", list->length > 0 ? ", " : "", producer->tracer);
    const int parts[] = {producer->major, producer->minor, producer->patch};
    for (size_t i = 0; i < COUNT_OF(parts) && parts[i] >= 0; i++) {
        buffer_printf(list, "%c%d", i == 0 ? ' ' : '.', parts[i]);
    }
}

/* A loaded string lies in the codec's bytes. */
static const char *transfer_name(struct codec *codec, const char *name)
{
    struct text text = codec_text(codec, text_of(name));
    return !codec->is_loading || codec_require(codec, text.data && is_valid_utf8(text)) ? text.data
                                                                                        : "";
}

static void transfer_producer(struct codec *codec, struct producer *producer)
{
    producer->tracer = transfer_name(codec, producer->tracer);
    producer->kernel_release = transfer_name(codec, producer->kernel_release);
    producer->machine = transfer_name(codec, producer->machine);
    producer->switch_format = transfer_name(codec, producer->switch_format);
    TRANSFER_WITHIN(codec, producer->major, -1, INT_MAX);
    TRANSFER_WITHIN(codec, producer->minor, -1, INT_MAX);
    TRANSFER_WITHIN(codec, producer->patch, -1, INT_MAX);
}

/* `type` is NULL when loading. The producer is saved only if it is not that of `previous`. */
static void transfer_type(struct catalog *catalog, struct codec *codec,
                          const struct event_type *type, const struct event_type *previous)
{
    const struct producer *producer = previous ? previous->producer : NULL;
    bool is_new = type && (!previous || type->producer != previous->producer);
    if (codec_number_within(codec, is_new, !previous, 1)) {
        struct producer found = type ? *type->producer : (struct producer){0};
        transfer_producer(codec, &found);
        producer = type ? type->producer : catalog_add_producer(catalog, &found);
    }
    const char *name = transfer_name(codec, type ? type->name : NULL);
    uint64_t channel =
        (uint64_t)codec_number_within(codec, type ? type->channel : 0, 0, CHANNELS - 1);
    size_t count = codec_count(codec, type ? type->field_count : 0);
    struct field *fields = xcalloc(count + 1, sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        fields[i] = type ? type->fields[i] : fields[i];
        fields[i].name = transfer_name(codec, fields[i].name);
        TRANSFER_WITHIN(codec, fields[i].kind, FIELD_INTEGER, FIELD_JSON);
        TRANSFER_WITHIN(codec, fields[i].is_context, 0, 1);
        TRANSFER_WITHIN(codec, fields[i].bits, 0, 64);
    }
    if (!type && !codec->has_failed) {
        catalog_add_channel_type(catalog, producer, channel, name, fields, count);
    }
    free(fields);
}

/* Returns whether the type is that of one process, and so is done with. */
static bool transfer_type_of_process(struct catalog *catalog, struct codec *codec,
                                     const struct event_type *type)
{
    int64_t vpid = codec_number_within(codec, type ? type->vpid : 0, 0, INT32_MAX);
    if (vpid == 0) {
        return false;
    }
    int64_t general = codec_number_within(codec, type ? type->general->id : 0, 0,
                                          (int64_t)catalog->types.count - 1);
    if (!type && !codec->has_failed &&
        codec_require(codec, !catalog->types.items[general]->general)) {
        add_type_of_process(catalog, catalog->types.items[general], (int32_t)vpid);
    }
    return true;
}

void catalog_transfer(struct catalog *catalog, struct codec *codec)
{
    size_t count = codec_count(codec, catalog->types.count);
    for (size_t id = 0; id < count && !codec->has_failed; id++) {
        const struct event_type *type = codec->is_loading ? NULL : catalog->types.items[id];
        if (!transfer_type_of_process(catalog, codec, type)) {
            transfer_type(catalog, codec, type, id > 0 ? catalog->types.items[id - 1] : NULL);
        }
        codec_require(codec, catalog->types.count == id + 1);
    }
}

static void free_type(void *pointer)
{
    struct event_type *type = pointer;
    for (uint32_t i = 0; i < type->field_count; i++) {
        free((char *)type->fields[i].name);
    }
    free((struct field *)type->fields);
    free((char *)type->name);
    free(type);
}

static void free_producer(void *pointer)
{
    struct producer *producer = pointer;
    free((char *)producer->tracer);
    free((char *)producer->kernel_release);
    free((char *)producer->machine);
    free((char *)producer->switch_format);
    free(producer);
}

void catalog_free(struct catalog *catalog)
{
    text_map_free(&catalog->types_by_signature, free_type);
    text_map_free(&catalog->producers_by_signature, free_producer);
    free(catalog->types.items);
    *catalog = (struct catalog){0};
}
