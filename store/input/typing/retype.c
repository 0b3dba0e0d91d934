#include "store/input/typing/retype.h"

enum {
    WORDS = CELL_WORD | CELL_CODE,
    ALTERED_AS_NUMBERS = CELL_MISSING | CELL_SYMBOL | CELL_REWRITTEN,
};

static bool vector_holds_word(const Vector *vector, size_t rows, const Missing *missing)
{
    for (size_t row = 0; row < rows; row++) {
        char buffer[CELL_PRINT_MAX];
        if (cell_kind(missing, numeral_trim(cell_text(vector_get(vector, row), buffer))) & WORDS)
            return true;
    }
    return false;
}

/* False too if it cannot be read, since text loses nothing. */
static bool stored_holds_word(const ReadContext *context, const char *name, const Missing *missing)
{
    g_autoptr(Source) stored =
        context->open_stored ? context->open_stored(context->stored_data, name) : NULL;
    int column = stored ? schema_find(stored->schema, name) : -1;
    bool found = false;
    for (Block *block; column >= 0 && !found && source_next(stored, &block, NULL) && block;
         block_unref(block))
        found = vector_holds_word(&block->columns[column], block->rows, missing);
    return found;
}

void retype_spare_own_text(Layout *layout, const ReadContext *context, const Missing *missing,
                           const Evidence *evidence)
{
    for (size_t i = 0; layout->own && i < layout->count; i++) {
        LayoutColumn *column = &layout->columns[i];
        unsigned kinds = evidence->columns[i].kinds;
        /* If the stored column has a word that the file lacks, the file corrects it. */
        if (column->was_text && column->type == TYPE_UNDECIDED && !(kinds & WORDS) &&
            kinds & ALTERED_AS_NUMBERS && !stored_holds_word(context, column->name, missing))
            column->type = TYPE_TEXT;
    }
}
