add_library(tracelite_common STATIC
  buffer.c
  codec.c
  ending.c
  error.c
  guard.c
  io.c
  library.c
  map.c
  memory.c
  protobuf.c
  remove_tree.c
  shared_file.c
  sql.c
  temporary.c
  text.c
  time_spec.c
  transaction.c
  watch.c
)
target_link_libraries(tracelite_common PUBLIC PkgConfig::SQLITE Threads::Threads ${CMAKE_DL_LIBS} m)
