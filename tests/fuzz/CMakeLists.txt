add_compile_options(-Wno-missing-field-initializers $<$<NOT:$<BOOL:${HOTFRAME_LIBFUZZER}>>:-O0>)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "_test.cc$|libfuzzer.cc$")
add_library(fuzz_targets STATIC ${sources})
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(fuzz_targets PUBLIC
  hotframe_agent_core hotframe_fleet hotframe_formats hotframe_ingest hotframe_native
  hotframe_query hotframe_wire jit)

add_executable(fuzz_tests seeds_test.cc)
target_link_libraries(fuzz_tests PRIVATE fuzz_targets GTest::gtest_main)
gtest_discover_tests(fuzz_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# Any compiler checks it, and only clang can link it.
add_library(libfuzzer_entry OBJECT libfuzzer.cc)
target_link_libraries(libfuzzer_entry PUBLIC fuzz_targets)
if(HOTFRAME_LIBFUZZER)
  add_executable(hotframe_fuzz)
  target_link_libraries(hotframe_fuzz PRIVATE libfuzzer_entry)
  target_link_options(hotframe_fuzz PRIVATE -fsanitize=fuzzer)
endif()
