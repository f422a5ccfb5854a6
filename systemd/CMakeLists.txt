# What is installed around the two programs: units, man pages, completions, the manual, and the
# files for Prometheus and Grafana.

# install_generated(PROGRAM KIND PATH) installs what "PROGRAM --generate KIND" prints as PATH.
function(install_generated program kind path)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${program}.${kind})
  add_custom_command(OUTPUT ${file}
    COMMAND ${program} --generate ${kind} > ${file}
    DEPENDS ${program}
    VERBATIM)
  target_sources(hotframe_manuals PRIVATE ${file})
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  install(FILES ${file} DESTINATION ${folder} RENAME ${name})
endfunction()

add_custom_target(hotframe_manuals ALL)
install_generated(hotframe man ${CMAKE_INSTALL_MANDIR}/man1/hotframe.1)
install_generated(hotframed man ${CMAKE_INSTALL_MANDIR}/man8/hotframed.8)
set(share ${CMAKE_INSTALL_DATADIR})
foreach(program hotframe hotframed)
  install_generated(${program} bash ${share}/bash-completion/completions/${program})
  install_generated(${program} zsh ${share}/zsh/site-functions/_${program})
  install_generated(${program} fish ${share}/fish/vendor_completions.d/${program}.fish)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)

add_custom_target(update_reference
  COMMAND hotframe --generate markdown > ${PROJECT_SOURCE_DIR}/docs/reference/commands.md
  COMMAND hotframed --generate markdown > ${PROJECT_SOURCE_DIR}/docs/reference/settings.md
  VERBATIM)

# systemd looks in lib, also where libraries go to lib64 or a multiarch folder.
set(units lib/systemd/system)
install(FILES hotframed-agent.socket hotframed-query.socket hotframed.service DESTINATION ${units})
install(FILES hotframe.sysusers DESTINATION lib/sysusers.d RENAME hotframe.conf)
install(DIRECTORY drop-ins/ DESTINATION ${share}/hotframe/systemd)
install(DIRECTORY monitoring DESTINATION ${share}/hotframe)

configure_file(locate_daemon.cmake.in locate_daemon.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/locate_daemon.cmake)
