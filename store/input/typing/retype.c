#include "store/input/typing/retype.h"

enum {
    WORDS = CELL_WORD | CELL_CODE,
    ALTERED_AS_NUMBERS = CELL_MISSING | CELL_SYMBOL | CELL_REWRITTEN,
};

typedef struct {
    const ReadContext *context;
    const LayoutColumn *column;
    const Missing *missing;
} Search;

typedef bool (*CellTest)(const Search *search, Text text);

static bool is_word(const Search *search, Text text)
{
    return cell_kind(search->missing, numeral_trim(text)) & WORDS;
}

static bool is_wrapped(const Search *search, Text text)
{
    return cell_unwrap(search->column, text).length < text.length;
}

static bool vector_holds(const Vector *vector, size_t rows, const Search *search, CellTest test)
{
    for (size_t row = 0; row < rows; row++) {
        char buffer[CELL_PRINT_MAX];
        if (test(search, cell_text(vector_get(vector, row), buffer)))
            return true;
    }
    return false;
}

/* In the first @blocks of the stored column. False too if it cannot be read. */
static bool stored_holds(const Search *search, CellTest test, size_t blocks)
{
    const ReadContext *context = search->context;
    const char *name = search->column->name;
    g_autoptr(Source) stored =
        context->open_stored ? context->open_stored(context->stored_data, name) : NULL;
    int column = stored ? schema_find(stored->schema, name) : -1;
    bool found = false;
    for (Block *block;
         column >= 0 && !found && blocks-- && source_next(stored, &block, NULL) && block;
         block_unref(block))
        found = vector_holds(&block->columns[column], block->rows, search, test);
    return found;
}

void retype_spare_own_text(Layout *layout, const ReadContext *context, const Missing *missing,
                           const Evidence *evidence)
{
    for (size_t i = 0; i < layout->count; i++) {
        LayoutColumn *column = &layout->columns[i];
        const Search search = {context, column, missing};
        unsigned kinds = evidence->columns[i].kinds;
        if (!column->was_text)
            continue;
        /* If the stored column has a word that the file lacks, the file corrects it. */
        if (layout->own && column->type == TYPE_UNDECIDED && !(kinds & WORDS) &&
            kinds & ALTERED_AS_NUMBERS && !stored_holds(&search, is_word, SIZE_MAX))
            column->type = TYPE_TEXT;
        /* An export that wraps its cells does so from its first row on. */
        if (!column->literal && kinds & CELL_WRAPPED)
            column->literal = stored_holds(&search, is_wrapped, layout->own ? SIZE_MAX : 1);
    }
}
