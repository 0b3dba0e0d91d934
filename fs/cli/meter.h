/* Shows how far long work is, on one line of the terminal. */
#pragma once

/* Listens for progress if standard error is a terminal. */
void meter_start(void);

/* Takes the line away, before anything else is printed. */
void meter_clear(void);
