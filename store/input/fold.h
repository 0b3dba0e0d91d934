/*
 * Tells the two showings of the repeated autumn hour apart by the order of the rows. Blocks pass
 * through it in order, and wait while they hold rows that later ones must decide.
 */
#pragma once

#include "store/input/times.h"

typedef struct Fold Fold;

Fold *fold_new(const Layout *layout, const ReadContext *context);
void fold_free(Fold *fold);

/* Takes @block. @repeats lists an OddTime for each of its rows in a repeated hour. */
void fold_push(Fold *fold, Block *block, const GArray *repeats, Faults *faults);

/* Says that no block follows. */
void fold_finish(Fold *fold, Faults *faults);

/* Hands over the oldest block if its times are final, and otherwise returns NULL. */
Block *fold_pop(Fold *fold);
