/* A line that cannot be placed under the columns keeps its own count of fields, right or wrong. */
#include "store/input/split/spaces.h"

enum {
    TAB_WIDTH = 8
};

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\t';
}

static const char *end_of(Text text)
{
    return text.bytes + text.length;
}

static bool has_colon(Text text)
{
    return memchr(text.bytes, ':', text.length);
}

static bool is_clock(Text text)
{
    return text.length >= sizeof "0:00" - 1 && g_ascii_isdigit(text.bytes[0]) &&
           (text.bytes[1] == ':' || text.bytes[2] == ':');
}

/* AM, UTC or +01:00. */
static bool goes_with_clock(Text text)
{
    if (text.length == 2)
        return strchr("AaPp", text.bytes[0]) && g_ascii_toupper(text.bytes[1]) == 'M';
    if (text.length == 3)
        return !memcmp(text.bytes, "UTC", 3) || !memcmp(text.bytes, "GMT", 3);
    return text.length == sizeof "+01:00" - 1 && strchr("+-", *text.bytes) && text.bytes[3] == ':';
}

static bool are_two_numbers(Text left, Text right)
{
    return left.length && right.length && g_ascii_isdigit(end_of(left)[-1]) &&
           strchr("0123456789+-.", *right.bytes) && !has_colon(right);
}

/* Whether two words with one space between them are one field. */
static bool belong_together(Text left, Text right, Spacing spacing)
{
    if (strchr("([", *right.bytes) && strchr(")]", end_of(right)[-1]) &&
        g_ascii_isalpha(*left.bytes))
        return true;
    if (spacing == SPACING_WIDE)
        return !are_two_numbers(left, right);
    return spacing == SPACING_CLOCK &&
           (has_colon(left) ? goes_with_clock(right)
                            : is_clock(right) && g_ascii_isdigit(end_of(left)[-1]));
}

/* Just past the quote that closes a field which starts at @start, or NULL. */
static const char *quoted_end(const char *start, const char *end)
{
    for (const char *at = start + 1; *start == '"' && at < end; at++) {
        if (*at == '"' && (at + 1 == end || is_space(at[1])))
            return at + 1;
    }
    return NULL;
}

static size_t advance(size_t place, const char *from, const char *to)
{
    for (; from < to; from++)
        place += *from == '\t' ? TAB_WIDTH - place % TAB_WIDTH : (*from & 0xC0) != 0x80;
    return place;
}

size_t spaces_tokenize(Text text, Spacing spacing, GArray *tokens)
{
    const char *end = text.bytes, *done = text.bytes;
    while (end < end_of(text) && *end != '\n' && *end != '\r')
        end++;
    g_array_set_size(tokens, 0);
    SpacedToken *last = NULL; /* unless it was quoted */
    bool may_close = true;
    for (size_t place = 0;;) {
        const char *start = done;
        while (start < end && is_space(*start))
            start++;
        if (start == end)
            return end - text.bytes;
        const char *quoted = may_close ? quoted_end(start, end) : NULL, *stop = quoted ?: start;
        may_close &= quoted || *start != '"';
        while (stop < end && !is_space(*stop))
            stop++;
        SpacedToken token = {{start + !!quoted, stop - start - 2 * !!quoted},
                             {.from = advance(place, done, start)},
                             0};
        place = token.placement.to = advance(token.placement.from, start, stop);
        bool marked =
            last && tokens->len == 1 && last->text.length == 1 && *last->text.bytes == '#';
        if (last && !quoted &&
            (marked || (start == done + 1 && *done == ' ' &&
                        belong_together(last->text, token.text, spacing)))) {
            last->text.length = stop - last->text.bytes;
            last->placement.to = place;
        } else {
            g_array_append_val(tokens, token);
            last = quoted ? NULL : &g_array_index(tokens, SpacedToken, tokens->len - 1);
        }
        done = stop;
    }
}

static Placement column_placement(const Alignment *alignment, size_t column)
{
    Placement name = alignment->columns[column].name, values = alignment->columns[column].values;
    return values.to ? (Placement){MIN(name.from, values.from), MAX(name.to, values.to)} : name;
}

static bool shares_edge(const Alignment *alignment, size_t column, Placement cell)
{
    Placement name = alignment->columns[column].name, values = alignment->columns[column].values;
    return cell.from == name.from || cell.to == name.to ||
           (values.to && (cell.from == values.from || cell.to == values.to));
}

bool alignment_place(const Alignment *alignment, GArray *tokens)
{
    SpacedToken *token = (SpacedToken *)tokens->data;
    size_t column = 0, filled = 0, flush = 0;
    Placement cell = {0};
    for (size_t i = 0; i < tokens->len; i++) {
        Placement placement = token[i].placement;
        while (column < alignment->count &&
               column_placement(alignment, column).to <= placement.from)
            column++;
        if (column == alignment->count ||
            !placements_overlap(placement, column_placement(alignment, column)) ||
            (column + 1 < alignment->count &&
             placements_overlap(placement, column_placement(alignment, column + 1))))
            return false;
        token[i].column = column;
        if (i && token[i - 1].column == column) {
            if (token[i].text.bytes != end_of(token[i - 1].text) + 1 ||
                are_two_numbers(token[i - 1].text, token[i].text))
                return false;
            flush -= shares_edge(alignment, column, cell);
            cell.to = placement.to;
        } else {
            filled++;
            cell = placement;
        }
        flush += shares_edge(alignment, column, cell);
    }
    /* A cell is known to be blank only if the others are exactly in their places. */
    return filled == alignment->count || flush == filled;
}

static void add_placed(Fields *fields, const Alignment *alignment, const GArray *tokens,
                       size_t line_width)
{
    const SpacedToken *token = (const SpacedToken *)tokens->data, *end = token + tokens->len;
    for (size_t column = 0; column < alignment->count; column++) {
        /* A line that stops short may have been cut off. */
        if (token == end && line_width <= column_placement(alignment, column).from)
            return;
        Text cell = {token < end ? token->text.bytes : "", 0};
        for (; token < end && token->column == column; token++)
            cell.length = end_of(token->text) - cell.bytes;
        fields_add(fields, cell, true);
    }
}

void fields_split_at_spaces(Fields *fields, const RowText *row_text, const Dialect *dialect)
{
    /* With room from the start, so that a blank first line's tokens have an address too. */
    g_autoptr(GArray) tokens = g_array_sized_new(false, false, sizeof(SpacedToken), 1);
    const Alignment *alignment = dialect->alignment;
    const char *at = row_text->text, *end = at + row_text->size;
    fields_begin(fields, true);
    for (int64_t line = row_text->line; at < end; line++) {
        size_t length = spaces_tokenize((Text){at, end - at}, dialect->spacing, tokens);
        if (alignment && line > alignment->header_line && *at != '#' &&
            alignment_place(alignment, tokens)) {
            add_placed(fields, alignment, tokens, advance(0, at, at + length));
        } else {
            for (size_t i = 0; i < tokens->len; i++)
                fields_add(fields, g_array_index(tokens, SpacedToken, i).text, true);
        }
        fields_end_row(fields, line);
        at += length;
        at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    }
    fields_end(fields);
}
