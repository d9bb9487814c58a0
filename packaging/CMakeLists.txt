# Everything that is installed. No file holds the prefix, so `cmake --install --prefix` may change it.
include(GNUInstallDirs)

add_executable(write_manual write_manual.c)
target_link_libraries(write_manual PRIVATE tracelite_shell)
configure_file(tracelite.1.in tracelite.1.in @ONLY)
add_custom_command(
  OUTPUT tracelite.1
  COMMAND write_manual ${CMAKE_CURRENT_BINARY_DIR}/tracelite.1.in tracelite.1
  DEPENDS write_manual ${CMAKE_CURRENT_BINARY_DIR}/tracelite.1.in
  VERBATIM)
# A sanitizer's runtime may refuse to start where the build runs.
if(NOT TRACELITE_SANITIZE)
  set(by_default ALL)
endif()
add_custom_target(installed_files ${by_default} DEPENDS tracelite.1)
add_dependencies(installed_files tracelite tracelite_extension)

install(TARGETS tracelite)
# In no folder of its own, so that dlopen finds it for `.load tracelite`.
install(TARGETS tracelite_extension LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tracelite.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME tracelite
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completion.zsh RENAME _tracelite
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ../spark/tracelite_spark.py DESTINATION ${CMAKE_INSTALL_DATADIR}/tracelite)
install(FILES ../README.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.png)
install(FILES ../tests/traces/lttng-workload.tar.xz DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "sqlite3, lttng-tools, trace-cmd, linux-perf")
set(CPACK_PACKAGE_DESCRIPTION [[
tracelite indexes a trace from LTTng, ftrace, perf, Perfetto or gprofng into
one plain SQLite file. It works out which thread ran where, who waited for
whom and what each system call did. After that, a question is a line of SQL.

This package has the program, an extension for other SQLite clients, a job
for Apache Spark, and the manual.]])
include(CPack)
