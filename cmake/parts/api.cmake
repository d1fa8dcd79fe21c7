# libtacho, shared and static. Both show only the public API.
set(version_script ${PROJECT_SOURCE_DIR}/src/api/libtacho.map)

string(LENGTH "${TACHO_SANITIZE}" sanitized)
add_library(tacho_shared SHARED $<TARGET_OBJECTS:tacho_internal>)
target_link_libraries(tacho_shared PRIVATE ${TACHO_DEPENDENCIES})
target_link_options(tacho_shared PRIVATE LINKER:--version-script=${version_script}
  LINKER:--gc-sections $<$<NOT:$<BOOL:${sanitized}>>:LINKER:--no-undefined>)
set_target_properties(tacho_shared PROPERTIES EXPORT_NAME tacho LINK_DEPENDS ${version_script}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# An archive cannot hide symbols, so it holds one object in which the internal ones are local.
# libiberty goes in too, since its names (xmalloc, xexit) would clash with the caller's.
add_custom_command(OUTPUT libtacho.o DEPENDS tacho_internal VERBATIM
  COMMAND ${CMAKE_LINKER} -r -o libtacho.o
    --whole-archive $<TARGET_FILE:tacho_internal> --no-whole-archive ${IBERTY}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard --keep-global-symbol=tacho_*
    --remove-section=.gnu.*lto_* libtacho.o)
add_library(tacho_static STATIC ${CMAKE_BINARY_DIR}/libtacho.o)
set(TACHO_STATIC_LIBRARIES ${LINKED_LIBRARIES} ${CMAKE_DL_LIBS} m pthread)
target_link_libraries(tacho_static INTERFACE ${TACHO_STATIC_LIBRARIES})
set_target_properties(tacho_static PROPERTIES EXPORT_NAME static)

foreach(library tacho_shared tacho_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tacho LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
