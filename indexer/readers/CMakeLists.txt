pkg_check_modules(READER_LIBRARIES REQUIRED IMPORTED_TARGET babeltrace2 json-c>=0.15 zlib libtraceevent
                  libzstd)
# Only their headers: see unpack/libarchive.h and tracedat/libtracecmd.h.
pkg_check_modules(ARCHIVE REQUIRED libarchive)
# Likewise: see gprofng/xml.c.
pkg_check_modules(EXPAT REQUIRED expat)
pkg_check_modules(TRACECMD REQUIRED libtracecmd>=1.3)

add_library(tracelite_readers STATIC
  catalog.c
  event.c
  folder.c
  input.c
  merge.c
  outline.c
  pool.c
  resume.c
  search.c
  stream.c
  window.c
  unpack/archive.c
  unpack/expand.c
  unpack/libarchive.c
  unpack/packed_files.c
  unpack/spool.c
  babeltrace/babeltrace.c
  babeltrace/fields.c
  babeltrace/graph.c
  babeltrace/packets.c
  live/live.c
  live/news.c
  live/recorder.c
  live/relay.c
  live/viewer.c
  ctf/cursor.c
  ctf/decoder.c
  ctf/files.c
  ctf/history.c
  ctf/identity.c
  ctf/json.c
  ctf/metadata.c
  ctf/metadata_file.c
  ctf/node.c
  ctf/packet.c
  ctf/plan.c
  ctf/position.c
  ctf/rejoin.c
  ctf/settle.c
  ctf/sprint.c
  ctf/stamp.c
  ctf/tail.c
  ctf/traces.c
  ctf/tsdl.c
  ctf/tsdl_lexer.c
  ctf/tsdl_types.c
  gprofng/data.c
  gprofng/descriptors.c
  gprofng/gprofng.c
  gprofng/head.c
  gprofng/lives.c
  gprofng/log.c
  gprofng/map.c
  gprofng/messages.c
  gprofng/notes.c
  gprofng/packets.c
  gprofng/reading.c
  gprofng/sorter.c
  gprofng/stacks.c
  gprofng/timeline.c
  gprofng/xml.c
  ltt/buffers.c
  ltt/companions.c
  ltt/lttng0.c
  ltt/markers.c
  ltt/original.c
  ltt/records.c
  ltt/subbuffers.c
  ltt/walk.c
  perfetto/bundle.c
  perfetto/events.c
  perfetto/layouts.c
  perfetto/perfetto.c
  perfetto/scan.c
  tracedat/child.c
  tracedat/container.c
  tracedat/libtracecmd.c
  tracedat/mend.c
  tracedat/open.c
  tracedat/pages.c
  tracedat/ring.c
  tracedat/tracedat.c
  tracepoint/parse.c
  perf/chains.c
  perf/events.c
  perf/formats.c
  perf/header.c
  perf/losses.c
  perf/order.c
  perf/perf.c
  perf/record.c
  perf/scan.c
  perf/unpacker.c
  tracepoint/tracepoint.c
  text/bodies.c
  text/chains.c
  text/document.c
  text/events.c
  text/heading.c
  text/lines.c
  text/losses.c
  text/payload.c
  text/printings.c
  text/text.c
)
target_link_libraries(tracelite_readers PUBLIC tracelite_common PkgConfig::READER_LIBRARIES)
target_include_directories(tracelite_readers PRIVATE ${ARCHIVE_INCLUDE_DIRS} ${EXPAT_INCLUDE_DIRS})
target_include_directories(tracelite_readers SYSTEM PRIVATE ${TRACECMD_INCLUDE_DIRS})
