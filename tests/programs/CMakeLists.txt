# Programs for real tracers to record. A sanitizer would take malloc from the tracers' wrappers.
set_directory_properties(PROPERTIES LINK_OPTIONS "")
add_compile_options(-fno-sanitize=all -O0 -g -fno-builtin -finstrument-functions)
add_link_options(LINKER:--build-id)
link_libraries(Threads::Threads ${CMAKE_DL_LIBS})
set(CMAKE_C_VISIBILITY_PRESET default)

add_executable(leaky leaky.c)
add_executable(awkward awkward.c)

foreach(name first other)
  add_library(${name}_plugin MODULE plugin.c)
  target_compile_definitions(${name}_plugin PRIVATE PLUGIN_WORK=${name}_work)
endforeach()

add_custom_target(recorded_programs)
add_dependencies(recorded_programs leaky awkward first_plugin other_plugin)
