#include "indexer/symbols/symbols.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "common/library.h"
#include "indexer/symbols/binary.h"
#include "indexer/symbols/functions.h"
#include "indexer/symbols/kallsyms.h"
#include "indexer/symbols/paths.h"

#define DELETED " (deleted)"

/*
 * Binaries stay open until their weights pass the budget. The limits on one weight keep between
 * 16 and 512 open, so that a huge program is not read again after each call into a library.
 */
enum {
    BUDGET = 512 * 1024 * 1024,
    LEAST_WEIGHT = BUDGET / 512,
    MOST_WEIGHT = BUDGET / 16,
};

/* What is kept for each binary that was ever asked about. */
struct entry {
    struct wanted wanted;
    bool is_file;
    bool is_unusable;
    char *problem;         /* valid UTF-8, or NULL */
    struct binary *binary; /* NULL while it is closed */
    uint64_t last_use;
};

typedef char *demangler(const char *name, char *out, size_t *length, int *status);

struct symbols {
    struct search search;
    struct kallsyms *kallsyms;     /* NULL if none was given */
    const struct text_map *copies; /* may be NULL */
    struct text_map entries;
    ARRAY(struct entry *) open;
    uint64_t open_weight;
    uint64_t uses;
    demangler *demangle; /* NULL without libstdc++ */
    bool has_sought_demangler;
    struct buffer scratch, function, file, module;
};

static const char *reason_to_distrust(const struct symbols_options *options)
{
    struct utsname here;
    if (!options->hostname || !*options->hostname) {
        return "does not say which machine it is from";
    }
    if (uname(&here) != 0 || strcasecmp(here.nodename, options->hostname) != 0) {
        return "is from another machine";
    }
    return options->recorded_ns > 0 ? NULL : "does not say when it was recorded";
}

static bool check_sysroot(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return error_set_errno(error, "cannot use %s as the sysroot", path);
    }
    return S_ISDIR(status.st_mode) ||
           error_set(error, "cannot use %s as the sysroot: it is not a folder", path);
}

struct symbols *symbols_new(const struct symbols_options *options, struct error *error)
{
    if (options->sysroot && !check_sysroot(options->sysroot, error)) {
        return NULL;
    }
    struct kallsyms *kallsyms = NULL;
    if (options->kallsyms) {
        kallsyms = kallsyms_read(options->kallsyms, error);
        if (!kallsyms) {
            return NULL;
        }
    }
    const char *home = getenv("HOME");
    struct symbols *symbols = xcalloc(1, sizeof *symbols);
    symbols->kallsyms = kallsyms;
    symbols->copies = options->copies;
    symbols->search = (struct search){
        .sysroot = options->sysroot ? xstrdup(options->sysroot) : NULL,
        .perf_cache = home ? xasprintf("%s/.debug", home) : NULL,
        .distrust = reason_to_distrust(options),
        .recorded_ns = options->recorded_ns,
    };
    return symbols;
}

static void entry_free(void *value)
{
    struct entry *entry = value;
    binary_close(entry->binary);
    free(entry->wanted.path);
    free(entry->wanted.build_id);
    free(entry->problem);
    free(entry);
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols) {
        return;
    }
    text_map_free(&symbols->entries, entry_free);
    free(symbols->open.items);
    kallsyms_free(symbols->kallsyms);
    free(symbols->search.sysroot);
    free(symbols->search.perf_cache);
    buffer_free(&symbols->scratch);
    buffer_free(&symbols->function);
    buffer_free(&symbols->file);
    buffer_free(&symbols->module);
    free(symbols);
}

/* The kernel and the loader give such names to memory that no file backs. */
static bool names_a_file(const char *path)
{
    static const char *const others[] = {
        "[",     "//anon",      "/anon_hugepage", "/dev/zero",     "/memfd:",
        "/SYSV", "anon_inode:", "linux-vdso",     "linux-gate.so",
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (starts_with(path, others[i])) {
            return false;
        }
    }
    return true;
}

static struct entry *entry_new(const struct symbols *symbols,
                               const struct binary_identity *identity)
{
    struct entry *entry = xcalloc(1, sizeof *entry);
    struct wanted *wanted = &entry->wanted;
    wanted->path = path_from_text(identity->path);
    char *copy = path_from_text(identity->copy);
    wanted->copy = copy && symbols->copies ? text_map_get(symbols->copies, text_of(copy)) : NULL;
    free(copy);
    char *id = path_from_text(identity->build_id);
    if (id && id[strspn(id, "0")]) {
        wanted->build_id = id;
    } else {
        free(id);
    }
    size_t length = wanted->path ? strlen(wanted->path) : 0;
    if (length > strlen(DELETED) && strcmp(wanted->path + length - strlen(DELETED), DELETED) == 0) {
        wanted->path[length - strlen(DELETED)] = 0;
        wanted->is_deleted = true;
    }
    entry->is_file = wanted->path && names_a_file(wanted->path);
    return entry;
}

static struct entry *entry_for(struct symbols *symbols, const struct binary_identity *identity)
{
    struct buffer *key = &symbols->scratch;
    const struct text parts[] = {identity->path, identity->build_id, identity->copy};
    key->length = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buffer_append(key, parts[i].data, parts[i].data ? parts[i].length : 0);
        buffer_append_char(key, 0);
    }
    struct entry *entry = text_map_get(&symbols->entries, (struct text){key->data, key->length});
    if (!entry) {
        entry = entry_new(symbols, identity);
        text_map_put(&symbols->entries, (struct text){key->data, key->length}, entry);
    }
    return entry;
}

static uint64_t weight_of(const struct binary *binary)
{
    uint64_t bytes = binary_bytes(binary);
    return bytes < LEAST_WEIGHT ? LEAST_WEIGHT : bytes > MOST_WEIGHT ? MOST_WEIGHT : bytes;
}

static void close_least_recent(struct symbols *symbols)
{
    struct entry **open = symbols->open.items;
    size_t oldest = 0;
    for (size_t i = 1; i < symbols->open.count; i++) {
        oldest = open[i]->last_use < open[oldest]->last_use ? i : oldest;
    }
    symbols->open_weight -= weight_of(open[oldest]->binary);
    binary_close(open[oldest]->binary);
    open[oldest]->binary = NULL;
    open[oldest] = open[--symbols->open.count];
}

static struct text as_utf8(struct buffer *out, const char *bytes)
{
    if (!bytes) {
        return (struct text){0};
    }
    out->length = 0;
    text_append_utf8(out, bytes, strlen(bytes));
    return text_of(buffer_string(out));
}

static void set_problem(struct entry *entry, const struct error *error)
{
    if (entry->is_file && !entry->problem) {
        struct buffer problem = {0};
        as_utf8(&problem, error->message);
        entry->problem = buffer_release(&problem);
    }
}

static void open_binary(struct symbols *symbols, struct entry *entry)
{
    struct error error;
    /* perf's cache has the vDSO, by its build id. */
    bool can_be_found = entry->is_file || entry->wanted.build_id || entry->wanted.copy;
    entry->binary = can_be_found ? binary_open(&symbols->search, &entry->wanted, &error) : NULL;
    if (!entry->binary) {
        entry->is_unusable = true;
        set_problem(entry, &error);
        return;
    }
    if (entry->is_file && !binary_has_functions(entry->binary)) {
        error_set(&error, "%s has no symbols; install its debug file", entry->wanted.path);
        set_problem(entry, &error);
    }
    symbols->open_weight += weight_of(entry->binary);
    while (symbols->open_weight > BUDGET) {
        close_least_recent(symbols);
    }
    *ARRAY_ADD(symbols->open) = entry;
}

static struct entry *use_binary(struct symbols *symbols, const struct binary_identity *identity)
{
    struct entry *entry = entry_for(symbols, identity);
    entry->last_use = ++symbols->uses;
    if (!entry->binary && !entry->is_unusable) {
        open_binary(symbols, entry);
    }
    return entry;
}

/* NULL if the name is to stay as it is. The caller frees it. */
static char *demangled(struct symbols *symbols, const char *name)
{
    if (!starts_with(name, "_Z")) {
        return NULL;
    }
    if (!symbols->has_sought_demangler) {
        symbols->has_sought_demangler = true;
        const struct library_function demangle = {"__cxa_demangle", &symbols->demangle};
        struct library library = {"libstdc++.so.6", "demangle names", &demangle, 1, false};
        struct error ignored;
        library_load(&library, &ignored);
    }
    int status;
    return symbols->demangle ? symbols->demangle(name, NULL, NULL, &status) : NULL;
}

static struct text function_name(struct symbols *symbols, const struct range *function)
{
    symbols->scratch.length = 0;
    buffer_append(&symbols->scratch, function->name, strcspn(function->name, "@"));
    const char *symbol = buffer_string(&symbols->scratch);
    char *readable = demangled(symbols, symbol);
    as_utf8(&symbols->function, readable ? readable : symbol);
    free(readable);
    if (function->number == FUNCTION_STUB) {
        buffer_append_string(&symbols->function, "@plt");
    }
    return text_of(buffer_string(&symbols->function));
}

static struct text file_name(struct symbols *symbols, struct source_line line)
{
    if (!line.folder) {
        return as_utf8(&symbols->file, line.file);
    }
    symbols->scratch.length = 0;
    buffer_printf(&symbols->scratch, "%s/%s", line.folder, line.file);
    return as_utf8(&symbols->file, buffer_string(&symbols->scratch));
}

struct code_place symbols_find(struct symbols *symbols, const struct binary_identity *binary,
                               enum origin origin, uint64_t position)
{
    struct entry *entry = use_binary(symbols, binary);
    struct code_place place = {.problem = text_of(entry->problem)};
    uint64_t address;
    if (!entry->binary || !binary_address(entry->binary, origin, position, &address)) {
        return place;
    }
    const struct range *function = binary_function(entry->binary, address);
    if (function) {
        struct source_line line = binary_line(entry->binary, address);
        place.function = function_name(symbols, function);
        place.into_function = address - function->start;
        place.file = file_name(symbols, line);
        place.line = line.number;
    }
    return place;
}

bool symbols_has_fixed_address(struct symbols *symbols, const struct binary_identity *binary,
                               uint64_t address)
{
    struct entry *entry = use_binary(symbols, binary);
    return entry->binary && binary_address(entry->binary, ORIGIN_ADDRESS, address, &address);
}

void symbols_anchor_kernel(struct symbols *symbols, struct text name, uint64_t address)
{
    if (symbols->kallsyms) {
        kallsyms_anchor(symbols->kallsyms, name, address);
    }
}

void symbols_transfer(struct symbols *symbols, struct codec *codec)
{
    kallsyms_transfer_anchor(symbols->kallsyms, codec);
}

struct code_place symbols_find_in_kernel(struct symbols *symbols, uint64_t address)
{
    struct kernel_place place = {
        .problem = "the kernel's functions have no names; give --kallsyms with a copy of the "
                   "traced machine's /proc/kallsyms"};
    if (symbols->kallsyms) {
        place = kallsyms_find(symbols->kallsyms, address);
    }
    return (struct code_place){
        .function = as_utf8(&symbols->function, place.function),
        .into_function = place.into_function,
        .module = as_utf8(&symbols->module, place.module),
        .problem = text_of(place.problem),
    };
}
