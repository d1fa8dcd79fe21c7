pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
find_program(PYTEST NAMES pytest-3 pytest)
if(NOT CMOCKA_FOUND OR NOT PYTEST)
  message(STATUS "Leaving out the tests, which need cmocka and pytest")
  return()
endif()

# Left out of the default build, so that plain `make` builds only the product.
add_custom_target(unit_tests)
file(GLOB unit_files CONFIGURE_DEPENDS unit/test_*.c)
foreach(file IN LISTS unit_files)
  get_filename_component(name ${file} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${file})
  target_link_libraries(${name} PRIVATE tacho_internal PkgConfig::CMOCKA)
  add_dependencies(unit_tests ${name})
  add_test(NAME unit/${name} COMMAND ${name})
  set_tests_properties(unit/${name} PROPERTIES ENVIRONMENT TACHO_SHIPPED_CATALOG=)
endforeach()

# The simulated machines preload a library, which ASan's runtime would refuse to come after.
set(environment TACHO=$<TARGET_FILE:tacho> TACHO_SANITIZE=${TACHO_SANITIZE} PYTHONDONTWRITEBYTECODE=1
  TACHO_SHIPPED_CATALOG= ASAN_OPTIONS=verify_asan_link_order=0 UBSAN_OPTIONS=print_stacktrace=1)
file(GLOB cli_files CONFIGURE_DEPENDS cli/test_*.py)
foreach(file IN LISTS cli_files)
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME cli/${name} COMMAND ${PYTEST} ${file})
  file(SIZE ${file} size)
  set_tests_properties(cli/${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800 COST ${size}
    ENVIRONMENT "${environment}")
endforeach()

# The costliest start first, so that no core idles at the end. A file's size is the usual guess.
set_tests_properties(cli/test_faults cli/test_threads PROPERTIES COST 1000000)

# While another test starts or stops a tracepoint, a traced thread cannot start or end.
set_tests_properties(cli/test_why PROPERTIES RUN_SERIAL ON)

# Those that reach the threads of recording, reporting and exporting, for ThreadSanitizer.
set_tests_properties(cli/test_threads cli/test_reader_threads cli/test_names cli/test_stacks PROPERTIES LABELS threads)
