pkg_check_modules(ncursesw REQUIRED IMPORTED_TARGET ncursesw)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(hotframe ${sources})
target_link_libraries(hotframe PRIVATE
  hotframe_formats hotframe_http hotframe_ingest hotframe_native hotframe_options hotframe_query
  hotframe_web hotframe_wire PkgConfig::ncursesw PkgConfig::re2)
install(TARGETS hotframe)

file(RELATIVE_PATH installed_extension
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/hotframe/hotframe.so)
set_source_files_properties(recording/agent_setup.cc PROPERTIES
  COMPILE_DEFINITIONS HOTFRAME_INSTALLED_EXTENSION="${installed_extension}")
# The terminal library defines macros with everyday names.
set_source_files_properties(queries/top_screen.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
