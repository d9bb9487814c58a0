#include "indexer/symbols/lines.h"

#include <dwarf.h>
#include <stdlib.h>

#include "indexer/symbols/ranges.h"

enum {
    DEEPEST_SCOPE = 256,
    /* A linker points what it says of discarded code at address 0 or 1. */
    LAST_DISCARDED_START = 1,
};

struct unit {
    Dwarf_Die die;
    bool is_read;
    struct ranges calls;    /* outermost inlined ones, each with its file and line */
    uint64_t discarded_end; /* below it, the lines of discarded code are mixed with the true ones */
};

struct lines {
    Dwarf *dwarf;
    struct elf_file *shared_file;
    Dwarf *shared;
    ARRAY(struct unit) units;
    struct ranges unit_ranges; /* numbered by unit */
};

static void add_ranges_of(Dwarf_Die *die, struct ranges *ranges, struct range range)
{
    Dwarf_Addr base;
    for (ptrdiff_t at = 0;
         (at = libdw.dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;) {
        if (range.start > LAST_DISCARDED_START) {
            ranges_add(ranges, range);
        }
    }
}

/* Left to itself, libdw would take whatever file has the name, and not look in the sysroot. */
static bool attach_shared_file(struct lines *lines, const struct search *search,
                               const struct elf_file *file)
{
    const char *name;
    const void *id;
    ssize_t id_length = libdw.dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &name, &id);
    if (id_length <= 0) {
        return id_length == 0;
    }
    char *hex = build_id_in_hex(id, (size_t)id_length);
    lines->shared_file = search_shared_debug_file(search, file, name, hex);
    free(hex);
    if (lines->shared_file) {
        lines->shared = libdw.dwarf_begin_elf(lines->shared_file->elf, DWARF_C_READ, NULL);
    }
    if (lines->shared) {
        libdw.dwarf_setalt(lines->dwarf, lines->shared);
    }
    return lines->shared != NULL;
}

struct lines *source_lines_open(const struct search *search, const struct elf_file *file)
{
    struct lines *lines = xcalloc(1, sizeof *lines);
    lines->dwarf = file->has_dwarf ? libdw.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    if (!lines->dwarf || !attach_shared_file(lines, search, file)) {
        return lines;
    }
    /* The units are asked for their ranges, since clang writes no .debug_aranges. */
    Dwarf_CU *cursor = NULL;
    uint8_t type;
    Dwarf_Die die;
    while (libdw.dwarf_get_units(lines->dwarf, cursor, &cursor, NULL, &type, &die, NULL) == 0) {
        /* The skeleton that -gsplit-dwarf leaves does not say what was inlined. */
        if (type == DW_UT_compile) {
            add_ranges_of(&die, &lines->unit_ranges,
                          (struct range){.number = (uint32_t)lines->units.count});
            ARRAY_ADD(lines->units)->die = die;
        }
    }
    ranges_sort(&lines->unit_ranges);
    return lines;
}

void source_lines_close(struct lines *lines)
{
    if (!lines) {
        return;
    }
    for (size_t i = 0; i < lines->units.count; i++) {
        free(lines->units.items[i].calls.items);
    }
    free(lines->units.items);
    free(lines->unit_ranges.items);
    libdw.dwarf_end(lines->dwarf);
    libdw.dwarf_end(lines->shared);
    elf_file_close(lines->shared_file);
    free(lines);
}

static bool read_number(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return libdw.dwarf_formudata(libdw.dwarf_attr(die, name, &attribute), number) == 0;
}

static void add_call(struct unit *unit, Dwarf_Die *call)
{
    struct range range = {0};
    Dwarf_Files *files;
    Dwarf_Word file;
    Dwarf_Word line;
    if (read_number(call, DW_AT_call_file, &file) && read_number(call, DW_AT_call_line, &line) &&
        libdw.dwarf_getsrcfiles(&unit->die, &files, NULL) == 0) {
        range.name = libdw.dwarf_filesrc(files, file, NULL, NULL);
        range.number = (uint32_t)line;
    }
    add_ranges_of(call, &unit->calls, range);
}

static bool note_if_discarded(struct unit *unit, Dwarf_Die *function)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    if (libdw.dwarf_ranges(function, 0, &base, &start, &end) <= 0 || start > LAST_DISCARDED_START) {
        return false;
    }
    unit->discarded_end = end > unit->discarded_end ? end : unit->discarded_end;
    return true;
}

static void add_calls_within(struct unit *unit, Dwarf_Die *scope, int depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST_SCOPE || libdw.dwarf_child(scope, &die) != 0) {
        return;
    }
    do {
        int tag = libdw.dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine) {
            add_call(unit, &die);
        } else if (tag != DW_TAG_subprogram || !note_if_discarded(unit, &die)) {
            add_calls_within(unit, &die, depth + 1);
        }
    } while (libdw.dwarf_siblingof(&die, &die) == 0);
}

static struct source_line line_in_unit(struct unit *unit, uint64_t address)
{
    const struct range *call = ranges_find(&unit->calls, address);
    if (call) {
        return (struct source_line){.file = call->name, .number = call->number};
    }
    Dwarf_Line *row =
        address < unit->discarded_end ? NULL : libdw.dwarf_getsrc_die(&unit->die, address);
    int number;
    if (!row || libdw.dwarf_lineno(row, &number) != 0) {
        return (struct source_line){0};
    }
    return (struct source_line){.file = libdw.dwarf_linesrc(row, NULL, NULL),
                                .number = (uint32_t)number};
}

struct source_line lines_find(struct lines *lines, uint64_t address)
{
    const struct range *range = ranges_find(&lines->unit_ranges, address);
    if (!range) {
        return (struct source_line){0};
    }
    struct unit *unit = &lines->units.items[range->number];
    if (!unit->is_read) {
        unit->is_read = true;
        add_calls_within(unit, &unit->die, 0);
        ranges_sort(&unit->calls);
    }
    struct source_line line = line_in_unit(unit, address);
    if (!line.file || line.number == 0) {
        return (struct source_line){0};
    }
    Dwarf_Attribute attribute;
    const char *folder =
        libdw.dwarf_formstring(libdw.dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    line.folder = line.file[0] != '/' && folder && folder[0] == '/' ? folder : NULL;
    return line;
}
