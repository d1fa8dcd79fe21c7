/* Puts a terminal back as it was if a signal kills the program. */
#pragma once

/* Saves the terminal's present modes. `reset` is written to standard output on a crash. */
void crash_guard_arm(int terminal, const char *reset);
/* Restores the modes, and the signals' earlier handlers. */
void crash_guard_release(void);
