#include "indexer/readers/gprofng/xml.h"

#include <ctype.h>
#include <errno.h>
#include <expat.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/library.h"
#include "common/memory.h"
#include "common/watch.h"
#include "indexer/readers/text_file.h"

/* Every byte is a character of it, so that paths in any encoding come through. */
#define ENCODING "ISO-8859-1"

#define EXPAT_FUNCTIONS(X)     \
    X(GetErrorCode)            \
    X(Parse)                   \
    X(ParserCreate)            \
    X(ParserFree)              \
    X(ParserReset)             \
    X(SetCharacterDataHandler) \
    X(SetElementHandler)       \
    X(SetUserData)

#define MEMBER(name) __typeof__(XML_##name) *(name);
static struct {
    EXPAT_FUNCTIONS(MEMBER)
} expat;

#define FUNCTION(name) {"XML_" #name, &expat.name},
static const struct library_function functions[] = {EXPAT_FUNCTIONS(FUNCTION)};

static struct library library = {
    .file = "libexpat.so.1",
    .purpose = "read gprofng experiments",
    .functions = functions,
    .function_count = COUNT_OF(functions),
};

enum {
    ESCAPE_BYTES = 4,
    MAX_LINE_BYTES = 4 * 1024 * 1024,
    /* It bounds nesting, and the tables that expat clears for every later line. */
    MAX_NAMES_IN_LINE = 4096,
    MAX_FILE_BYTES = 1024 * 1024 * 1024,
    /* Some 60 years, so that a sum of a few times cannot overflow. */
    MAX_SECONDS = 2000000000,
};

struct document {
    XML_Parser parser;
    element_handler *handler;
    void *context;
    struct buffer line, mended;
    struct buffer name, attributes, text; /* of the element that is still to be given */
    size_t elements_begun;                /* in this line */
    const char *exceeded;                 /* a limit that some line was over, or NULL */
};

/* What a line holds. */
struct markup {
    size_t elements, attributes;
};

bool xml_load(struct error *error)
{
    return library_load(&library, error);
}

/* The collector writes a byte that is not printable ASCII as %xx%. 0 if there is none here. */
static unsigned escaped_byte(const char *text, size_t length)
{
    if (length < ESCAPE_BYTES || text[0] != '%' || !isxdigit((unsigned char)text[1]) ||
        !isxdigit((unsigned char)text[2]) || text[3] != '%') {
        return 0;
    }
    unsigned byte = (unsigned)strtoul(text + 1, NULL, 16);
    return byte < ' ' || byte > '~' ? byte : 0;
}

/* Undoes that, and expat's conversion to UTF-8. */
static void append_original(struct buffer *out, const char *utf8, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned byte = (unsigned char)utf8[i];
        unsigned escaped = escaped_byte(utf8 + i, length - i);
        if (escaped) {
            byte = escaped;
            i += ESCAPE_BYTES - 1;
        } else if ((byte & 0xfe) == 0xc2 && i + 1 < length) {
            byte = byte << 6 | ((unsigned char)utf8[++i] & 0x3f);
        }
        buffer_append_char(out, (char)byte);
    }
}

static void give_element(struct document *document)
{
    if (document->name.length > 0) {
        const struct element element = {buffer_string(&document->name),
                                        buffer_string(&document->attributes),
                                        buffer_string(&document->text)};
        document->handler(document->context, &element);
    }
    document->name.length = document->attributes.length = document->text.length = 0;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct document *document = context;
    give_element(document);
    document->elements_begun++;
    buffer_append_string(&document->name, name);
    for (; *attributes; attributes++) {
        append_original(&document->attributes, *attributes, strlen(*attributes) + 1);
    }
}

static void on_end(void *document, const char *name)
{
    (void)name;
    give_element(document);
}

static void on_text(void *context, const char *text, int length)
{
    append_original(&((struct document *)context)->text, text, (size_t)length);
}

static bool begins_entity(const char *at)
{
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < sizeof entities / sizeof *entities; i++) {
        if (starts_with(at, entities[i])) {
            return true;
        }
    }
    return false;
}

/* Whether a quote with this after it ends a value, and is not part of it. */
static bool follows_value(const char *after)
{
    size_t spaces = strspn(after, " \t\n");
    after += spaces;
    size_t name = strspn(after, "abcdefghijklmnopqrstuvwxyz_0123456789");
    return *after == '>' || starts_with(after, "/>") ||
           (spaces > 0 && name > 0 && starts_with(after + name, "=\""));
}

static struct markup mend(const char *line, struct buffer *out)
{
    struct markup markup = {0};
    bool is_in_tag = false;
    bool is_in_value = false;
    for (const char *at = line; *at; at++) {
        bool is_markup = false;
        if (*at == '<' && !is_in_tag) {
            is_markup = is_in_tag = isalpha((unsigned char)at[1]) || at[1] == '/';
            markup.elements += is_in_tag && at[1] != '/';
        } else if (*at == '"' && is_in_tag) {
            is_markup = !is_in_value || follows_value(at + 1);
            is_in_value ^= is_markup;
        } else if (is_in_tag && !is_in_value) {
            is_markup = true;
            is_in_tag = *at != '>';
            markup.attributes += *at == '=';
        }
        if (!is_markup && (strchr("<>\"\t\n", *at) || (*at == '&' && !begins_entity(at)))) {
            buffer_printf(out, "&#%d;", *at);
        } else {
            buffer_append_char(out, (char)((unsigned char)*at < ' ' ? ' ' : *at));
        }
    }
    return markup;
}

static bool parse_line(struct document *document)
{
    struct buffer *mended = &document->mended;
    mended->length = 0;
    buffer_append_string(mended, "<line>");
    struct markup markup = mend(buffer_string(&document->line), mended);
    if (markup.elements + markup.attributes > MAX_NAMES_IN_LINE) {
        document->exceeded = "4,096 elements and attributes";
        return false;
    }
    /* It makes expat report all that came before, and a tag that the line leaves unfinished. */
    buffer_append_string(mended, "<line/>");

    XML_Parser parser = document->parser;
    document->elements_begun = 0;
    expat.ParserReset(parser, ENCODING);
    expat.SetUserData(parser, document);
    expat.SetElementHandler(parser, on_start, on_end);
    expat.SetCharacterDataHandler(parser, on_text);
    bool is_parsed = expat.Parse(parser, mended->data, (int)mended->length, false) == XML_STATUS_OK;
    give_element(document);
    /* The end of an element from an earlier line stops expat, which is no loss if nothing follows.
     */
    return is_parsed || (expat.GetErrorCode(parser) == XML_ERROR_TAG_MISMATCH &&
                         document->elements_begun > markup.elements);
}

/* Reads to a line break that follows a tag. False if it is too long, or the file ends elsewhere. */
static bool read_line(FILE *file, struct document *document)
{
    struct buffer *line = &document->line;
    line->length = 0;
    bool is_too_long = false;
    char last = 0;
    for (int byte; (byte = getc_unlocked(file)) != EOF && (byte != '\n' || last != '>');) {
        if (byte == 0 || byte == '\r' || (!last && isspace(byte))) {
            continue;
        }
        last = (char)(byte == ' ' ? last : byte);
        is_too_long = line->length == MAX_LINE_BYTES;
        if (is_too_long) {
            document->exceeded = "4 MiB";
        } else {
            buffer_append_char(line, (char)byte);
        }
    }
    return last == '>' && !is_too_long;
}

static bool read_lines(FILE *file, const char *name, struct document *document, int64_t *bad_lines,
                       struct error *error)
{
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && status.st_size > MAX_FILE_BYTES) {
        return error_set(error, "%s is over the limit of 1 GiB", name);
    }
    while (!feof(file)) {
        bool is_whole = read_line(file, document);
        if (ferror(file)) {
            return error_set_errno(error, "cannot read %s", name);
        }
        *bad_lines += is_whole ? !parse_line(document) : document->line.length > 0;
    }
    return *bad_lines == 0 || error_set(error, "%" PRId64 " line%s of %s cannot be read%s%s",
                                        *bad_lines, *bad_lines == 1 ? "" : "s", name,
                                        document->exceeded ? ": one is over the limit of " : "",
                                        document->exceeded ? document->exceeded : "");
}

bool xml_read(struct location file, element_handler *handler, void *context, int64_t *bad_lines,
              struct error *error)
{
    *bad_lines = 0;
    if (!check_encoding(file, error)) {
        return false;
    }
    int fd = watch_open(file.path);
    FILE *input = fd < 0 ? NULL : fdopen(fd, "rb");
    if (!input) {
        return error_set_errno(error, "cannot open %s", file.name);
    }
    struct document document = {expat.ParserCreate(ENCODING), handler, .context = context};
    bool is_whole = document.parser ? read_lines(input, file.name, &document, bad_lines, error)
                                    : error_set(error, "no memory is left to read %s", file.name);
    if (ferror(input)) {
        watch_failure(file.path);
    }
    fclose(input);
    expat.ParserFree(document.parser);
    buffer_free(&document.line);
    buffer_free(&document.mended);
    buffer_free(&document.name);
    buffer_free(&document.attributes);
    buffer_free(&document.text);
    return is_whole;
}

const char *attribute(const struct element *element, const char *name)
{
    for (const char *at = element->attributes; *at;) {
        const char *value = at + strlen(at) + 1;
        if (strcmp(at, name) == 0) {
            return value;
        }
        at = value + strlen(value) + 1;
    }
    return "";
}

bool attribute_is(const struct element *element, const char *name, const char *value)
{
    return strcmp(attribute(element, name), value) == 0;
}

int64_t number_attribute(const struct element *element, const char *name, int64_t absent)
{
    const char *text = attribute(element, name);
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    return end == text || *end || errno ? absent : (int64_t)number;
}

int64_t time_attribute(const struct element *element, const char *name, int64_t absent)
{
    const char *text = attribute(element, name);
    char *at = NULL;
    long long seconds = strtoll(text, &at, 10);
    if (!isdigit((unsigned char)*text) || seconds > MAX_SECONDS) {
        return absent;
    }
    int64_t ns = seconds * NS_PER_SECOND;
    at += *at == '.';
    for (int64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)*at); unit /= 10) {
        ns += (*at++ - '0') * unit;
    }
    return *at ? absent : ns;
}
