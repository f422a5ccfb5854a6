find_package(Threads REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_builder.hpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(hotframe_agent_core STATIC
  agent.cc
  agent_thread.cc
  app_root.cc
  batch_encoder.cc
  budget.cc
  collector.cc
  confinement.cc
  cpu_timer.cc
  daemon_link.cc
  descriptor.cc
  event_ring.cc
  function_catalog.cc
  function_table.cc
  guarded_reader.cc
  jit_files.cc
  label_set.cc
  mappings.cc
  messages.cc
  monitor.cc
  native_ticks.cc
  note_book.cc
  route_namer.cc
  sampled_thread.cc
  sampler.cc
  settings.cc
  span_context.cc
  state_probe.cc
  thread_feed.cc
  ticker.cc
  time_limit.cc)
target_include_directories(hotframe_agent_core SYSTEM PRIVATE
  ${PROTOZERO_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(hotframe_agent_core PUBLIC hotframe_framing Threads::Threads rt)
