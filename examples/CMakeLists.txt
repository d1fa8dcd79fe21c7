# Builds the examples against an installed libtacho: cmake -S examples -B build-examples
cmake_minimum_required(VERSION 3.20)
project(tacho_examples C)

if(NOT TARGET tacho::tacho)
  find_package(tacho 1.0 REQUIRED)
endif()

foreach(name count_region print_stacks)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE tacho::tacho)
endforeach()
