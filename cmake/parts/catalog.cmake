# The built-in catalog: catalog/ becomes strings in the library.
file(GLOB_RECURSE catalog_files CONFIGURE_DEPENDS catalog/*.json)
add_custom_command(OUTPUT built_in_catalog.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=built_in_catalog.c
    -P ${PROJECT_SOURCE_DIR}/cmake/embed_catalog.cmake
  DEPENDS ${catalog_files} ${PROJECT_SOURCE_DIR}/cmake/embed_catalog.cmake)
target_sources(tacho_internal PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in_catalog.c)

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
