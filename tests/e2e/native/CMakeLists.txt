# The tests compile these themselves, in several ways. Here they get the warnings and the linter.
add_library(native_programs OBJECT programs/nameless.cc programs/replaced.cc programs/split.cc)
set_target_properties(native_programs PROPERTIES UNITY_BUILD OFF)
target_link_libraries(native_programs PRIVATE hotframe_framing jit)
