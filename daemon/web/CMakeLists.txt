option(HOTFRAME_WEB "Build the web page, which needs Node.js and npm" ON)

file(GLOB export_sources CONFIGURE_DEPENDS file/*.cc)
add_library(hotframe_web STATIC page.cc ${export_sources})
target_link_libraries(hotframe_web
  PUBLIC hotframe_net hotframe_query
  PRIVATE absl::strings nlohmann_json::nlohmann_json)
# The page changes more often than the code beside it, and only an answer's own file may see json.h.
set_source_files_properties(page.cc file/index.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT HOTFRAME_WEB)
  return()
endif()

find_program(HOTFRAME_NODE node)
find_program(HOTFRAME_NPM npm)
if(NOT HOTFRAME_NODE OR NOT HOTFRAME_NPM)
  message(FATAL_ERROR
    "The web page needs node and npm: install them, or leave it out with -DHOTFRAME_WEB=OFF")
endif()

# Only the tests need the linters and the browser's driver. Packages that are newer than the lock
# file are left alone, so a build after "npm ci" needs no network.
if(HOTFRAME_TESTS)
  set(package node_modules/playwright-core/package.json)
  set(kinds --include=dev)
else()
  set(package node_modules/esbuild/package.json)
  set(kinds --omit=dev)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* static/*)
set(page_files ${CMAKE_CURRENT_BINARY_DIR}/page_files.inc)
add_custom_command(OUTPUT ${page_files}
  COMMAND test ${package} -nt package-lock.json ||
    ${HOTFRAME_NPM} ci ${kinds} --ignore-scripts --prefer-offline --no-audit --loglevel=error
  COMMAND ${HOTFRAME_NODE} bundle.js ${page_files}
  DEPENDS ${sources} bundle.js package-lock.json tsconfig.json
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Bundling the web page"
  VERBATIM)
target_sources(hotframe_web PRIVATE ${page_files})
target_include_directories(hotframe_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(hotframe_web PRIVATE HOTFRAME_WEB)

# Its output is in the repository, so that the page can be linted without a compiler. A test checks
# that it is up to date.
if(HOTFRAME_TESTS)
  add_executable(answer_types answer_types.cc)
  target_compile_options(answer_types PRIVATE -O0)
  target_link_libraries(answer_types PRIVATE hotframe_text Boost::headers nlohmann_json::nlohmann_json)
  add_custom_target(update_answer_types
    COMMAND answer_types > ${CMAKE_CURRENT_SOURCE_DIR}/src/api/answers.ts)
endif()
