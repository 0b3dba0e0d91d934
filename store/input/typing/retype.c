#include "store/input/typing/retype.h"

enum {
    WORDS = CELL_WORD | CELL_CODE,
    ALTERED_AS_NUMBERS = CELL_MISSING | CELL_SYMBOL | CELL_REWRITTEN,
};

typedef bool (*CellTest)(const Missing *missing, Text text);

static bool is_word(const Missing *missing, Text text)
{
    return cell_kind(missing, numeral_trim(text)) & WORDS;
}

static bool is_formula(G_GNUC_UNUSED const Missing *missing, Text text)
{
    return formula_unwrap(text).length < text.length;
}

static bool vector_holds(const Vector *vector, size_t rows, CellTest test, const Missing *missing)
{
    for (size_t row = 0; row < rows; row++) {
        char buffer[CELL_PRINT_MAX];
        if (test(missing, cell_text(vector_get(vector, row), buffer)))
            return true;
    }
    return false;
}

/* False too if it cannot be read. */
static bool stored_holds(const ReadContext *context, const char *name, CellTest test,
                         const Missing *missing)
{
    g_autoptr(Source) stored =
        context->open_stored ? context->open_stored(context->stored_data, name) : NULL;
    int column = stored ? schema_find(stored->schema, name) : -1;
    bool found = false;
    for (Block *block; column >= 0 && !found && source_next(stored, &block, NULL) && block;
         block_unref(block))
        found = vector_holds(&block->columns[column], block->rows, test, missing);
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
            kinds & ALTERED_AS_NUMBERS && !stored_holds(context, column->name, is_word, missing))
            column->type = TYPE_TEXT;
        if (column->was_text && !column->literal && kinds & CELL_FORMULA)
            column->literal = stored_holds(context, column->name, is_formula, missing);
    }
}
