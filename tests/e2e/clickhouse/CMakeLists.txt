# These need a server, so test_stores.py runs them.
file(GLOB sources CONFIGURE_DEPENDS stores/*.cc)
add_executable(clickhouse_tests ${sources})
set_target_properties(clickhouse_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(clickhouse_tests PRIVATE -O0 -Wno-missing-field-initializers)
target_link_libraries(clickhouse_tests PRIVATE
  hotframe_clickhouse hotframe_framing rapidcheck GTest::gtest_main)
