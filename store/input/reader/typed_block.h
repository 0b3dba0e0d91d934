/* Takes the times and cells of a typed block as they are, wherever the rules allow. */
#pragma once

#include "store/input/reader/typed.h"
#include "store/input/typing/rules.h"
#include "store/input/typing/times.h"

enum {
    TYPED_PRINT_MAX = MAX((int)CELL_PRINT_MAX, (int)TIME_PRINT_MAX)
};

typedef struct {
    const TypedInput *input;
    Block *block;
    int64_t line; /* of its first row */
} TypedBlock;

/* The cell's bytes, which are either its own or in @buffer. */
Text typed_cell_text(const TypedColumn *column, Cell cell, char buffer[TYPED_PRINT_MAX]);

/* Whether its text is UTF-8, and within the limit. */
bool typed_block_check(const TypedBlock *typed, Faults *faults);

/* Whether each row is plainly one. If not, all must be printed, and sifted like a file's lines. */
bool typed_block_is_plain(const TypedBlock *typed, const Layout *layout);

/* Fills @fields with all of its cells in print. */
bool typed_block_print(const TypedBlock *typed, const Layout *layout, Fields *fields,
                       GError **error);

/* For a plain block. If any time is left in @reader's `odd_times`, @fields has it in print. */
void typed_block_read_times(const TypedBlock *typed, TimeReader *reader, Fields *fields,
                            int64_t *times, Faults *faults);

/* For a plain block: fills the columns of @block. */
void typed_block_read_cells(const TypedBlock *typed, const Layout *layout, const Rules *rules,
                            const Missing *missing, Block *block, Evidence *evidence,
                            Faults *faults);
