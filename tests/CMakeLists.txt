find_package(Threads REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(HOTFRAME_CORPUS ${PROJECT_SOURCE_DIR}/../shared/corpus CACHE PATH
  "Files that other tools wrote. The tests that read them are skipped without it.")

# A program of a folder's unit tests. The arguments are the libraries that they test.
function(add_unit_tests)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${folder}_tests ${sources})
  set_target_properties(${folder}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${folder}_tests PRIVATE -O0 -Wno-missing-field-initializers)
  target_compile_definitions(${folder}_tests PRIVATE HOTFRAME_CORPUS="${HOTFRAME_CORPUS}")
  target_link_libraries(${folder}_tests PRIVATE hotframe_framing ${ARGN} rapidcheck GTest::gtest_main)
  gtest_discover_tests(${folder}_tests
    DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

if(HOTFRAME_AGENT)
  add_subdirectory(unit/agent)
endif()

if(HOTFRAME_AGENT AND HOTFRAME_DAEMON)
  file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
    unit/*/CMakeLists.txt bench/*/CMakeLists.txt e2e/*/CMakeLists.txt)
  list(TRANSFORM folders REPLACE /CMakeLists.txt "")
  list(REMOVE_ITEM folders unit/agent)
  foreach(folder ${folders} fuzz)
    add_subdirectory(${folder})
  endforeach()

  # Debian's pytest belongs to Debian's Python, whatever else is on the path.
  find_program(HOTFRAME_PYTHON python3 HINTS /usr/bin REQUIRED)
  file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} e2e/*/test_*.py)
  foreach(suite ${suites})
    add_test(NAME ${suite} COMMAND ${HOTFRAME_PYTHON} -m pytest -q ${suite}
      --junitxml=${PROJECT_BINARY_DIR}/test-reports/${suite}.xml
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    # Files that compare sampled figures, or that fill the cores, get the machine to themselves.
    file(STRINGS ${suite} alone REGEX "mark.statistical$")
    if(alone OR suite MATCHES "/(agent|native|web)/")
      set_tests_properties(${suite} PROPERTIES RUN_SERIAL ON)
    endif()
    set_tests_properties(${suite} PROPERTIES TIMEOUT 900
      ENVIRONMENT "HOTFRAME_BUILD=${PROJECT_BINARY_DIR};HOTFRAME_PHP=${HOTFRAME_PHP}")
    set_property(TEST ${suite} APPEND PROPERTY ENVIRONMENT HOTFRAME_CORPUS=${HOTFRAME_CORPUS})
  endforeach()
endif()
