#include "shell/each/spool.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/temporary.h"

static const char *scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

FILE *scratch_open(struct error *error)
{
    char *beside = xasprintf("%s/rows", scratch_folder());
    int fd = temporary_scratch_beside(beside, error);
    free(beside);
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

static void transfer_row(struct spool *spool)
{
    size_t count = codec_count(&spool->codec, spool->row.count);
    for (size_t i = 0; i < count; i++) {
        transfer_value(&spool->codec, ARRAY_AT(spool->row, i));
    }
}

static bool refuse_write(struct error *error)
{
    return error_set_errno(error, "cannot set its rows aside in %s", scratch_folder());
}

bool spool_write(struct spool *spool, struct error *error)
{
    struct buffer *bytes = &spool->codec.bytes;
    bytes->length = 0;
    transfer_row(spool);
    spool->row.count = 0;
    return (fwrite(&bytes->length, sizeof bytes->length, 1, spool->file) == 1 &&
            fwrite(bytes->data, bytes->length, 1, spool->file) == 1) ||
           refuse_write(error);
}

bool spool_flush(struct spool *spool, struct error *error)
{
    return fflush(spool->file) == 0 || refuse_write(error);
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
        transfer_row(spool);
    }
    return (!ferror(spool->file) && !codec->has_failed) ||
           error_set(error, "cannot read back the rows set aside in %s", scratch_folder());
}

void spool_free(struct spool *spool)
{
    buffer_free(&spool->codec.bytes);
    free(spool->row.items);
}
