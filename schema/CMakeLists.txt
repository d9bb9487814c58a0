add_library(tracelite_schema STATIC
  format.c
  migrations.c
  row_batch.c
  rows.c
  words.c
)
embed_files(tracelite_schema schema_files
  trace.sql
  tasks.sql
  scheduler.sql
  modes.sql
  system.sql
  program.sql
  events.sql
  summaries.sql
  checkpoints.sql
  names.sql
  resume.sql
)
target_link_libraries(tracelite_schema PUBLIC tracelite_common)
