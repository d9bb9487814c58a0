#include "indexer/readers/text/lines.h"

#include "indexer/readers/text/scan.h"

enum {
    WINDOW_BYTES = 128 * 1024,
};

void lines_open(struct lines *lines, const char *path, uint64_t file_size, uint64_t offset)
{
    *lines = (struct lines){.window.usual_length = WINDOW_BYTES, .next = offset};
    window_open(&lines->window, path, file_size);
}

void lines_close(struct lines *lines)
{
    window_free(&lines->window);
}

/* What the window holds from the next line on, as far as a line may reach. */
static inline struct text in_view(const struct lines *lines)
{
    const struct window *window = &lines->window;
    if (lines->next >= window_end(window) || lines->next < window->start) {
        return (struct text){"", 0};
    }
    size_t available = window_end(window) - lines->next;
    return (struct text){(const char *)window->bytes + (lines->next - window->start),
                         available < MAX_LINE_BYTES ? available : MAX_LINE_BYTES};
}

/* Up to the next line feed, or as much as a line may hold. */
static inline bool next_piece(struct lines *lines, struct line *line)
{
    struct text view = in_view(lines);
    const char *feed = memchr(view.data, '\n', view.length);
    if (!feed) {
        window_cover(&lines->window, lines->next, MAX_LINE_BYTES);
        view = in_view(lines);
        feed = memchr(view.data, '\n', view.length);
    }
    *line = (struct line){
        .text = {view.data, feed ? (size_t)(feed - view.data) : view.length},
        .offset = lines->next,
        .is_unfinished = !feed,
        .is_too_long = !feed && view.length == MAX_LINE_BYTES,
    };
    lines->next += line->text.length + (feed != NULL);
    lines->is_in_long_line = line->is_too_long;
    return view.length > 0;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\r' || character == '\t';
}

bool lines_next(struct lines *lines, struct line *line)
{
    while (lines->is_in_long_line) {
        if (!next_piece(lines, line)) {
            return false;
        }
    }
    if (!next_piece(lines, line)) {
        return false;
    }
    struct scan scan = scan_of(line->text);
    scan_literal(&scan, BYTE_ORDER_MARK);
    while (scan.end > scan.at && is_blank(scan.end[-1])) {
        scan.end--;
    }
    line->text = text_between(scan.at, scan.end);
    return true;
}
