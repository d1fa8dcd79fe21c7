# Loading ten small libraries is a third of the time of `tacho stat true`. With this option the
# program takes them from their archives where those are installed; libc and libtacho stay shared.
option(TACHO_FAST_START "Link the program's helper libraries statically, where that works" OFF)
if(NOT TACHO_FAST_START OR TACHO_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

set(archives "")
foreach(name dw elf zstd z lzma bz2 jansson traceevent ncursesw tinfo)
  find_library(ARCHIVE_${name} lib${name}.a)
  if(NOT ARCHIVE_${name})
    return()
  endif()
  list(APPEND archives ${ARCHIVE_${name}})
endforeach()

include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES ${archives} ${CMAKE_DL_LIBS} Threads::Threads)
check_c_source_compiles("int dwarf_begin(void), initscr(void), tep_alloc(void), json_loads(void);
  int main(void) { return dwarf_begin() + initscr() + tep_alloc() + json_loads(); }" ARCHIVES_LINK)
unset(CMAKE_REQUIRED_LIBRARIES)
if(ARCHIVES_LINK)
  # Ahead of the shared libraries, which are then not needed.
  get_target_property(libraries tacho LINK_LIBRARIES)
  set_target_properties(tacho PROPERTIES
    LINK_LIBRARIES "$<TARGET_FILE:tacho_internal>;${archives};${libraries}")
endif()
