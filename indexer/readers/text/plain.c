#include "indexer/readers/text/plain.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

#include "common/io.h"
#include "common/temporary.h"
#include "common/watch.h"
#include "indexer/readers/folder.h"
#include "indexer/readers/text/document.h"

#define ESCAPE '\033'

enum {
    START_BYTES = 512,
    MIN_UNMARKED_BYTES = 32,
    BLOCK_BYTES = 64 * 1024,
    SEARCHED_BYTES = 8 * 1024 * 1024, /* for a terminal's codes */
};

struct start {
    char bytes[START_BYTES + 1];
    size_t length;
};

struct filter {
    const char *name; /* of its copy */
    /* Appends what a block becomes. Returns the bytes used; the others begin the next block. */
    size_t (*run)(void *state, struct text block, struct buffer *out);
    void *state;
};

static struct start start_of(const struct plain_text *plain)
{
    struct start start = {0};
    start.length = read_file_start(plain->file.path, start.bytes, START_BYTES);
    return start;
}

static uint64_t size_within(const struct plain_text *plain, uint64_t limit)
{
    struct stat status;
    uint64_t size = stat(plain->file.path, &status) == 0 ? (uint64_t)status.st_size : 0;
    return size < limit ? size : limit;
}

static bool write_filtered(struct window *window, const struct filter *filter, int fd)
{
    struct buffer out = {0};
    bool ok = true;
    uint64_t written = 0;
    for (uint64_t offset = 0, used = 1; ok && used > 0 && offset < window->file_size;) {
        window_cover(window, offset, BLOCK_BYTES);
        const struct text block = {(const char *)window->bytes + (offset - window->start),
                                   (size_t)(window_end(window) - offset)};
        out.length = 0;
        used = filter->run(filter->state, block, &out);
        ok = write_all_at(fd, out.data, out.length, written);
        offset += used;
        written += out.length;
    }
    buffer_free(&out);
    return ok;
}

static bool switch_to_copy(struct plain_text *plain, const struct filter *filter, uint64_t limit,
                           struct pool *pool, struct error *error)
{
    plain->folder = plain->folder ? plain->folder : temporary_folder(error);
    if (!plain->folder) {
        return false;
    }
    const char *path = pool_adopt(pool, xasprintf("%s/%s", plain->folder, filter->name));
    const uint64_t size = size_within(plain, limit);
    struct window window = {0};
    window_open(&window, plain->file.path, size);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool ok = (fd >= 0 && write_filtered(&window, filter, fd)) ||
              error_set_errno(error, "cannot write in %s", plain->folder);
    if (ok && window.file_size < size) {
        ok = error_set(error, "%s", window.failure ? strerror(window.failure) : "it has shrunk");
    }
    if (fd >= 0) {
        close(fd);
    }
    window_free(&window);
    plain->file.path = path;
    return ok;
}

struct decoder {
    iconv_t converter;
    size_t unit_bytes;
};

static size_t decode(void *state, struct text block, struct buffer *out)
{
    const struct decoder *decoder = state;
    char *in = (char *)block.data;
    size_t in_left = block.length;
    for (;;) {
        size_t room = 2 * in_left;
        char *end = buffer_reserve(out, room);
        bool is_bad =
            iconv(decoder->converter, &in, &in_left, &end, &room) == (size_t)-1 && errno == EILSEQ;
        out->length = (size_t)(end - out->data);
        if (!is_bad) {
            return block.length - in_left;
        }
        buffer_append_string(out, "\xef\xbf\xbd"); /* U+FFFD */
        in += decoder->unit_bytes;
        in_left -= decoder->unit_bytes;
    }
}

/* Most characters of a trace are ASCII, and none is NUL. `high` is the place of a unit's zero. */
static bool is_unmarked_utf16(const struct start *start, size_t high)
{
    size_t narrow = 0;
    for (size_t i = 0; i + 1 < start->length; i += 2) {
        if (!start->bytes[i] && !start->bytes[i + 1]) {
            return false;
        }
        narrow += !start->bytes[i + high];
    }
    return start->length >= MIN_UNMARKED_BYTES && narrow > start->length / 4;
}

/* NULL for bytes that are to be taken as they are. */
static const char *encoding_of(const struct start *start)
{
    return start->length < sizeof(uint32_t)                                       ? NULL
           : memcmp(start->bytes, "\xff\xfe\0\0", sizeof(uint32_t)) == 0          ? "UTF-32LE"
           : memcmp(start->bytes, "\0\0\xfe\xff", sizeof(uint32_t)) == 0          ? "UTF-32BE"
           : starts_with(start->bytes, "\xff\xfe") || is_unmarked_utf16(start, 1) ? "UTF-16LE"
           : starts_with(start->bytes, "\xfe\xff") || is_unmarked_utf16(start, 0) ? "UTF-16BE"
                                                                                  : NULL;
}

static bool undo_encoding(struct plain_text *plain, uint64_t limit, struct pool *pool,
                          struct error *error)
{
    const struct start start = start_of(plain);
    const char *encoding = encoding_of(&start);
    if (!encoding) {
        return true;
    }
    struct decoder decoder = {iconv_open("UTF-8", encoding), strstr(encoding, "32") ? 4 : 2};
    if ((intptr_t)decoder.converter == -1) {
        return error_set_errno(error, "cannot convert %s from %s", plain->file.name, encoding);
    }
    bool ok = switch_to_copy(plain, &(struct filter){"utf8", decode, &decoder}, limit, pool, error);
    iconv_close(decoder.converter);
    return ok || error_wrap(error, "cannot convert %s from %s", plain->file.name, encoding);
}

struct cleaner {
    bool ends_lines_with_cr, has_codes;
    enum {
        IN_TEXT,
        AFTER_ESCAPE,
        IN_SEQUENCE,
        IN_TITLE
    } place;
};

/* The codes are those of ECMA-48. None goes past the end of its line. */
static bool is_part_of_code(struct cleaner *cleaner, char byte)
{
    if (byte == '\n') {
        cleaner->place = IN_TEXT;
        return false;
    }
    if (byte == ESCAPE) {
        cleaner->place = AFTER_ESCAPE;
        return true;
    }
    bool may_go_on = byte >= ' ' && byte <= (cleaner->place == AFTER_ESCAPE ? '/' : '?');
    switch (cleaner->place) {
    case IN_TEXT:
        return byte == '\r';
    case AFTER_ESCAPE:
        cleaner->place = byte == '['   ? IN_SEQUENCE
                         : byte == ']' ? IN_TITLE
                         : may_go_on   ? AFTER_ESCAPE
                                       : IN_TEXT;
        break;
    case IN_SEQUENCE:
        cleaner->place = may_go_on ? IN_SEQUENCE : IN_TEXT;
        break;
    case IN_TITLE:
        cleaner->place = byte == '\a' ? IN_TEXT : IN_TITLE;
        break;
    }
    return true;
}

static size_t clean(void *state, struct text block, struct buffer *out)
{
    struct cleaner *cleaner = state;
    char *end = buffer_reserve(out, block.length);
    for (size_t i = 0; i < block.length; i++) {
        *end = (char)(cleaner->ends_lines_with_cr && block.data[i] == '\r' ? '\n' : block.data[i]);
        end += !cleaner->has_codes || !is_part_of_code(cleaner, *end);
    }
    out->length = (size_t)(end - out->data);
    return block.length;
}

static bool has_code(struct text text)
{
    return text_holds(text, "\033[") || text_holds(text, "\033]");
}

static bool ends_in_colour_code(struct text text)
{
    const char *escape = memrchr(text.data, ESCAPE, text.length);
    const char *last = text.data + text.length - 1;
    if (!escape || escape + 2 > last || escape[1] != '[') {
        return false;
    }
    const char *at = escape + 2;
    while (at < last && *at >= '0' && *at <= ';') {
        at++;
    }
    return at == last && *at == 'm';
}

/* A colour that begins before the thread's name, perhaps after blanks, and ends with the line. */
static bool is_coloured_whole(struct text line, struct text thread_name)
{
    return ends_in_colour_code(line) &&
           (line.data[0] == ESCAPE ||
            (text_starts_with(thread_name, "\033[") && !ends_in_colour_code(thread_name)));
}

/* A thread can put a code in its name or its message, and that is the trace's own to keep. */
static bool has_terminals_code(struct text line)
{
    struct heading heading;
    if (!has_code(line)) {
        return false;
    }
    if (!parse_heading(line, STYLE_FTRACE, NULL, &heading) &&
        !parse_heading(line, STYLE_PERF, NULL, &heading)) {
        return true;
    }
    bool is_from_grep = text_holds(line, "\033[m\033[K");
    return is_from_grep || has_code(heading.label) ||
           (has_code(heading.thread_name) && heading.thread_name.length > THREAD_NAME_BYTES) ||
           is_coloured_whole(line, heading.thread_name);
}

static bool has_terminals_codes(const struct plain_text *plain)
{
    struct lines lines;
    struct line line;
    bool is_found = false;
    lines_open(&lines, plain->file.path, size_within(plain, SEARCHED_BYTES), 0);
    if (window_find(&lines.window, &(char){ESCAPE}, 1, &(uint64_t){0})) {
        while (!is_found && lines_next(&lines, &line)) {
            is_found = has_terminals_code(line.text);
        }
    }
    lines_close(&lines);
    return is_found;
}

static bool undo_terminal(struct plain_text *plain, uint64_t limit, struct pool *pool,
                          struct error *error)
{
    const struct start start = start_of(plain);
    if (strlen(start.bytes) < start.length) {
        return true; /* it is no text */
    }
    /* The start may end between the two halves of CRLF. */
    const char *first_return = strchr(start.bytes, '\r');
    struct cleaner cleaner = {
        .ends_lines_with_cr = first_return && first_return < start.bytes + START_BYTES - 2 &&
                              !strchr(start.bytes, '\n'),
        .has_codes = has_terminals_codes(plain),
    };
    return (!cleaner.ends_lines_with_cr && !cleaner.has_codes) ||
           switch_to_copy(plain, &(struct filter){"clean", clean, &cleaner}, limit, pool, error) ||
           error_wrap(error, "cannot make a plain copy of %s", plain->file.name);
}

bool plain_open(struct plain_text *plain, struct location file, uint64_t limit, struct pool *pool,
                struct error *error)
{
    *plain = (struct plain_text){.file = file};
    return undo_encoding(plain, limit, pool, error) && undo_terminal(plain, limit, pool, error);
}

void plain_close(struct plain_text *plain)
{
    if (plain->folder) {
        watch_forget(plain->folder);
    }
    temporary_remove(plain->folder);
    plain->folder = NULL;
}
