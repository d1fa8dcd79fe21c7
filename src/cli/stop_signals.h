/*
 * Signals as something to poll. SIGINT, SIGTERM and SIGHUP ask a command to stop, SIGCHLD only
 * wakes it, and a closed pipe gives EPIPE.
 */
#pragma once

#include "count/measurement.h"

extern const struct stop_source stop_signals;

/* Sets a descriptor that becomes readable on each signal. */
MUST_CHECK struct tacho_error *stop_signals_catch(int *fd);

/* Empties the descriptor. Returns the first signal that asked to stop, or 0 if none has. */
int stop_signals_check(void);

/* After stop_signals_catch: SIGUSR2 wakes too, and each is then taken once. */
void user_signal_catch(void);
bool user_signal_take(void);
