#include "shell/each/spool.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/temporary.h"
#include "shell/output/formats.h"

FILE *scratch_open(struct error *error)
{
    int fd = temporary_scratch(error);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");
    if (fd >= 0 && !file) {
        error_set_errno(error, "cannot open a scratch file");
        close(fd);
    }
    return file;
}

static void transfer_value(struct codec *codec, struct datum *value)
{
    TRANSFER_WITHIN(codec, value->type, DATUM_NULL, DATUM_BLOB);
    if (value->type == DATUM_TEXT || value->type == DATUM_BLOB) {
        value->bytes = codec_text(codec, value->bytes.data ? value->bytes : text_of(""));
    } else if (value->type != DATUM_NULL) {
        TRANSFER(codec, value->integer); /* which holds a real's bits too */
    }
}

/* A row lies after its length. */
static void append_row(struct output *output, const struct datum *values)
{
    struct codec codec = {.bytes = *fresh_scratch(output)};
    codec_count(&codec, output->column_count);
    for (size_t i = 0; i < output->column_count; i++) {
        struct datum value = values[i];
        transfer_value(&codec, &value);
    }
    buffer_append(&output->pending, &codec.bytes.length, sizeof codec.bytes.length);
    buffer_append(&output->pending, codec.bytes.data, codec.bytes.length);
    output->scratch = codec.bytes;
}

static void append_heading(struct output *output)
{
    struct datum *values = xcalloc(output->column_count, sizeof *values);
    for (size_t i = 0; i < output->column_count; i++) {
        values[i] = (struct datum){DATUM_TEXT, .bytes = text_of(output->columns[i].name)};
    }
    append_row(output, values);
    for (size_t i = 0; i < output->column_count; i++) {
        values[i] = (struct datum){DATUM_INTEGER, .integer = output->columns[i].quantity};
    }
    append_row(output, values);
    free(values);
}

struct output spool_output(FILE *file)
{
    static const struct format format = {.begin = append_heading, .row = append_row};
    return (struct output){.stream = file, .style = {.has_units = true, .own_format = &format}};
}

bool spool_read(struct spool *spool, struct error *error)
{
    struct codec *codec = &spool->codec;
    *codec = (struct codec){.is_loading = true, .bytes = codec->bytes};
    codec->bytes.length = 0;
    spool->row.count = 0;
    size_t length = 0;
    if (fread(&length, sizeof length, 1, spool->file) == 1) {
        codec->bytes.length = fread(buffer_reserve(&codec->bytes, length), 1, length, spool->file);
        for (size_t left = codec_count(codec, 0); left > 0; left--) {
            struct datum value = {0};
            transfer_value(codec, &value);
            *ARRAY_ADD(spool->row) = value;
        }
    }
    return (!ferror(spool->file) && !codec->has_failed) ||
           error_set(error, "cannot read back the rows set aside in %s", temporary_parent());
}

void spool_free(struct spool *spool)
{
    buffer_free(&spool->codec.bytes);
    free(spool->row.items);
}
