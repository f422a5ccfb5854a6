add_executable(agent_tests
  buffers_test.cc calibration_test.cc call_shapes_test.cc encoding_test.cc engine_faults_test.cc heap_test.cc naming_test.cc
  script_loads_test.cc settings_test.cc slowdown_test.cc stack_stride_test.cc state_probe_test.cc stretch_ends_test.cc
  tick_schedule_test.cc)
target_link_libraries(agent_tests PRIVATE
  hotframe_agent_core hotframe_wire rapidcheck GTest::gtest_main)
gtest_discover_tests(agent_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" DISCOVERY_MODE PRE_TEST)

# Builds `target` once more as `copy`, for a check that needs other compiler options.
function(copy_objects target copy)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  list(TRANSFORM sources PREPEND ${folder}/)
  add_library(${copy} OBJECT ${sources})
  set_target_properties(${copy} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0)
endfunction()

copy_objects(hotframe_agent_core agent_core_tsan)
target_link_libraries(agent_core_tsan PUBLIC hotframe_framing Threads::Threads rt)
target_compile_options(agent_core_tsan PUBLIC -fsanitize=thread -O1 -g)
target_link_options(agent_core_tsan PUBLIC -fsanitize=thread)
add_executable(agent_thread_tests threads_test.cc)
target_link_libraries(agent_thread_tests PRIVATE agent_core_tsan hotframe_wire GTest::gtest_main)
add_test(NAME agent_threads_under_tsan COMMAND agent_thread_tests)

# Debian has no thread-safe PHP, but its headers have the code for one.
copy_objects(hotframe_php php_zts_check)
target_link_libraries(php_zts_check PRIVATE hotframe_framing php_headers)
target_compile_definitions(php_zts_check PRIVATE ZTS=1)
