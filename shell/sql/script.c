#include "shell/sql/script.h"

#include <iconv.h>
#include <stdint.h>

#include "common/io.h"
#include "common/memory.h"
#include "common/text.h"

enum {
    MAX_SCRIPT_BYTES = 16 << 20,
};

/* The encoding that a byte order mark announces, or NULL. */
static const char *marked_encoding(const struct buffer *file)
{
    static const struct {
        struct text mark;
        const char *encoding;
    } marks[] = {
        {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
        {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
        {{"\xff\xfe", 2}, "UTF-16LE"},
        {{"\xfe\xff", 2}, "UTF-16BE"},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        struct text mark = marks[i].mark;
        if (file->length >= mark.length && memcmp(file->data, mark.data, mark.length) == 0) {
            return marks[i].encoding;
        }
    }
    return NULL;
}

static bool convert_to_utf8(struct buffer *file, const char *encoding, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return error_set_errno(error, "cannot convert from %s", encoding);
    }
    struct buffer converted = {0};
    char *in = file->data;
    size_t in_left = file->length;
    size_t out_left = 2 * file->length;
    char *out = buffer_reserve(&converted, out_left);
    bool done = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    converted.length = (size_t)(out - converted.data);
    size_t offset = file->length - in_left;
    buffer_free(file);
    *file = converted;
    return done || error_set(error, "it is not valid %s at byte %zu", encoding, offset);
}

/* Files that were joined have a mark at the start of each. */
static bool is_mark(const char *at, const struct buffer *before)
{
    return starts_with(at, BYTE_ORDER_MARK) &&
           (before->length == 0 || before->data[before->length - 1] == '\n');
}

/* A NUL would silently end the SQL, and text in another encoding would silently match nothing. */
static bool clean_text(struct buffer *file, struct buffer *out, struct error *error)
{
    const char *text = buffer_string(file);
    size_t line = 1;
    for (size_t at = 0; at < file->length;) {
        size_t length = utf8_character_length(text + at, file->length - at);
        if (text[at] == '\0') {
            return error_set(error,
                             "line %zu holds a NUL byte, so this is not text, or is UTF-16 "
                             "with no byte order mark; save it as UTF-8",
                             line);
        }
        if (length == 0) {
            return error_set(error, "line %zu is not valid UTF-8 (byte 0x%02x); save it as UTF-8",
                             line, (uint8_t)text[at]);
        }
        if (text[at] == '\r' || text[at] == '\n') {
            length = starts_with(text + at, "\r\n") ? 2 : 1;
            buffer_append_char(out, '\n');
            line++;
        } else if (!is_mark(text + at, out)) {
            buffer_append(out, text + at, length);
        }
        at += length;
    }
    return true;
}

bool script_load(const char *path, struct script *script, struct error *error)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    *script = (struct script){.source = is_standard_input ? "standard input" : path};
    struct buffer file = {0};
    struct buffer sql = {0};
    if (read_file(is_standard_input ? NULL : path, MAX_SCRIPT_BYTES, &file, error)) {
        const char *encoding = marked_encoding(&file);
        if ((!encoding || convert_to_utf8(&file, encoding, error)) &&
            clean_text(&file, &sql, error)) {
            script->sql = buffer_release(&sql);
        } else {
            error_wrap(error, "cannot read %s", script->source);
        }
    }
    buffer_free(&file);
    buffer_free(&sql);
    return script->sql != NULL;
}
