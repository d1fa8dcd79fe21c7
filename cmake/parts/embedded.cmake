# The built-in catalog and the profile page become strings in the library.
foreach(folder catalog web)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
  add_custom_command(OUTPUT ${folder}_files.c
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFOLDER=${folder}
      -P ${PROJECT_SOURCE_DIR}/cmake/embed_files.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/embed_files.cmake)
  target_sources(tacho_internal PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${folder}_files.c)
endforeach()
