/* An ELF file, mapped into memory. It holds no descriptor. */
#pragma once

#include <stdint.h>

#include "indexer/symbols/libdw.h"

struct elf_file {
    Elf *elf;
    GElf_Ehdr header;
    char *path;
    char *name;         /* for messages */
    char *build_id;     /* in hex; NULL if it has none */
    int64_t changed_ns; /* when it was last written, moved or replaced */
    bool has_symtab;
    bool has_dwarf;
    uint64_t table_bytes; /* of its symbols and debugging information, once decompressed */
};

/* Needs libdw_load(). Freed by elf_file_close(), which also takes NULL. */
struct elf_file *elf_file_open(const char *path, const char *name, struct error *error);
void elf_file_close(struct elf_file *file);

/* Starts as all zeros. */
struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
};

bool elf_file_next_section(const struct elf_file *file, struct section *section);

/* The checksum that .gnu_debuglink holds. */
uint32_t elf_file_crc(const struct elf_file *file);

/* The caller frees it. */
char *build_id_in_hex(const void *bytes, size_t length);
