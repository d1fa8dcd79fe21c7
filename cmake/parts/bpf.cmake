# The BPF program that reads Python's frames is compiled by clang, and becomes bytes in the library.
# Without clang or libbpf's headers the rest is built, and tacho says what it lacks.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${OBJECT} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(WRITE ${OBJECT}.inc "${bytes}\n")
  return()
endif()

option(TACHO_BPF "Read Python's frames with BPF, if clang and libbpf are there" ON)
set(program ${PROJECT_SOURCE_DIR}/src/runtime/python/walk.bpf.c)
set_source_files_properties(${program} PROPERTIES HEADER_FILE_ONLY ON)
add_custom_target(generated_headers) # for the linter
find_program(BPF_CLANG clang)
find_path(BPF_HEADERS bpf/bpf_helpers.h)
if(NOT TACHO_BPF OR NOT BPF_CLANG OR NOT BPF_HEADERS)
  message(STATUS "Building without Python's frames, which need clang and libbpf-dev")
  return()
endif()

set(object ${CMAKE_CURRENT_BINARY_DIR}/python_walk.o)
list(TRANSFORM CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES PREPEND -idirafter OUTPUT_VARIABLE system_headers)
file(GLOB shared_headers src/runtime/python/walk*.h)
# libbpf needs the types that -g gives.
add_custom_command(OUTPUT ${object}.inc
  COMMAND ${BPF_CLANG} -target bpf -ffreestanding -O2 -g -Wall -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
    -fdebug-compilation-dir=. -I${PROJECT_SOURCE_DIR}/src -idirafter${BPF_HEADERS} ${system_headers}
    -c ${program} -o ${object}
  COMMAND ${CMAKE_COMMAND} -DOBJECT=${object} -P ${CMAKE_CURRENT_LIST_FILE}
  DEPENDS ${program} ${shared_headers})
add_custom_target(python_walk DEPENDS ${object}.inc)
add_dependencies(generated_headers python_walk)
add_dependencies(tacho_internal python_walk)
target_sources(tacho_internal PRIVATE ${object}.inc)
set_source_files_properties(src/runtime/python/probe.c PROPERTIES
  COMPILE_DEFINITIONS PYTHON_PROGRAM="${object}.inc" OBJECT_DEPENDS ${object}.inc)
