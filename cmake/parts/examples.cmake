# What `make run` measures.
add_executable(words EXCLUDE_FROM_ALL examples/workload/words.c)
