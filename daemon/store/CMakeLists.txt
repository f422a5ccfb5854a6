add_library(hotframe_stored STATIC segment.proto)
protobuf_generate(TARGET hotframe_stored)
target_include_directories(hotframe_stored SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(hotframe_stored PUBLIC protobuf::libprotobuf-lite)
target_compile_options(hotframe_stored PRIVATE -w)
set_target_properties(hotframe_stored PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_folder_library(
  PUBLIC hotframe_os hotframe_profile
  PRIVATE hotframe_framing hotframe_stored hotframe_text PkgConfig::re2 PkgConfig::xxhash
    PkgConfig::zstd SQLiteCpp)
