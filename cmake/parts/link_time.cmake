# Inlining across files takes several percent off reading a recording. Only the program is linked
# that way: the objects hold ordinary code too, for the libraries and the tests.
option(TACHO_LTO "Optimise the program at link time, with gcc" ON)
if(TACHO_LTO AND CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT TACHO_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  target_compile_options(tacho_internal PRIVATE -flto -ffat-lto-objects)
  target_link_options(tacho_internal INTERFACE $<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,tacho>,-flto=auto,-fno-lto>)
  target_link_options(tacho_shared PRIVATE -fno-lto)
endif()

# Packed relocations touch fewer pages at each start.
include(CheckLinkerFlag)
check_linker_flag(C "LINKER:--fatal-warnings,-z,pack-relative-relocs" LINKER_PACKS_RELOCATIONS)
if(LINKER_PACKS_RELOCATIONS)
  target_link_options(tacho PRIVATE LINKER:-z,pack-relative-relocs)
endif()
