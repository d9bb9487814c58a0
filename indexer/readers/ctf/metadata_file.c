/* Gets the text out of a metadata file, which may be in packets, and picks its language. */
#include "indexer/readers/ctf/metadata.h"
#include "indexer/readers/integers.h"

enum {
    PACKET_MAGIC = 0x75d11d57,
    CONTENT_SIZE_AT = 24,
    PACKET_SIZE_AT = 28,
    SCHEMES_AT = 32, /* of compression, encryption and checksum */
    MAJOR_AT = 35,
    SHORT_HEADER_BYTES = 37,
    LONG_HEADER_BYTES = 44,
};

static uint32_t load32(const char *bytes, bool is_big)
{
    return (uint32_t)load_integer((const uint8_t *)bytes, sizeof(uint32_t), is_big);
}

static bool has_magic(struct text file, bool is_big)
{
    return file.length >= sizeof(uint32_t) && load32(file.data, is_big) == PACKET_MAGIC;
}

static struct text after(struct text text, size_t skipped)
{
    return (struct text){text.data + skipped, text.length - skipped};
}

/* How far it is from the start of `rest` to the next magic number, or else to its end. */
static size_t distance_to_next(struct text rest, bool is_big)
{
    const uint32_t magic = is_big ? htobe32(PACKET_MAGIC) : htole32(PACKET_MAGIC);
    const char *next = memmem(rest.data + 1, rest.length - 1, &magic, sizeof magic);
    return next ? (size_t)(next - rest.data) : rest.length;
}

/* Appends the content of the packet that `rest` starts with. Returns what is wrong, or NULL. */
static const char *unpack_packet(struct text rest, bool is_big, struct buffer *text, size_t *size)
{
    if (rest.length < SHORT_HEADER_BYTES) {
        return "the file ends inside a packet header";
    }
    bool is_long = rest.data[MAJOR_AT] == 2 && rest.length >= LONG_HEADER_BYTES &&
                   memcmp(rest.data + SHORT_HEADER_BYTES, "\0\0\0", 3) == 0;
    size_t header = is_long ? LONG_HEADER_BYTES : SHORT_HEADER_BYTES;
    size_t content = load32(rest.data + CONTENT_SIZE_AT, is_big) / 8;
    *size = load32(rest.data + PACKET_SIZE_AT, is_big) / 8;
    if (!has_magic(rest, is_big) || content < SHORT_HEADER_BYTES || *size < content) {
        return "a packet header is not valid";
    }
    if (rest.data[SCHEMES_AT] != 0 || rest.data[SCHEMES_AT + 1] != 0) {
        return "a packet is compressed or encrypted";
    }
    bool is_cut = content > rest.length;
    size_t end = is_cut ? distance_to_next(rest, is_big) : content;
    if (end > header) {
        buffer_append(text, rest.data + header, end - header);
    }
    return is_cut ? "the file ends inside a packet" : NULL;
}

static void unpack_packets(struct ctf_metadata *metadata, struct text file, struct buffer *text)
{
    bool is_big = has_magic(file, true);
    metadata->order = is_big ? ORDER_BIG : ORDER_LITTLE;
    for (size_t at = 0, size = 0; at < file.length; at += size) {
        struct text rest = after(file, at);
        if (rest.length < sizeof(uint32_t) && memcmp(rest.data, file.data, rest.length) != 0) {
            return; /* a stray newline or the like */
        }
        const char *problem = unpack_packet(rest, is_big, text, &size);
        if (problem) {
            ctf_note_damage(metadata, "offset %zu: %s", at, problem);
            size = distance_to_next(rest, is_big);
            /* So that no declaration is pieced together across the hole. */
            buffer_append_string(text, size < rest.length ? "\n?\n" : "");
        }
    }
}

/* Without what editors and transfers add at either end. */
static struct text trim(struct text text)
{
    if (text_starts_with(text, BYTE_ORDER_MARK)) {
        text = after(text, strlen(BYTE_ORDER_MARK));
    }
    while (text.length > 0 && (uint8_t)text.data[text.length - 1] <= ' ') {
        text.length--;
    }
    return text;
}

static bool is_json(struct text text)
{
    size_t at = 0;
    while (at < text.length && text.data[at] && strchr(" \t\r\n", text.data[at])) {
        at++;
    }
    return at < text.length && text.data[at] == CTF_RECORD_SEPARATOR;
}

bool ctf_metadata_is_likely(struct text start)
{
    static const char *const signs[] = {"/* CTF", "typealias", "byte_order"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (memmem(start.data, start.length, signs[i], strlen(signs[i]))) {
            return true;
        }
    }
    return has_magic(start, false) || has_magic(start, true) || is_json(trim(start));
}

struct ctf_metadata *ctf_metadata_parse(struct text contents)
{
    struct ctf_metadata *metadata = xcalloc(1, sizeof *metadata);
    struct buffer unpacked = {0};
    if (has_magic(contents, false) || has_magic(contents, true)) {
        unpack_packets(metadata, contents, &unpacked);
        contents.data = buffer_string(&unpacked);
        contents.length = unpacked.length;
    }
    contents = trim(contents);
    metadata->version = is_json(contents) ? 2 : 1;
    if (contents.length == 0) {
        ctf_note_damage(metadata, "offset 0: the file is empty");
    } else if (contents.length >= 2 && (memcmp(contents.data, "\xff\xfe", 2) == 0 ||
                                        memcmp(contents.data, "\xfe\xff", 2) == 0)) {
        ctf_note_damage(metadata, "offset 0: the text is in UTF-16; save it as UTF-8");
    } else if (metadata->version == 2) {
        ctf_parse_json(metadata, contents);
    } else {
        ctf_parse_tsdl(metadata, contents);
    }
    buffer_free(&unpacked);
    return metadata;
}
