set(sources
  aggregates.c
  call_tree.c
  catalog.c
  cpu_usage.c
  critical_path.c
  register.c
  scalars.c
  span_totals.c
  stacks.c
  statement.c
  table_function.c
  window.c
)
file(GLOB sql_files CONFIGURE_DEPENDS *.sql)

add_library(tracelite_helper_sql OBJECT)
embed_files(tracelite_helper_sql helper_files ${sql_files})

add_library(tracelite_helpers STATIC ${sources} $<TARGET_OBJECTS:tracelite_helper_sql>)
target_link_libraries(tracelite_helpers PUBLIC tracelite_schema)

# The same sources again, calling SQLite through the host's table and not linked with it.
add_library(tracelite_extension MODULE ${sources} extension.c ${PROJECT_SOURCE_DIR}/common/sql.c
            ${PROJECT_SOURCE_DIR}/schema/format.c ${PROJECT_SOURCE_DIR}/schema/migrations.c
            $<TARGET_OBJECTS:tracelite_helper_sql>)
target_compile_options(tracelite_extension PRIVATE
                       -include ${CMAKE_CURRENT_SOURCE_DIR}/extension_api.h)
target_link_libraries(tracelite_extension PRIVATE tracelite_common)
target_link_options(tracelite_extension PRIVATE LINKER:--as-needed)
set_target_properties(tracelite_extension PROPERTIES PREFIX "" OUTPUT_NAME tracelite
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
