#include "indexer/readers/text_file.h"

#include "common/io.h"
#include "indexer/readers/folder.h"

enum {
    SAMPLE_BYTES = 4,
    PREFIX_SEARCH_BYTES = 64,
};

size_t byte_order_mark_length(const char *string)
{
    return starts_with(string, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
}

static bool has_utf16_mark(const char *bytes)
{
    return starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff");
}

/* Without a mark it shows in ASCII, of which every other byte is NUL. */
static bool is_utf16(const char *bytes, size_t length)
{
    return length >= SAMPLE_BYTES &&
           (has_utf16_mark(bytes) ||
            (!bytes[0] == !bytes[2] && !bytes[1] == !bytes[3] && !bytes[0] != !bytes[1]));
}

void read_text_start(const char *path, char *start, size_t size)
{
    size_t length = read_file_start(path, start, size - 1);
    start[length] = '\0';
    bool is_wide = is_utf16(start, length);
    size_t kept = 0;
    for (size_t i = has_utf16_mark(start) ? 2 : byte_order_mark_length(start); i < length; i++) {
        start[kept] = start[i];
        kept += !is_wide || start[i];
    }
    start[kept] = '\0';
}

bool text_file_starts_with(const char *path, const char *prefix)
{
    char start[PREFIX_SEARCH_BYTES];
    read_text_start(path, start, sizeof start);
    return starts_with(start + strspn(start, " \t\r\n"), prefix);
}

bool check_encoding(struct location file, struct error *error)
{
    char start[SAMPLE_BYTES];
    return !is_utf16(start, read_file_start(file.path, start, sizeof start)) ||
           error_set(error, "%s is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8",
                     file.name);
}

char *read_text_file(struct location file, size_t limit, struct pool *pool, struct error *error)
{
    struct buffer contents = {0};
    if (!check_encoding(file, error) ||
        !read_file_as(file.path, file.name, limit, &contents, error)) {
        buffer_free(&contents);
        return NULL;
    }
    char *text = pool_adopt(pool, buffer_release(&contents));
    return text + byte_order_mark_length(text);
}
