find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Each sub-folder uses only those before it: os, context, sampling, calls, delivery.
# `memory` stands on all of them and on the sampler.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
add_library(hotframe_agent_core STATIC ${sources})
target_include_directories(hotframe_agent_core SYSTEM PRIVATE
  ${PROTOZERO_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(hotframe_agent_core PUBLIC hotframe_framing Threads::Threads rt)
