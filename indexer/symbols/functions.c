#include "indexer/symbols/functions.h"

#include <endian.h>
#include <stdlib.h>

#include "common/text.h"

enum {
    VERSION_HIDDEN = 0x8000,
    USUAL_STUB_BYTES = 16,
};

struct symbol_table {
    Elf *elf;
    Elf_Data *symbols;
    size_t names; /* the section that holds them */
};

uint64_t code_address(const struct elf_file *file, uint64_t address)
{
    bool has_mode_bit = file->header.e_machine == EM_ARM || file->header.e_machine == EM_MIPS;
    return has_mode_bit ? address & ~UINT64_C(1) : address;
}

static struct symbol_table table_in(const struct elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!libdw.gelf_getshdr(section, &header)) {
        return (struct symbol_table){0};
    }
    return (struct symbol_table){file->elf, libdw.elf_getdata(section, NULL), header.sh_link};
}

static const char *name_of(const struct symbol_table *table, const GElf_Sym *symbol)
{
    const char *name = libdw.elf_strptr(table->elf, table->names, symbol->st_name);
    return name && name[0] && name[0] != '@' ? name : NULL;
}

static Elf_Data *find_versions(const struct elf_file *file)
{
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        if (section.header.sh_type == SHT_GNU_versym) {
            return libdw.elf_getdata(section.handle, NULL);
        }
    }
    return NULL;
}

/* A name kept only for old programs, as cfree is for free, gives way to any other. */
static enum rank rank_of(const GElf_Sym *symbol, const char *name, GElf_Versym version)
{
    const char *at = strchr(name, '@');
    if (symbol->st_size == 0 || version & VERSION_HIDDEN || (at && at[1] != '@')) {
        return RANK_LAST_RESORT;
    }
    int binding = GELF_ST_BIND(symbol->st_info);
    return binding == STB_LOCAL ? RANK_LOCAL : binding == STB_WEAK ? RANK_WEAK : RANK_GLOBAL;
}

static void add_symbols(struct ranges *functions, const struct elf_file *file,
                        const struct section *section)
{
    struct symbol_table table = table_in(file, section->handle);
    Elf_Data *versions = section->header.sh_type == SHT_DYNSYM ? find_versions(file) : NULL;
    GElf_Sym symbol;
    for (int i = 0; libdw.gelf_getsym(table.symbols, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_function =
            type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && symbol.st_size > 0);
        const char *name = is_function ? name_of(&table, &symbol) : NULL;
        if (!name || symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) {
            continue;
        }
        GElf_Versym version = 0;
        libdw.gelf_getversym(versions, i, &version);
        uint64_t start = code_address(file, symbol.st_value);
        /* Of a symbol with no size, only the first byte is certain. */
        uint64_t end = start + (symbol.st_size ? symbol.st_size : 1);
        ranges_add(functions,
                   (struct range){start, end, name, .rank = rank_of(&symbol, name, version)});
    }
}

/* The slots of the global offset table, each named for what the loader puts in it. */
static void add_slots(struct ranges *slots, const struct elf_file *file,
                      const struct section *section)
{
    struct symbol_table table =
        table_in(file, libdw.elf_getscn(file->elf, section->header.sh_link));
    Elf_Data *relocations = libdw.elf_getdata(section->handle, NULL);
    GElf_Rela relocation;
    for (int i = 0; libdw.gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        GElf_Sym symbol;
        if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
            libdw.gelf_getsym(table.symbols, (int)GELF_R_SYM(relocation.r_info), &symbol)) {
            ranges_add(slots, (struct range){relocation.r_offset, relocation.r_offset + 1,
                                             .name = name_of(&table, &symbol)});
        }
    }
}

/* The slot that a stub at `address` jumps through, as in [endbr64] [bnd] jmp *N(%rip), or 0. */
static uint64_t slot_of_stub(const uint8_t *code, size_t length, uint64_t address)
{
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += code[at] == 0xf2;
    uint32_t distance;
    size_t end = at + 2 + sizeof distance;
    if (end > length || code[at] != 0xff || code[at + 1] != 0x25) {
        return 0;
    }
    memcpy(&distance, code + at + 2, sizeof distance);
    return address + end + (uint64_t)(int64_t)(int32_t)le32toh(distance);
}

static void add_stubs(struct ranges *functions, const struct ranges *slots,
                      const struct section *section)
{
    Elf_Data *code = libdw.elf_getdata(section->handle, NULL);
    size_t size = section->header.sh_entsize == 8 ? 8 : USUAL_STUB_BYTES;
    for (size_t at = 0; code && code->d_buf && at + size <= code->d_size; at += size) {
        uint64_t start = section->header.sh_addr + at;
        const struct range *slot =
            ranges_find(slots, slot_of_stub((const uint8_t *)code->d_buf + at, size, start));
        if (slot && slot->name) {
            ranges_add(functions,
                       (struct range){start, start + size, slot->name, .number = FUNCTION_STUB});
        }
    }
}

void functions_add(struct ranges *functions, const struct elf_file *file)
{
    struct ranges slots = {0};
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        GElf_Word type = section.header.sh_type;
        if (type == SHT_SYMTAB || type == SHT_DYNSYM) {
            add_symbols(functions, file, &section);
        } else if (type == SHT_RELA && file->header.e_machine == EM_X86_64) {
            add_slots(&slots, file, &section);
        }
    }
    ranges_sort(&slots);
    for (struct section section = {0}; slots.count && elf_file_next_section(file, &section);) {
        if (starts_with(section.name, ".plt")) {
            add_stubs(functions, &slots, &section);
        }
    }
    free(slots.items);
}
