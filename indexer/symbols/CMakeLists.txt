# Only its headers: see libdw.h.
pkg_check_modules(DW REQUIRED libdw)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)

add_library(tracelite_symbols STATIC
  binary.c
  elf_file.c
  functions.c
  kallsyms.c
  libdw.c
  lines.c
  paths.c
  ranges.c
  search.c
  symbols.c
)
target_link_libraries(tracelite_symbols PUBLIC tracelite_common PkgConfig::ZLIB)
target_include_directories(tracelite_symbols PRIVATE ${DW_INCLUDE_DIRS})
