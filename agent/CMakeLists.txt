set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# The sampling path crosses many small files, and runs with cold caches.
option(HOTFRAME_LTO "Optimise the extension as a whole, which not every toolchain can" ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ${HOTFRAME_LTO})
add_compile_options(-ffunction-sections -fdata-sections)

add_subdirectory(jit)
if(LINUX)
  add_subdirectory(core)
  add_subdirectory(php)
endif()
