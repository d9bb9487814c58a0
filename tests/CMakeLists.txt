# Each */NAME_test.c is one cmocka program. Every other source beside them is shared support.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.c)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)

set(product_libraries "")
foreach(part shell queries helpers indexer readers schema common)
  if(TARGET tracelite_${part})
    list(APPEND product_libraries tracelite_${part})
  endif()
endforeach()

string(COMPARE NOTEQUAL "${TRACELITE_SANITIZE}" "" is_sanitized)
add_library(tracelite_test_support STATIC ${support_sources})
target_link_libraries(tracelite_test_support PUBLIC ${product_libraries} PkgConfig::SQLITE
                      PkgConfig::CMOCKA)
target_compile_definitions(tracelite_test_support PUBLIC
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  IS_SANITIZED=${is_sanitized})

add_subdirectory(fuzz)
if(TRACELITE_FUZZ)
  return()
endif()

# Tests run the one and load the other.
add_dependencies(tracelite_test_support tracelite tracelite_extension)

foreach(source IN LISTS test_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tracelite_test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

pkg_check_modules(TEST_ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
target_link_libraries(archive_test PRIVATE PkgConfig::TEST_ARCHIVE)

add_test(NAME transfer_sizes_test
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/common/transfer_sizes_test ${CMAKE_C_COMPILER})

add_test(NAME perfetto_export_test
         COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/export/perfetto_test.py $<TARGET_FILE:tracelite>
                 $<TARGET_FILE:write_trace>)
add_test(NAME releases_test
         COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/compatibility/releases_test.py
                 $<TARGET_FILE:tracelite>)
add_test(NAME layers_test COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/docs/layers_test.py)
add_executable(write_trace export/write_trace.c)
target_link_libraries(write_trace PRIVATE tracelite_test_support)

add_subdirectory(benchmark)
add_subdirectory(programs)
add_dependencies(tracelite_test_support recorded_programs)
add_subdirectory(report)
add_subdirectory(symbols)
add_subdirectory(faults)
