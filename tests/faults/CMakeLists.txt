pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)

add_library(failing_allocator MODULE failing_allocator.c)
target_link_libraries(failing_allocator PRIVATE ${CMAKE_DL_LIBS})

add_library(tracelite_fault_support STATIC jobs.c sweep.c trap.c)
target_link_libraries(tracelite_fault_support PUBLIC tracelite_test_support PkgConfig::SECCOMP)
target_compile_definitions(tracelite_fault_support PRIVATE
  FAILING_ALLOCATOR="$<TARGET_FILE:failing_allocator>")
add_dependencies(tracelite_fault_support failing_allocator)

foreach(name changing_input failed_calls interruptions odd_outputs shortages)
  target_link_libraries(${name}_test PRIVATE tracelite_fault_support)
endforeach()
