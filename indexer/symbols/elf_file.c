#include "indexer/symbols/elf_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"

char *build_id_in_hex(const void *bytes, size_t length)
{
    struct buffer hex = {0};
    for (size_t i = 0; i < length; i++) {
        buffer_printf(&hex, "%02x", ((const uint8_t *)bytes)[i]);
    }
    return buffer_release(&hex);
}

bool elf_file_next_section(const struct elf_file *file, struct section *section)
{
    section->handle = libdw.elf_nextscn(file->elf, section->handle);
    if (!section->handle || !libdw.gelf_getshdr(section->handle, &section->header)) {
        return false;
    }
    size_t names = 0;
    libdw.elf_getshdrstrndx(file->elf, &names);
    const char *name = libdw.elf_strptr(file->elf, names, section->header.sh_name);
    section->name = name ? name : "";
    return true;
}

static void survey_sections(struct elf_file *file)
{
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        GElf_Word type = section.header.sh_type;
        if (type == SHT_NOBITS || (section.header.sh_flags & SHF_ALLOC && type != SHT_DYNSYM)) {
            continue;
        }
        file->has_symtab |= type == SHT_SYMTAB;
        file->has_dwarf |=
            strcmp(section.name, ".debug_info") == 0 || strcmp(section.name, ".zdebug_info") == 0;
        GElf_Chdr packed;
        file->table_bytes +=
            libdw.gelf_getchdr(section.handle, &packed) ? packed.ch_size : section.header.sh_size;
    }
}

/* Merely opening a FIFO or a device can block, or have effects. */
static int open_regular(const char *path, const char *name, struct stat *status,
                        struct error *error)
{
    bool exists = stat(path, status) == 0;
    if (exists && !S_ISREG(status->st_mode)) {
        error_set(error, "%s is not a regular file", name);
        return -1;
    }
    int fd = exists ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    if (fd < 0) {
        error_set_errno(error, "cannot open %s", name);
    }
    return fd;
}

static int64_t in_nanoseconds(struct timespec time)
{
    if (time.tv_sec < 0 || time.tv_sec >= INT64_MAX / NS_PER_SECOND) {
        return time.tv_sec < 0 ? 0 : INT64_MAX;
    }
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

struct elf_file *elf_file_open(const char *path, const char *name, struct error *error)
{
    struct stat status;
    int fd = open_regular(path, name, &status, error);
    if (fd < 0) {
        return NULL;
    }
    struct elf_file *file = xcalloc(1, sizeof *file);
    file->elf = libdw.elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool is_elf = file->elf && libdw.gelf_getehdr(file->elf, &file->header) &&
                  libdw.elf_cntl(file->elf, ELF_C_FDREAD) == 0;
    close(fd);
    if (!is_elf) {
        error_set(error, "%s is not an ELF file", name);
        elf_file_close(file);
        return NULL;
    }
    file->path = xstrdup(path);
    file->name = xstrdup(name);
    /* A package manager, like cp -p, gives a new file an old mtime. */
    int64_t written = in_nanoseconds(status.st_mtim);
    int64_t touched = in_nanoseconds(status.st_ctim);
    file->changed_ns = written > touched ? written : touched;
    const void *id;
    ssize_t id_length = libdw.dwelf_elf_gnu_build_id(file->elf, &id);
    file->build_id = id_length > 0 ? build_id_in_hex(id, (size_t)id_length) : NULL;
    survey_sections(file);
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (file) {
        libdw.elf_end(file->elf);
        free(file->path);
        free(file->name);
        free(file->build_id);
        free(file);
    }
}

uint32_t elf_file_crc(const struct elf_file *file)
{
    size_t length = 0;
    const char *bytes = libdw.elf_rawfile(file->elf, &length);
    return (uint32_t)crc32_z(0, (const Bytef *)bytes, length);
}
