#include "indexer/readers/gprofng/xml.h"

#include <ctype.h>
#include <errno.h>
#include <expat.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/library.h"
#include "common/memory.h"
#include "common/text.h"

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
    NS_PER_SECOND = 1000000000,
    /* Some 60 years, so that a sum of a few times cannot overflow. */
    MAX_SECONDS = 2000000000,
};

struct document {
    XML_Parser parser;
    element_handler *handler;
    void *context;
    struct buffer line, mended;
    struct buffer name, attributes, text; /* of the element that is still to be given */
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

static void mend(const char *line, struct buffer *out)
{
    bool is_in_tag = false;
    bool is_in_value = false;
    for (const char *at = line; *at; at++) {
        bool is_markup = false;
        if (*at == '<' && !is_in_tag) {
            is_markup = is_in_tag = isalpha((unsigned char)at[1]) || at[1] == '/';
        } else if (*at == '"' && is_in_tag) {
            is_markup = !is_in_value || follows_value(at + 1);
            is_in_value ^= is_markup;
        } else if (is_in_tag && !is_in_value) {
            is_markup = true;
            is_in_tag = *at != '>';
        }
        if (!is_markup && (strchr("<>\"\t\n", *at) || (*at == '&' && !begins_entity(at)))) {
            buffer_printf(out, "&#%d;", *at);
        } else {
            buffer_append_char(out, (char)((unsigned char)*at < ' ' ? ' ' : *at));
        }
    }
}

static bool parse_line(struct document *document)
{
    struct buffer *mended = &document->mended;
    mended->length = 0;
    buffer_append_string(mended, "<line>");
    mend(buffer_string(&document->line), mended);
    /* It makes expat report all that came before, and a tag that the line leaves unfinished. */
    buffer_append_string(mended, "<line/>");

    XML_Parser parser = document->parser;
    expat.ParserReset(parser, ENCODING);
    expat.SetUserData(parser, document);
    expat.SetElementHandler(parser, on_start, on_end);
    expat.SetCharacterDataHandler(parser, on_text);
    bool is_parsed = expat.Parse(parser, mended->data, (int)mended->length, false) == XML_STATUS_OK;
    give_element(document);
    /* The end of an element that began on an earlier line. */
    return is_parsed || expat.GetErrorCode(parser) == XML_ERROR_TAG_MISMATCH;
}

/* Reads to a line break that follows a tag. False if the file or the limit comes first. */
static bool read_line(FILE *file, struct buffer *line)
{
    line->length = 0;
    char last = 0;
    for (int byte; line->length < MAX_LINE_BYTES && (byte = getc_unlocked(file)) != EOF;) {
        if (byte == '\n' && last == '>') {
            return true;
        }
        if (byte != 0 && byte != '\r' && (last || !isspace(byte))) {
            buffer_append_char(line, (char)byte);
            last = (char)(byte == ' ' ? last : byte);
        }
    }
    return last == '>';
}

int64_t xml_read(const char *path, element_handler *handler, void *context)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return 1;
    }
    struct document document = {expat.ParserCreate(ENCODING), handler, .context = context};
    int64_t bad_lines = !document.parser;
    while (document.parser && !feof(file) && !ferror(file)) {
        bad_lines += read_line(file, &document.line) ? !parse_line(&document)
                                                     : document.line.length > 0 || ferror(file);
    }
    fclose(file);
    expat.ParserFree(document.parser);
    buffer_free(&document.line);
    buffer_free(&document.mended);
    buffer_free(&document.name);
    buffer_free(&document.attributes);
    buffer_free(&document.text);
    return bad_lines;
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
