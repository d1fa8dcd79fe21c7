/* What /proc says about the process of a runtime. */
#pragma once

#include "base/error.h"

/* Whether a file of /proc/PID, such as "cmdline", holds the text. False if it cannot be read. */
bool process_file_holds(int32_t pid, const char *file, const char *text);
/* The same for its command line and its environment. */
bool process_was_given(int32_t pid, const char *text);
/* The letter of its state, as 'S'. 0 if it has ended. */
char process_state(int32_t pid);
bool process_catches(int32_t pid, int signal_number);
