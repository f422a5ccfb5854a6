include(CMakePackageConfigHelpers)
# The static library must link with any compiler.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

add_library(hotframe_jit_objects OBJECT
  courier.cc daemon_output.cc event.cc hotframe_jit.cc jitdump_output.cc live_code.cc
  perf_map_output.cc platform.cc record_file.cc registrar.cc signpost_output.cc ../core/os/descriptor.cc)
target_link_libraries(hotframe_jit_objects PRIVATE hotframe_framing)

if(APPLE OR CMAKE_SYSTEM_NAME STREQUAL FreeBSD)
  set(cxx_runtime c++)
else()
  set(cxx_runtime stdc++)
endif()
add_library(jit SHARED $<TARGET_OBJECTS:hotframe_jit_objects>)
add_library(jit_static STATIC $<TARGET_OBJECTS:hotframe_jit_objects>)
set_target_properties(jit jit_static PROPERTIES OUTPUT_NAME hotframe-jit
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
foreach(library jit jit_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
target_link_libraries(jit_static INTERFACE ${cxx_runtime} pthread)

# Like the extension, it brings its own C++ runtime. nodelete: its fork handlers outlive a dlclose.
set_target_properties(jit PROPERTIES SOVERSION 1
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(APPLE)
  # There the C++ runtime is part of the system, and a library with thread-local data stays loaded.
  target_link_options(jit PRIVATE LINKER:-dead_strip)
else()
  target_link_options(jit PRIVATE -pthread -static-libstdc++ -static-libgcc
    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,nodelete)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hotframe-jit)
file(RELATIVE_PATH headers_from_libraries
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(hotframe-jit.pc.in hotframe-jit.pc @ONLY)
write_basic_package_version_file(hotframe-jit-config-version.cmake COMPATIBILITY AnyNewerVersion)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME jit)
install(TARGETS jit jit_static EXPORT hotframe-jit)
install(EXPORT hotframe-jit NAMESPACE hotframe:: FILE hotframe-jit-config.cmake
  DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hotframe-jit-config-version.cmake
  DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hotframe-jit.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES hotframe_jit.h TYPE INCLUDE)
install(DIRECTORY example/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/jit-example)
