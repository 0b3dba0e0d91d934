/*
 * Tells the two showings of the repeated autumn hour apart by the order of the rows. Blocks pass
 * through it in order, and wait while they hold rows that later ones must decide.
 */
#pragma once

#include "store/input/typing/times.h"

typedef struct RepeatedHour RepeatedHour;

RepeatedHour *repeated_hour_new(const Layout *layout, const ReadContext *context);
void repeated_hour_free(RepeatedHour *repeated_hour);

/* Takes @block. @repeats lists an OddTime for each of its rows in a repeated hour. */
void repeated_hour_push(RepeatedHour *repeated_hour, Block *block, const GArray *repeats,
                        Faults *faults);

/* Says that no block follows. A file that @grows may end before its clocks have stepped back. */
void repeated_hour_finish(RepeatedHour *repeated_hour, bool grows, Faults *faults);

/* Hands over the oldest block if its times are final, and otherwise returns NULL. */
Block *repeated_hour_pop(RepeatedHour *repeated_hour);
