#include "indexer/symbols/binary.h"

#include <stdlib.h>

#include "indexer/symbols/functions.h"

enum {
    SMALLEST_PAGE = 4096,
};

struct code_segment {
    uint64_t address, size;
    uint64_t offset; /* in the file that ran */
    bool has_offset;
};

struct binary {
    const struct search *search;
    struct elf_file *file;
    struct elf_file *debug; /* NULL if there is no separate one */
    uint64_t image_address;
    ARRAY(struct code_segment) segments;
    struct ranges functions;
    struct lines *lines; /* NULL until one is asked for */
};

/*
 * A debug file from objcopy keeps each segment's address and size, but not its place in the file.
 * That follows from the linkers' rule: the first free offset that agrees with the address, modulo
 * the alignment. It holds up to the first writable segment, whose size in the file is lost.
 */
static void read_segments(struct binary *binary)
{
    bool is_first = true;
    bool is_layout_known = true;
    uint64_t free_offset = 0;
    GElf_Phdr segment;
    for (int i = 0; libdw.gelf_getphdr(binary->file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD) {
            continue;
        }
        if (is_first) {
            binary->image_address = segment.p_vaddr - segment.p_vaddr % SMALLEST_PAGE;
            is_first = false;
        }
        bool is_writable = segment.p_flags & PF_W;
        bool is_hollow = segment.p_filesz < segment.p_memsz && !(is_writable && segment.p_filesz);
        uint64_t offset = segment.p_offset;
        if (is_hollow && segment.p_align > 0) {
            offset = free_offset + (segment.p_vaddr - free_offset) % segment.p_align;
        }
        if (segment.p_flags & PF_X) {
            *ARRAY_ADD(binary->segments) = (struct code_segment){
                segment.p_vaddr, segment.p_memsz, offset, !is_hollow || is_layout_known};
        }
        free_offset = offset + segment.p_memsz;
        is_layout_known &= !is_writable;
    }
}

struct binary *binary_open(const struct search *search, const struct wanted *wanted,
                           struct error *error)
{
    struct elf_file *file = libdw_load(error) ? search_binary(search, wanted, error) : NULL;
    if (!file) {
        return NULL;
    }
    struct binary *binary = xcalloc(1, sizeof *binary);
    binary->search = search;
    binary->file = file;
    read_segments(binary);
    if (binary->segments.count == 0) {
        error_set(error, "%s is damaged, or is neither a program nor a library", file->name);
        binary_close(binary);
        return NULL;
    }
    binary->debug = search_debug_file(search, wanted, file);
    functions_add(&binary->functions, file);
    if (binary->debug) {
        functions_add(&binary->functions, binary->debug);
    }
    ranges_sort(&binary->functions);
    return binary;
}

void binary_close(struct binary *binary)
{
    if (binary) {
        source_lines_close(binary->lines);
        free(binary->functions.items);
        free(binary->segments.items);
        elf_file_close(binary->debug);
        elf_file_close(binary->file);
        free(binary);
    }
}

uint64_t binary_bytes(const struct binary *binary)
{
    return binary->file->table_bytes + (binary->debug ? binary->debug->table_bytes : 0) +
           binary->functions.capacity * sizeof(struct range);
}

bool binary_has_functions(const struct binary *binary)
{
    return binary->functions.count > 0;
}

bool binary_address(const struct binary *binary, enum origin origin, uint64_t position,
                    uint64_t *address)
{
    if (origin == ORIGIN_ADDRESS && binary->file->header.e_type != ET_EXEC) {
        return false;
    }
    position += origin == ORIGIN_IMAGE ? binary->image_address : 0;
    for (size_t i = 0; i < binary->segments.count; i++) {
        const struct code_segment *segment = &binary->segments.items[i];
        uint64_t into = position - (origin == ORIGIN_FILE ? segment->offset : segment->address);
        if (into < segment->size && (origin != ORIGIN_FILE || segment->has_offset)) {
            *address = code_address(binary->file, segment->address + into);
            return true;
        }
    }
    return false;
}

const struct range *binary_function(const struct binary *binary, uint64_t address)
{
    return ranges_find(&binary->functions, address);
}

struct source_line binary_line(struct binary *binary, uint64_t address)
{
    if (!binary->lines) {
        binary->lines =
            source_lines_open(binary->search, binary->debug ? binary->debug : binary->file);
    }
    return lines_find(binary->lines, address);
}
