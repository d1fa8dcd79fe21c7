# A packager can ship a kernel's catalog, which then serves users who have imported none.
set(TACHO_SHIP_CATALOG "" CACHE PATH "A kernel's tools/perf/pmu-events/arch, to install with tacho")
set_property(SOURCE src/catalog/layers.c APPEND PROPERTY COMPILE_DEFINITIONS
  TACHO_SHIPPED_CATALOG="${CMAKE_INSTALL_FULL_DATADIR}/tacho/pmu-events")
if(TACHO_SHIP_CATALOG)
  file(GLOB mapfiles ${TACHO_SHIP_CATALOG}/*/mapfile.csv)
  if(NOT mapfiles)
    message(FATAL_ERROR "TACHO_SHIP_CATALOG must name a kernel's tools/perf/pmu-events/arch")
  endif()
  install(DIRECTORY ${TACHO_SHIP_CATALOG}/ DESTINATION ${CMAKE_INSTALL_DATADIR}/tacho/pmu-events
    FILES_MATCHING PATTERN *.json PATTERN mapfile.csv)
endif()
