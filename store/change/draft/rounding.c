#include "store/change/draft/rounding.h"

#include "store/value/number.h"

enum {
    ROUNDING_POSSIBLE = 1,
    ROUNDING_IMPOSSIBLE
};

static bool block_has_long_fraction(const Schema *schema, const Block *block)
{
    for (size_t column = 0; column < schema->count; column++)
        for (size_t row = 0; schema->columns[column].type == TYPE_NUMBER && row < block->rows;
             row++)
            if (spreadsheet_rounds(vector_get(&block->columns[column], row)))
                return true;
    return false;
}

/* A part that cannot be read fails the draft, which reads it too. */
static bool batch_has_long_fraction(const Batch *batch, const Schema *schema)
{
    for (size_t i = 0; i < batch->parts->len; i++) {
        g_autoptr(Block) block = part_read(batch->parts->pdata[i], schema, false, NULL);
        if (!block || block_has_long_fraction(schema, block))
            return true;
    }
    return false;
}

bool rounding_is_possible(Rounding *rounding)
{
    if (g_once_init_enter(&rounding->answer)) {
        bool exact = batch_has_long_fraction(rounding->batch, rounding->schema);
        g_once_init_leave(&rounding->answer, exact ? ROUNDING_IMPOSSIBLE : ROUNDING_POSSIBLE);
    }
    return rounding->answer == ROUNDING_POSSIBLE;
}
