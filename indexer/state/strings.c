#include "indexer/state/strings.h"

#include <stdlib.h>

enum {
    /* Past this the remembered strings are dropped, and one that comes again is stored again. */
    MAX_REMEMBERED_BYTES = 16 * 1024 * 1024,
    BYTES_PER_ENTRY = 112,
};

void string_remember(struct machine *machine, struct text text)
{
    int64_t *id = xmalloc(sizeof *id);
    *id = ++machine->last_string_id;
    text_map_put(&machine->strings, text, id);
    machine->string_bytes += text.length + BYTES_PER_ENTRY;
}

int64_t string_id(struct machine *machine, struct text text)
{
    if (!text.data) {
        return UNKNOWN;
    }
    int64_t *id = text_map_get(&machine->strings, text);
    if (id) {
        return *id;
    }
    if (machine->string_bytes > MAX_REMEMBERED_BYTES) {
        strings_free(machine);
    }
    string_remember(machine, text);
    ADD_ROW(machine->rows, TABLE_STRINGS, name_row) =
        (struct name_row){machine->last_string_id, row_text(machine->rows, text)};
    return machine->last_string_id;
}

int64_t address_id(struct machine *machine, int64_t address)
{
    if (!is_known(address)) {
        return UNKNOWN;
    }
    char hex[sizeof "0x" + 2 * sizeof address];
    size_t first = sizeof hex;
    uint64_t digits = (uint64_t)address;
    do {
        hex[--first] = "0123456789abcdef"[digits % 16];
    } while (digits /= 16);
    hex[--first] = 'x';
    hex[--first] = '0';
    return string_id(machine, (struct text){hex + first, sizeof hex - first});
}

void strings_free(struct machine *machine)
{
    text_map_free(&machine->strings, free);
    machine->string_bytes = 0;
}
