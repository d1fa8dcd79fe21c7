# The vendors' catalog, which serves users who have imported none. The build folder holds one after
# scripts/ship-catalog has fetched it, or when a packager names its source. CMake never downloads.
set(TACHO_SHIP_CATALOG "" CACHE PATH "A kernel's tree, tarball or pmu-events, to install with tacho")
set(built_catalog ${CMAKE_BINARY_DIR}/vendor-catalog)
set(installed_catalog ${CMAKE_INSTALL_FULL_DATADIR}/tacho/vendor-catalog)

# Where to look, from the folder of the program or the library.
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${installed_catalog})
file(RELATIVE_PATH from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${installed_catalog})
set(places vendor-catalog ${from_program} ${from_library} ${installed_catalog})
list(REMOVE_DUPLICATES places)
list(JOIN places "\",\"" places)
set_property(SOURCE src/catalog/layers.c APPEND PROPERTY COMPILE_DEFINITIONS
  "SHIPPED_CATALOG_PLACES=\"${places}\"")

if(TACHO_SHIP_CATALOG AND CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  # The program cannot run here, so the files are installed as they are.
  file(GLOB mapfiles ${TACHO_SHIP_CATALOG}/*/mapfile.csv)
  if(NOT mapfiles)
    message(FATAL_ERROR "In a cross build, TACHO_SHIP_CATALOG must name a kernel's "
      "tools/perf/pmu-events/arch, or what 'tacho catalog update --into' wrote")
  endif()
  set(built_catalog ${TACHO_SHIP_CATALOG})
elseif(TACHO_SHIP_CATALOG)
  add_custom_command(OUTPUT ${built_catalog}/VERSION DEPENDS tacho VERBATIM USES_TERMINAL
    COMMAND tacho catalog update --from ${TACHO_SHIP_CATALOG} --into ${built_catalog})
  add_custom_target(vendor_catalog ALL DEPENDS ${built_catalog}/VERSION)
endif()

# Files of an older catalog must not stay among the new ones.
install(CODE "set(built [[${built_catalog}]])\nset(data [[${CMAKE_INSTALL_DATADIR}]])" CODE [[
  if(IS_DIRECTORY "${built}")
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
    cmake_path(ABSOLUTE_PATH data BASE_DIRECTORY "${prefix}/")
    message(STATUS "Installing: $ENV{DESTDIR}${data}/tacho/vendor-catalog")
    file(REMOVE_RECURSE "$ENV{DESTDIR}${data}/tacho/vendor-catalog")
    file(INSTALL "${built}/" DESTINATION "${data}/tacho/vendor-catalog" MESSAGE_NEVER)
  endif()
]])
