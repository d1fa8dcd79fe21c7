# What bench/many_cpus.py runs.
add_executable(many_cpus EXCLUDE_FROM_ALL bench/many_cpus.c)
target_link_libraries(many_cpus PRIVATE tacho_internal)
