/* A copy of /proc/kallsyms, and then addresses in it. libelf and libdw parse the rest. */
#include <stdlib.h>

#include "indexer/symbols/symbols.h"
#include "tests/fuzz/fuzz.h"

static const char *const seeds[] = {
    "ffffffff81000000 T _text\n"
    "ffffffff81000000 T __irqentry_text_start\n"
    "ffffffff81000100 t work\n"
    "ffffffff81000100 W __ia32_work\n"
    "ffffffff81000180 t .L1\n"
    "ffffffff81000400 T _etext\n"
    "ffffffff82000000 D data\n"
    "ffffffffc0000000 t probe\t[lttng_tracer]\n"
    "ffffffffc0000040 T other\t[lttng_tracer]\n"
    "ffffffffc0100000 t program\t[bpf]\n",
    "\xef\xbb\xbf"
    "c0008000 T stext\r\n\r\nc0008040 t $a\r\nbf000000 t caf\xe9 [m]\r\n",
};

void fuzz_make_seeds(void)
{
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        fuzz_add_seed(text_of(seeds[i]));
    }
}

static void look_up(struct symbols *symbols, uint64_t address)
{
    struct code_place place = symbols_find_in_kernel(symbols, address);
    fuzz_check(!place.function.data || (!place.problem.data && is_valid_utf8(place.function)));
    fuzz_check(!place.module.data || is_valid_utf8(place.module));
}

/* Around the address that begins each line, which then also stands for where `_text` was. */
static void look_up_all(struct symbols *symbols, const char *table, bool moves)
{
    for (const char *line = table; line; line = strchr(line + 1, '\n')) {
        uint64_t address = strtoull(line, NULL, 16);
        if (moves) {
            symbols_anchor_kernel(symbols, text_of("_text"), address + 0x200000);
        }
        look_up(symbols, address - 1);
        look_up(symbols, address);
        look_up(symbols, address + 0x200001);
    }
}

bool fuzz_try(struct text input)
{
    struct error error = {""};
    struct symbols *symbols =
        symbols_new(&(struct symbols_options){.kallsyms = fuzz_write_file(input)}, &error);
    if (!symbols) {
        fuzz_check(error.message[0] != '\0');
        return false;
    }
    char *table = xstrndup(input.data, input.length);
    look_up_all(symbols, table, false);
    look_up_all(symbols, table, true);
    free(table);
    symbols_free(symbols);
    return true;
}
