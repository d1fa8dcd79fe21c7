# What `cmake --install` carries. No file names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)
option(TACHO_PERF_LINK "Install a folder that holds a link named perf" ON)

install(TARGETS tacho)
install(TARGETS tacho_shared tacho_static EXPORT tacho)
install(DIRECTORY include/tacho TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC OPTIONAL)
install(DIRECTORY docs examples TYPE DOC OPTIONAL)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tacho)
install(EXPORT tacho NAMESPACE tacho:: FILE tacho-config.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(tacho-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_BINARY_DIR}/tacho-config-version.cmake DESTINATION ${cmake_folder})

file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH include_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
list(TRANSFORM TACHO_STATIC_LIBRARIES PREPEND -l OUTPUT_VARIABLE static_flags)
list(JOIN static_flags " " static_flags)
configure_file(packaging/tacho.pc.in tacho.pc @ONLY)
install(FILES ${CMAKE_BINARY_DIR}/tacho.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES packaging/completion/tacho.bash DESTINATION ${data}/bash-completion/completions RENAME tacho)
install(FILES packaging/completion/tacho.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES packaging/tacho-flight.service DESTINATION lib/systemd/system)
install(FILES packaging/completion/_tacho DESTINATION ${data}/zsh/site-functions)

# The program writes its own man pages.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT man/tacho.1 DEPENDS tacho VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rm -rf man
    COMMAND tacho manual --folder man)
  add_custom_target(man_pages ALL DEPENDS man/tacho.1)
  install(DIRECTORY ${CMAKE_BINARY_DIR}/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

# Off the PATH, so that it shadows the real perf only for those who ask.
if(TACHO_PERF_LINK)
  file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_LIBEXECDIR}/tacho ${CMAKE_INSTALL_FULL_BINDIR}/tacho)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/perf-link)
  file(CREATE_LINK ${program} ${CMAKE_BINARY_DIR}/perf-link/perf SYMBOLIC)
  install(DIRECTORY ${CMAKE_BINARY_DIR}/perf-link/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/tacho)
endif()
