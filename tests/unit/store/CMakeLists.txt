add_unit_tests(hotframe_store hotframe_text SQLiteCpp)
target_compile_definitions(store_tests PRIVATE
  HOTFRAME_FORMATS="${PROJECT_SOURCE_DIR}/tests/e2e/cli/formats")
