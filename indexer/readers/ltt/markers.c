#include "indexer/readers/ltt/markers.h"

static uint8_t size_in_c(const char *modifiers, char conversion, struct c_sizes sizes)
{
    if (conversion == 'p' || conversion == 'c') {
        return conversion == 'p' ? sizes.of_pointer : 1;
    }
    switch (modifiers[0]) {
    case 'h':
        return modifiers[1] == 'h' ? 1 : 2;
    case 'l':
        return modifiers[1] == 'l' ? 8 : sizes.of_long;
    case 'L':
        return 8;
    case 'z':
    case 'Z':
    case 't':
        return sizes.of_size_t;
    default:
        return sizes.of_int;
    }
}

/* What follows '#' says how the value is stored, and overrides its C type. */
static void apply_storage(const char *at, struct c_sizes sizes, struct marker_field *field)
{
    for (; *at != '%'; at++) {
        if (*at >= '1' && *at <= '8') {
            field->size = (uint8_t)(*at - '0');
        } else if (*at == 'n') {
            field->is_network_order = true;
        } else if (strchr("diuxXop", *at)) {
            field->is_signed = *at == 'd' || *at == 'i';
            field->size = *at == 'p' ? sizes.of_pointer : field->size;
        }
    }
}

/* `at` is on a '#' or '%'. Returns what follows the conversion, or NULL if there is none. */
static const char *parse_conversion(const char *at, struct c_sizes sizes,
                                    struct marker_field *field)
{
    const char *percent = strchr(at, '%');
    if (!percent) {
        return NULL;
    }
    const char *modifiers = percent + 1 + strspn(percent + 1, "-+ #.0123456789");
    const char *conversion = modifiers + strspn(modifiers, "hlLzZt");
    *field = (struct marker_field){0};
    if (*conversion == 's') {
        return conversion + 1;
    }
    if (!*conversion || !strchr("cdiouxXp", *conversion)) {
        return NULL;
    }
    field->size = size_in_c(modifiers, *conversion, sizes);
    field->is_signed = *conversion == 'd' || *conversion == 'i';
    apply_storage(at, sizes, field);
    bool is_sized = field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8;
    return is_sized ? conversion + 1 : NULL;
}

/* The first word, less a legend such as that of "rw(SYNC,AHEAD)". */
static const char *field_name(const char *at, size_t index, struct pool *pool)
{
    at += strspn(at, " ,");
    size_t length = strcspn(at, " (#%");
    return length ? pool_text(pool, at, length) : pool_adopt(pool, xasprintf("field%zu", index));
}

bool marker_is_too_wide(const char *format)
{
    size_t count = 0;
    for (; (format = strchr(format, '%')); format++) {
        count++;
    }
    return count > MAX_MARKER_FIELDS;
}

struct marker *marker_new(const char *name, const char *format, struct c_sizes sizes,
                          const struct producer *producer, struct catalog *catalog,
                          struct pool *pool)
{
    struct marker_field layout[MAX_MARKER_FIELDS];
    struct field fields[MAX_MARKER_FIELDS];
    struct marker marker = {.widest = 1};
    size_t count = 0;
    for (const char *mark; (mark = strpbrk(format, "#%")); count++) {
        const char *rest =
            count < MAX_MARKER_FIELDS ? parse_conversion(mark, sizes, &layout[count]) : NULL;
        if (!rest) {
            return NULL;
        }
        uint8_t size = layout[count].size;
        fields[count] =
            (struct field){field_name(format, count, pool), size ? FIELD_INTEGER : FIELD_TEXT,
                           false, (uint8_t)(size * 8)};
        marker.widest = size > marker.widest ? size : marker.widest;
        format = rest;
    }
    marker.type = catalog_add_type(catalog, producer, name, fields, count);
    marker.fields = count ? pool_copy(pool, layout, count * sizeof *layout) : NULL;
    return pool_copy(pool, &marker, sizeof marker);
}
