# What `make run` measures.
add_executable(words EXCLUDE_FROM_ALL examples/workload/words.c)

add_library(tacho::tacho ALIAS tacho_shared)
add_subdirectory(examples)
