#include "indexer/symbols/kallsyms.h"

#include <stdlib.h>

#include "common/io.h"
#include "indexer/symbols/ranges.h"

#define BLANKS " \t\r"

/* The table has no sizes, so a function reaches to the next symbol, but no further than these. */
enum {
    LAST_FUNCTION_BYTES = 4096,
    MODULE_FUNCTION_BYTES = 128 * 1024,
};

enum {
    LARGEST_FILE = 256 * 1024 * 1024,
    SMALLEST_PAGE = 4096,
};

struct symbol {
    uint64_t address;
    const char *name;
    const char *module; /* NULL in the core kernel */
    char type;
};

struct kallsyms {
    struct buffer contents;       /* cut into the symbols' strings */
    ARRAY(struct symbol) symbols; /* by address */
    struct ranges functions;      /* numbered by symbol */
    uint64_t shift;               /* from the table's addresses to the trace's */
    bool is_anchored;
    bool is_other_kernel;
};

static char *cut_word(char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS);
    *rest = word + strcspn(word, BLANKS);
    if (**rest) {
        *(*rest)++ = 0;
    }
    return word;
}

/* ADDRESS TYPE NAME, and then [MODULE] for what is not in the core kernel. */
static bool parse_line(struct kallsyms *table, char *line)
{
    const char *address = cut_word(&line);
    const char *type = cut_word(&line);
    const char *name = cut_word(&line);
    char *module = cut_word(&line);
    size_t digits = strspn(address, "0123456789abcdefABCDEF");
    char *module_end = strchr(module, ']');
    if (address[digits] || digits < 8 || digits > 16 || strlen(type) != 1 ||
        (*module && (*module != '[' || !module_end))) {
        return !*address;
    }
    if (module_end) {
        *module_end = 0;
    }
    /* An assembler's own labels lie inside functions. */
    if (*name && *name != '$' && !starts_with(name, ".L")) {
        *ARRAY_ADD(table->symbols) = (struct symbol){strtoull(address, NULL, 16), name,
                                                     module_end ? module + 1 : NULL, *type};
    }
    return true;
}

static bool is_code(const struct symbol *symbol)
{
    return strchr("tTwW", symbol->type) != NULL;
}

static bool parse(struct kallsyms *table, struct error *error)
{
    const char *text = buffer_string(&table->contents);
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff")) {
        return error_set(error, "it is in UTF-16; save it as UTF-8");
    }
    if (strlen(text) != table->contents.length) {
        return error_set(error, "it is not text, as a copy of /proc/kallsyms is");
    }
    char *rest =
        table->contents.data + (starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    for (size_t number = 1; rest; number++) {
        if (!parse_line(table, strsep(&rest, line_end))) {
            return error_set(error, "line %zu is not ADDRESS TYPE NAME, as in /proc/kallsyms",
                             number);
        }
    }
    bool has_code = false;
    for (size_t i = 0; i < table->symbols.count; i++) {
        if (is_code(&table->symbols.items[i])) {
            has_code = true;
            if (table->symbols.items[i].address) {
                return true;
            }
        }
    }
    return error_set(error, has_code ? "every address is zero, as kernel.kptr_restrict makes them; "
                                       "copy /proc/kallsyms as root"
                                     : "it lists no functions; copy /proc/kallsyms with cat");
}

static const struct symbol *find_core_symbol(const struct kallsyms *table, struct text name)
{
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct symbol *symbol = &table->symbols.items[i];
        if (!symbol->module && text_equals(text_of(symbol->name), name)) {
            return symbol;
        }
    }
    return NULL;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* Code made at run time is listed as one module, though each piece lies apart. */
static bool is_generated(const char *module)
{
    return strcmp(module, "bpf") == 0 || starts_with(module, "__builtin__");
}

/* `next` is the first symbol at a higher address, or NULL. */
static uint64_t size_of(const struct symbol *symbol, const struct symbol *next)
{
    if (!next) {
        return LAST_FUNCTION_BYTES;
    }
    uint64_t gap = next->address - symbol->address;
    bool is_followed = !symbol->module && !next->module;
    if (symbol->module && next->module) {
        is_followed = strcmp(symbol->module, next->module) == 0 && is_code(next) &&
                      !is_generated(symbol->module) && gap <= MODULE_FUNCTION_BYTES;
    }
    return is_followed || gap < LAST_FUNCTION_BYTES ? gap : LAST_FUNCTION_BYTES;
}

static enum rank rank_of(const struct symbol *symbol)
{
    /* These mark the ends of sections, and share an address with a function. */
    if (strstr(symbol->name, "_text_start") || strstr(symbol->name, "_text_end")) {
        return RANK_LAST_RESORT;
    }
    /* A system call without arguments has one body for both widths, and most callers are 64-bit. */
    if (starts_with(symbol->name, "__ia32_")) {
        return RANK_LAST_RESORT;
    }
    return symbol->type == 'T' ? RANK_GLOBAL : symbol->type == 't' ? RANK_LOCAL : RANK_WEAK;
}

static void list_functions(struct kallsyms *table)
{
    struct symbol *symbols = table->symbols.items;
    size_t count = table->symbols.count;
    qsort(symbols, count, sizeof *symbols, compare_symbols);
    const struct symbol *text_end = find_core_symbol(table, text_of("_etext"));
    for (size_t i = 0, next = 0; i < count; i++) {
        const struct symbol *symbol = &symbols[i];
        while (next < count && symbols[next].address <= symbol->address) {
            next++;
        }
        bool is_past_text = !symbol->module && text_end && symbol->address >= text_end->address;
        if (is_code(symbol) && symbol->address && !is_past_text) {
            uint64_t end = symbol->address + size_of(symbol, next < count ? &symbols[next] : NULL);
            ranges_add(&table->functions, (struct range){symbol->address, end, symbol->name,
                                                         (uint32_t)i, .rank = rank_of(symbol)});
        }
    }
    ranges_sort(&table->functions);
}

struct kallsyms *kallsyms_read(const char *path, struct error *error)
{
    struct kallsyms *table = xcalloc(1, sizeof *table);
    if (read_file(path, LARGEST_FILE, &table->contents, error)) {
        if (parse(table, error)) {
            list_functions(table);
            return table;
        }
        error_wrap(error, "cannot use %s as kallsyms", path);
    }
    kallsyms_free(table);
    return NULL;
}

void kallsyms_free(struct kallsyms *table)
{
    if (table) {
        buffer_free(&table->contents);
        free(table->symbols.items);
        free(table->functions.items);
        free(table);
    }
}

void kallsyms_anchor(struct kallsyms *table, struct text name, uint64_t address)
{
    /* A recorder that may not see the kernel's addresses writes 0. */
    const struct symbol *symbol = address && name.data ? find_core_symbol(table, name) : NULL;
    if (symbol) {
        uint64_t shift = address - symbol->address;
        /* A boot moves the kernel by whole pages, and all of it alike. */
        table->is_other_kernel |=
            shift % SMALLEST_PAGE != 0 || (table->is_anchored && shift != table->shift);
        table->shift = shift;
        table->is_anchored = true;
    }
}

void kallsyms_transfer_anchor(struct kallsyms *table, struct codec *codec)
{
    struct kallsyms none = {0};
    table = table ? table : &none;
    TRANSFER(codec, table->shift);
    TRANSFER_FLAG(codec, table->is_anchored);
    TRANSFER_FLAG(codec, table->is_other_kernel);
}

struct kernel_place kallsyms_find(const struct kallsyms *table, uint64_t address)
{
    if (table->is_other_kernel) {
        return (struct kernel_place){
            .problem = "the --kallsyms file is from another kernel; give the traced machine's"};
    }
    address -= table->shift;
    const struct range *function = ranges_find(&table->functions, address);
    const char *module = function ? table->symbols.items[function->number].module : NULL;
    if (table->shift && (!function || module)) {
        return (struct kernel_place){
            .problem = "the --kallsyms file is from another boot, so it cannot name the functions "
                       "of modules; copy /proc/kallsyms in the boot that is traced"};
    }
    if (!function) {
        return (struct kernel_place){0};
    }
    return (struct kernel_place){function->name, address - function->start, module, NULL};
}
