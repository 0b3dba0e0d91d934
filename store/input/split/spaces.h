/* Splits lines whose fields are set apart by spaces and tabs. */
#pragma once

#include "store/input/split/fields.h"

/* Places on a line as it is shown, counting from 0. @to is the first one past it. */
typedef struct {
    size_t from, to;
} Placement;

static inline bool placements_overlap(Placement a, Placement b)
{
    return a.from < b.to && b.from < a.to;
}

typedef struct {
    Text text; /* without its quotes */
    Placement placement;
    size_t column; /* set by alignment_place() */
} SpacedToken;

/* Where the columns stand, so that a blank cell can be told. It is a g_rc_box. */
struct Alignment {
    int64_t header_line; /* it holds below that */
    size_t count;
    struct {
        Placement name, values;
    } columns[];
};

/* Fills @tokens from @text up to its first line end, and returns how many bytes that were. */
size_t spaces_tokenize(Text text, Spacing spacing, GArray *tokens);

/* Gives each token the column that it stands in. False if any is in doubt. */
bool alignment_place(const Alignment *alignment, GArray *tokens);

void fields_split_at_spaces(Fields *fields, const RowText *row_text, const Dialect *dialect);
