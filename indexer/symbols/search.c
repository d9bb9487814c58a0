#include "indexer/symbols/search.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "indexer/symbols/paths.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
    PERF_ID_DIGITS = 40,
};

struct candidate {
    char *path;
    bool is_vouched_for; /* by the recorder, or by --sysroot */
};

/* Files that exist here, the likeliest first. */
struct candidates {
    const struct search *search;
    ARRAY(struct candidate) list;
};

static void candidates_free(struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->list.count; i++) {
        free(candidates->list.items[i].path);
    }
    free(candidates->list.items);
}

/* Takes over `path`, which may be NULL. */
static void add_here(struct candidates *candidates, char *path, bool is_vouched_for)
{
    if (path && (access(path, F_OK) == 0 || errno == EACCES)) {
        *ARRAY_ADD(candidates->list) = (struct candidate){path, is_vouched_for};
    } else {
        free(path);
    }
}

/* A path on the traced machine, which is taken over. */
static void add_traced(struct candidates *candidates, char *path)
{
    const char *sysroot = candidates->search->sysroot;
    /* Nothing says which folder a relative path began in. */
    bool is_absolute = path[0] == '/';
    if (sysroot) {
        char *found = path_inside(sysroot, path);
        char *other = found ? NULL : path_across_usr(path);
        add_here(candidates, other ? path_inside(sysroot, other) : found, is_absolute);
        free(other);
    }
    add_here(candidates, path, false);
}

static void add_by_exact_id(struct candidates *candidates, const char *id, int digits)
{
    char *name = xasprintf(".build-id/%.2s/%.*s", id, digits - 2, id + 2);
    add_traced(candidates, xasprintf(DEBUG_FOLDER "/%s", name));
    const char *cache = candidates->search->perf_cache;
    /* An old perf keeps the file itself where a new one keeps a folder. */
    static const char *const cached[] = {"/elf", "/vdso", "/debug", ""};
    for (size_t i = 0; cache && i < COUNT_OF(cached); i++) {
        add_here(candidates, xasprintf("%s/%s%s", cache, name, cached[i]), false);
    }
    add_traced(candidates, xasprintf(DEBUG_FOLDER "/%s.debug", name));
    free(name);
}

static bool is_zeros(const char *digits)
{
    return digits[strspn(digits, "0")] == 0;
}

static void add_by_id(struct candidates *candidates, const char *id)
{
    int digits = (int)strspn(id, "0123456789abcdef");
    if (digits <= 2 || id[digits]) {
        return;
    }
    add_by_exact_id(candidates, id, digits);
    for (int fewer = digits - 8; digits == PERF_ID_DIGITS && fewer > 0 && is_zeros(id + fewer);
         fewer -= 8) {
        add_by_exact_id(candidates, id, fewer);
    }
}

/* perf has room for 20 bytes: it cuts a longer id, and an old perf pads a shorter one. */
static bool has_id(const struct elf_file *file, const char *id)
{
    if (!file->build_id || strlen(id) != PERF_ID_DIGITS) {
        return file->build_id && strcmp(file->build_id, id) == 0;
    }
    size_t shared = strnlen(file->build_id, PERF_ID_DIGITS);
    return strncmp(file->build_id, id, shared) == 0 && is_zeros(id + shared);
}

/* The places that gdb gives to a debug file of this name. */
static void add_by_link(struct candidates *candidates, const char *binary, const char *name)
{
    char *hidden = xasprintf(".debug/%s", name);
    char *beside = path_beside(binary, name);
    char *other = path_across_usr(beside);
    add_traced(candidates, xstrdup(beside));
    add_traced(candidates, path_beside(binary, hidden));
    add_traced(candidates, xasprintf(DEBUG_FOLDER "/%s", beside));
    if (other) {
        add_traced(candidates, xasprintf(DEBUG_FOLDER "%s", other));
    }
    free(other);
    free(beside);
    free(hidden);
}

static struct candidates list_candidates(const struct search *search, const struct wanted *wanted,
                                         const char *id)
{
    struct candidates candidates = {.search = search};
    add_here(&candidates, wanted->copy ? xstrdup(wanted->copy) : NULL, true);
    if (wanted->path) {
        add_traced(&candidates, xstrdup(wanted->path));
    }
    if (id) {
        add_by_id(&candidates, id);
    }
    if (id && wanted->path) {
        const char *slash = strrchr(wanted->path, '/');
        char *usual_link = xasprintf("%s.debug", slash ? slash + 1 : wanted->path);
        add_by_link(&candidates, wanted->path, usual_link);
        free(usual_link);
    }
    return candidates;
}

static bool check_id(const struct elf_file *file, const char *id, struct error *error)
{
    return has_id(file, id) ||
           error_set(error,
                     "%s is another build: its build id is %s and the trace has %s; give --sysroot "
                     "with the file that ran",
                     file->name, file->build_id ? file->build_id : "missing", id);
}

static bool check_own_file(const struct search *search, const struct elf_file *file,
                           struct error *error)
{
    const char *doubt = search->distrust;
    if (!doubt && file->changed_ns > search->recorded_ns) {
        doubt = "the file here was changed after the trace began";
    }
    return !doubt || error_set(error,
                               "the trace has no build id for %s, and %s; give --sysroot with the "
                               "traced machine's files, or --sysroot / to vouch for this machine's",
                               file->name, doubt);
}

static struct elf_file *open_if_it_ran(const struct search *search,
                                       const struct candidate *candidate, const char *name,
                                       const char *id, struct error *error)
{
    struct elf_file *file = elf_file_open(candidate->path, name, error);
    if (file && !(id ? check_id(file, id, error)
                     : candidate->is_vouched_for || check_own_file(search, file, error))) {
        elf_file_close(file);
        return NULL;
    }
    return file;
}

struct elf_file *search_binary(const struct search *search, const struct wanted *wanted,
                               struct error *error)
{
    const char *name = wanted->path ? wanted->path : "the binary";
    if (wanted->is_deleted && !wanted->build_id) {
        error_set(error, "%s was deleted while in use, and the trace has no build id to know it by",
                  name);
        return NULL;
    }
    bool needs_copy = !wanted->build_id && name[0] != '/';
    if (needs_copy) {
        error_set(error, "the trace has no build id for %s, nor its whole path", name);
    } else if (search->sysroot) {
        error_set(error, "%s was not found under %s; put the traced machine's file there", name,
                  search->sysroot);
    } else {
        error_set(error, "%s was not found; give --sysroot with the traced machine's files", name);
    }
    struct candidates candidates = list_candidates(search, wanted, wanted->build_id);
    /* Its path may be a temporary one. */
    char *copy_name = xasprintf("the recorder's copy of %s", name);
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < candidates.list.count; i++) {
        const struct candidate *candidate = &candidates.list.items[i];
        bool is_copy = wanted->copy && strcmp(candidate->path, wanted->copy) == 0;
        /* The likeliest file's fault is told, unless the real fault is a gap in the sysroot. */
        bool is_told = i == 0 && (candidate->is_vouched_for || !search->sysroot);
        struct error untold;
        if (candidate->is_vouched_for || !needs_copy) {
            file = open_if_it_ran(search, candidate, is_copy ? copy_name : candidate->path,
                                  wanted->build_id, is_told ? error : &untold);
        }
    }
    free(copy_name);
    candidates_free(&candidates);
    return file;
}

static int detail_of(const struct elf_file *file)
{
    return 2 * file->has_dwarf + file->has_symtab;
}

static bool is_same_build(const struct elf_file *binary, const struct elf_file *file)
{
    if (binary->build_id && file->build_id) {
        return strcmp(binary->build_id, file->build_id) == 0;
    }
    GElf_Word crc;
    return libdw.dwelf_elf_gnu_debuglink(binary->elf, &crc) && crc == elf_file_crc(file);
}

struct elf_file *search_debug_file(const struct search *search, const struct wanted *wanted,
                                   const struct elf_file *binary)
{
    if (binary->has_dwarf) {
        return NULL;
    }
    struct candidates candidates = list_candidates(search, wanted, binary->build_id);
    GElf_Word crc;
    const char *link = libdw.dwelf_elf_gnu_debuglink(binary->elf, &crc);
    if (link) {
        add_here(&candidates, path_beside(binary->path, link), false);
        add_by_link(&candidates, wanted->path ? wanted->path : binary->path, link);
    }
    struct elf_file *best = NULL;
    for (size_t i = 0; i < candidates.list.count && !(best && best->has_dwarf); i++) {
        struct error untold;
        const char *path = candidates.list.items[i].path;
        struct elf_file *file = elf_file_open(path, path, &untold);
        if (file && detail_of(file) > detail_of(best ? best : binary) &&
            is_same_build(binary, file)) {
            elf_file_close(best);
            best = file;
        } else {
            elf_file_close(file);
        }
    }
    candidates_free(&candidates);
    return best;
}

struct elf_file *search_shared_debug_file(const struct search *search, const struct elf_file *debug,
                                          const char *name, const char *build_id)
{
    struct candidates candidates = {.search = search};
    if (name[0] == '/') {
        add_traced(&candidates, xstrdup(name));
    } else {
        char *real = realpath(debug->path, NULL);
        add_here(&candidates, path_beside(real ? real : debug->path, name), false);
        free(real);
    }
    add_by_id(&candidates, build_id);
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < candidates.list.count; i++) {
        struct error untold;
        file = open_if_it_ran(search, &candidates.list.items[i], name, build_id, &untold);
    }
    candidates_free(&candidates);
    return file;
}
