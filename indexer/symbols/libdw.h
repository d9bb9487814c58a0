/* libdw and libelf, loaded when a binary is first read, so that a query never waits for them. */
#pragma once

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "common/error.h"

#define LIBDW_FUNCTIONS(X)          \
    X(dwarf_attr)                   \
    X(dwarf_begin_elf)              \
    X(dwarf_child)                  \
    X(dwarf_end)                    \
    X(dwarf_filesrc)                \
    X(dwarf_formstring)             \
    X(dwarf_formudata)              \
    X(dwarf_get_units)              \
    X(dwarf_getsrc_die)             \
    X(dwarf_getsrcfiles)            \
    X(dwarf_lineno)                 \
    X(dwarf_linesrc)                \
    X(dwarf_ranges)                 \
    X(dwarf_setalt)                 \
    X(dwarf_siblingof)              \
    X(dwarf_tag)                    \
    X(dwelf_dwarf_gnu_debugaltlink) \
    X(dwelf_elf_gnu_build_id)       \
    X(dwelf_elf_gnu_debuglink)      \
    X(elf_begin)                    \
    X(elf_cntl)                     \
    X(elf_end)                      \
    X(elf_getdata)                  \
    X(elf_getscn)                   \
    X(elf_getshdrstrndx)            \
    X(elf_nextscn)                  \
    X(elf_rawfile)                  \
    X(elf_strptr)                   \
    X(elf_version)                  \
    X(gelf_getchdr)                 \
    X(gelf_getehdr)                 \
    X(gelf_getphdr)                 \
    X(gelf_getrela)                 \
    X(gelf_getshdr)                 \
    X(gelf_getsym)                  \
    X(gelf_getversym)

#define LIBDW_MEMBER(name) __typeof__(name) *(name);

/* Each function, once libdw_load() has succeeded. */
extern struct libdw {
    LIBDW_FUNCTIONS(LIBDW_MEMBER)
} libdw;

bool libdw_load(struct error *error);
