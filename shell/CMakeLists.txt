find_package(ZLIB REQUIRED)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET json-c)

add_library(tracelite_shell STATIC
  analysis/analysis.c
  analysis/catalog.c
  analysis/needs.c
  analysis/request.c
  commands/command.c
  commands/command_completion.c
  commands/diff.c
  commands/each_options.c
  commands/event_patterns.c
  commands/export.c
  commands/extract.c
  commands/index.c
  commands/info.c
  commands/note.c
  commands/query.c
  commands/report.c
  commands/run.c
  commands/shell.c
  commands/state.c
  commands/usage.c
  diff/diff.c
  each/each.c
  each/gathering.c
  each/paths.c
  each/question.c
  each/results.c
  each/spool.c
  each/workers.c
  export/csv.c
  export/file.c
  export/folded.c
  export/perfetto.c
  export/perfetto_scheduling.c
  export/perfetto_slices.c
  extract/delivery.c
  extract/destination.c
  extract/extract.c
  extract/redacted.c
  extract/redaction.c
  extract/selection.c
  extract/stand_ins.c
  extract/typed_tables.c
  extract/vocabulary.c
  indexing/following.c
  indexing/progress.c
  interactive/activity.c
  interactive/completion.c
  interactive/conversation.c
  interactive/dot_actions.c
  interactive/dot_commands.c
  interactive/dot_schema.c
  interactive/dot_settings.c
  interactive/editor.c
  interactive/helper_comments.c
  interactive/history.c
  interactive/redirection.c
  interactive/shell.c
  interactive/sql_completion.c
  output/bar.c
  output/delimited.c
  output/json.c
  output/markdown.c
  output/output.c
  output/table.c
  report/calls.c
  report/facts.c
  report/flames.c
  report/gaps.c
  report/html.c
  report/lanes.c
  report/lengths.c
  report/locks.c
  report/markdown.c
  report/programs.c
  report/prose.c
  report/report.c
  report/source.c
  report/timeline.c
  report/timeline_json.c
  report/waits.c
  session/database.c
  session/database_file.c
  session/overview.c
  session/relations.c
  session/runner.c
  session/schema_comments.c
  session/session.c
  session/stacks.c
  session/warnings.c
  sql/diagnosis.c
  sql/helper_calls.c
  sql/parameters.c
  sql/quantity.c
  sql/script.c
  sql/text_times.c
  sql/token.c
  state/state.c
  terminal/display.c
  terminal/message.c
  terminal/options.c
  terminal/suggestion.c
)
embed_files(tracelite_shell selection_files extract/selection.sql)
embed_files(tracelite_shell vocabulary_files extract/vocabulary.txt)
target_link_libraries(tracelite_shell PRIVATE PkgConfig::JSON_C)
file(GLOB diff_sql CONFIGURE_DEPENDS diff/*.sql)
file(GLOB export_sql CONFIGURE_DEPENDS export/*.sql)
embed_files(tracelite_shell diff_files ${diff_sql})
embed_files(tracelite_shell export_files ${export_sql})
# The scripts share one scope, and run in this order.
set(page page.html page.css flame.css dom.js data.js format.js view.js brush.js overview.js lanes.js
         details.js render.js pointer.js keys.js flame.js main.js)
list(TRANSFORM page PREPEND report/page/)
embed_files(tracelite_shell page_files ${page})
embed_files(tracelite_shell state_files state/state.sql)
target_link_libraries(tracelite_shell PRIVATE tracelite_analyses PkgConfig::EDIT)
target_link_libraries(tracelite_shell PUBLIC tracelite_helpers tracelite_indexer tracelite_common
                      PkgConfig::SQLITE ZLIB::ZLIB)

add_executable(tracelite allocator.c main.c)
target_link_libraries(tracelite PRIVATE tracelite_shell)
set_target_properties(tracelite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
