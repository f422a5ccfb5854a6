find_package(Threads REQUIRED)

# Each sub-folder uses only those before it: os, context, sampling, calls, delivery.
# `memory` stands on all of them and on the sampler.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
add_library(hotframe_agent_core STATIC ${sources})
target_link_libraries(hotframe_agent_core PUBLIC hotframe_framing Threads::Threads rt)
