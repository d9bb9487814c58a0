file(GLOB samples CONFIGURE_DEPENDS samples/*)
set(folder ${CMAKE_CURRENT_BINARY_DIR}/samples)
add_custom_command(
  OUTPUT ${folder}/built
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/samples/compile ${CMAKE_C_COMPILER} ${folder}
  DEPENDS ${samples}
  VERBATIM)
add_custom_target(symbol_samples DEPENDS ${folder}/built)

add_library(symbol_test_support STATIC samples.c)
target_link_libraries(symbol_test_support PUBLIC tracelite_test_support)
add_dependencies(symbol_test_support symbol_samples)
foreach(test binary_names_test binary_search_test kallsyms_test)
  target_link_libraries(${test} PRIVATE symbol_test_support)
endforeach()
