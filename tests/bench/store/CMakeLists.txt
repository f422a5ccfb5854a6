add_library(wiki_load STATIC wiki_load.cc)
target_include_directories(wiki_load PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(wiki_load PUBLIC -Wno-missing-field-initializers)
target_link_libraries(wiki_load PUBLIC hotframe_profile)

add_executable(store_costs costs.cc large_load.cc)
target_link_libraries(store_costs PRIVATE wiki_load hotframe_store hotframe_text SQLiteCpp)
