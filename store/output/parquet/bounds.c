/* Finds the least and greatest value of a field, and cuts long ones so that they still bound it. */
#include "store/output/parquet/bounds.h"

#include <string.h>

static void add_ranks(Bounds *bounds, int64_t least, int64_t greatest)
{
    if (!bounds->known || least < bounds->least.rank)
        bounds->least.rank = least;
    if (!bounds->known || greatest > bounds->greatest.rank)
        bounds->greatest.rank = greatest;
    bounds->known = true;
}

void bounds_add_words(Bounds *bounds, FieldType type, const int64_t *words, size_t count)
{
    Extent extent = words_extent(words, count, type == FIELD_DOUBLE);
    if (count)
        add_ranks(bounds, extent.least, extent.greatest);
}

static Cell cell_of_bound(const Bound *bound)
{
    return cell_of_text(bound->text, bound->length);
}

static void bound_set(Bound *bound, Cell start)
{
    bound->length = (uint8_t)start.length;
    memcpy(bound->text, start.text, start.length);
}

void bounds_add_text(Bounds *bounds, Text text)
{
    Cell start = cell_of_text(text.bytes, MIN(text.length, sizeof bounds->least.text));
    if (!bounds->known || cell_compare(start, cell_of_bound(&bounds->least)) < 0)
        bound_set(&bounds->least, start);
    if (!bounds->known || cell_compare(start, cell_of_bound(&bounds->greatest)) > 0)
        bound_set(&bounds->greatest, start);
    bounds->known = true;
}

void bounds_merge(Bounds *bounds, FieldType type, const Bounds *other)
{
    bounds->nulls += other->nulls;
    if (!other->known)
        return;
    if (type == FIELD_TEXT) {
        bounds_add_text(bounds, (Text){other->least.text, other->least.length});
        bounds_add_text(bounds, (Text){other->greatest.text, other->greatest.length});
    } else {
        add_ranks(bounds, other->least.rank, other->greatest.rank);
    }
}

int64_t bounds_word(const Bounds *bounds, FieldType type, bool upper)
{
    int64_t word =
        word_rank(upper ? bounds->greatest.rank : bounds->least.rank, type == FIELD_DOUBLE);
    /* Parquet wants a zero at the bottom written as -0, and at the top as +0. */
    if (type == FIELD_DOUBLE && (word & INT64_MAX) == 0)
        return upper ? 0 : INT64_MIN;
    return word;
}

/* Makes @text sort after all that starts with it. False if no character of it can be raised. */
static bool raise_text(GString *text)
{
    while (text->len) {
        const char *last = g_utf8_prev_char(text->str + text->len);
        gunichar next = g_utf8_get_char(last) + 1;
        g_string_truncate(text, (size_t)(last - text->str));
        if (g_unichar_validate(next)) {
            g_string_append_unichar(text, next);
            return true;
        }
    }
    return false;
}

GString *bounds_text(const Bounds *bounds, bool upper, bool *exact)
{
    const Bound *bound = upper ? &bounds->greatest : &bounds->least;
    const char *end = NULL;
    g_utf8_validate_len(bound->text, MIN(bound->length, (size_t)BOUND_BYTES), &end);

    g_autoptr(GString) text = g_string_new_len(bound->text, end - bound->text);
    *exact = text->len == bound->length;
    if (upper && !*exact && !raise_text(text))
        return NULL;
    return g_steal_pointer(&text);
}
