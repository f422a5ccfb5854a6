# How everything is compiled with -DHOTFRAME_SANITIZE. Assertions stay on.
if(HOTFRAME_SANITIZE STREQUAL address)
  set(sanitizers address,undefined,float-cast-overflow)
elseif(HOTFRAME_SANITIZE STREQUAL thread)
  set(sanitizers thread)
else()
  message(FATAL_ERROR "HOTFRAME_SANITIZE is \"${HOTFRAME_SANITIZE}\": use address or thread")
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
set(CMAKE_CXX_FLAGS_DEBUG "-O0 -g1")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_DEBUG OFF)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer)
add_link_options(-fsanitize=${sanitizers})

# With clang, one optimised build serves both the tests and libFuzzer.
if(HOTFRAME_SANITIZE STREQUAL address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang
    AND CMAKE_BUILD_TYPE STREQUAL Release)
  set(HOTFRAME_LIBFUZZER ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
