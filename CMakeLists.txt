cmake_minimum_required(VERSION 3.20)
project(tacho VERSION 1.0.0 DESCRIPTION "Linux performance counters and profiling" LANGUAGES C)

option(TACHO_WERROR "Treat warnings as errors" OFF)
option(TACHO_TESTS "Build the tests" ON)
option(TACHO_FUZZ "Build the libFuzzer targets (clang only)" OFF)
set(TACHO_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
  -Wno-missing-field-initializers $<$<BOOL:${TACHO_WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed)
if(TACHO_SANITIZE)
  add_compile_options(-fsanitize=${TACHO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TACHO_SANITIZE})
endif()
if(TACHO_SANITIZE MATCHES address)
  add_compile_definitions(TIGHT_CONTAINER_LIMIT=256)
endif()
if(TACHO_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LINKED REQUIRED IMPORTED_TARGET libdw libelf libzstd zlib liblzma jansson libtraceevent)
pkg_check_modules(CURSES REQUIRED IMPORTED_TARGET ncursesw)
find_library(IBERTY NAMES iberty_pic iberty REQUIRED)
set(TACHO_DEPENDENCIES PkgConfig::LINKED ${IBERTY} Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS src/cli/*.c src/tui/*.c)
list(REMOVE_ITEM library_sources ${program_sources})

# The program and the unit tests reach the library's internals through this archive.
add_library(tacho_internal STATIC ${library_sources})
target_include_directories(tacho_internal PUBLIC src include)
target_compile_definitions(tacho_internal PUBLIC TACHO_VERSION="${PROJECT_VERSION}")
target_link_libraries(tacho_internal PUBLIC ${TACHO_DEPENDENCIES})

add_executable(tacho ${program_sources})
target_link_libraries(tacho PRIVATE tacho_internal PkgConfig::CURSES)

# Each part adds what one subject needs: generated sources, the installed libraries, packaging.
file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()

if(TACHO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
