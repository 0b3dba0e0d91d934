/*
 * Decimals with different numbers of places are brought to one scale, where that fits, so that
 * neighbours stay close. Writers such as pandas drop trailing zeros; then the digits alone tell
 * the form, and every decimal's form is stored as FORM_TRIMMED, which compresses to nothing.
 */
#include "store/chunk/cells.h"

#include "store/base/divisor.h"
#include "store/base/vectorize.h"
#include "store/chunk/packed.h"
#include "store/chunk/texts.h"

enum {
    FORM_TRIMMED = FORM_TEXT + 1,
    FORMS_MIXED,
    UNSCALED = 0,
};

typedef struct {
    size_t decimals, texts;
    uint8_t least, most; /* the decimals' forms */
} FormCounts;

static bool form_has_digits(uint8_t form)
{
    return (form != FORM_EMPTY) & (form != FORM_TEXT);
}

VECTORIZED static FormCounts mixed_forms_count(const uint8_t *forms, size_t rows)
{
    uint32_t filled = 0, texts = 0;
    uint8_t below_least = UINT8_MAX, most = 0;
    for (size_t row = 0; row < rows; row++) {
        filled += forms[row] != FORM_EMPTY;
        texts += forms[row] == FORM_TEXT;
    }
    for (size_t row = 0; row < rows; row++) {
        uint8_t below = forms[row] - 1, own = forms[row] & -(uint8_t)(forms[row] != FORM_TEXT);
        below_least = below < below_least ? below : below_least;
        most = own > most ? own : most;
    }
    return (FormCounts){filled - texts, texts, (uint8_t)(below_least + 1), most};
}

static FormCounts one_form_count(uint8_t form, size_t rows)
{
    bool has_digits = form_has_digits(form);
    return (FormCounts){has_digits * rows, (form == FORM_TEXT) * rows, form, has_digits * form};
}

VECTORIZED static void forms_encode(GByteArray *out, const uint8_t *restrict forms, size_t rows,
                                    const SeriesNumber *series)
{
    bool constant = bytes_are_constant(forms, rows);
    wire_put(out, constant ? forms[0] : FORMS_MIXED);
    if (constant)
        return;
    g_autofree int64_t *numbers = g_new(int64_t, rows);
    for (size_t row = 0; row < rows; row++)
        numbers[row] = forms[row];
    integers_encode(out, numbers, rows, series);
}

/* Gives the forms of all the stored cells, wanted or not. */
VECTORIZED static bool forms_decode(Wire *wire, uint8_t *restrict forms, Wanted wanted,
                                    FormCounts *form_counts)
{
    size_t rows = wanted.stored;
    uint8_t form = wire_get_at_most(wire, FORMS_MIXED);
    if (form != FORMS_MIXED) {
        memset(forms, form, rows);
        *form_counts = one_form_count(form, rows);
        return !wire->failed;
    }
    g_autofree int64_t *numbers = g_new(int64_t, rows);
    if (!integers_decode(wire, numbers, wanted_all(rows, wanted.series)))
        return false;
    for (size_t row = 0; row < rows; row++)
        forms[row] = (uint8_t)numbers[row];
    *form_counts = mixed_forms_count(forms, rows);
    return true;
}

/* The series of the rows that hold decimals, or NULL if there are no series. */
static SeriesNumber *series_of_decimals(const SeriesNumber *series, const uint8_t *forms,
                                        size_t rows)
{
    if (!series)
        return NULL;
    SeriesNumber *kept = g_new(SeriesNumber, rows + 1), *out = kept;
    for (size_t row = 0; row < rows; row++) {
        *out = series[row];
        out += form_has_digits(forms[row]);
    }
    return kept;
}

/* Brings the decimals to the places of the finest, one at a time. False if one would not fit. */
VECTORIZED static bool digits_lengthen(int64_t *restrict digits, const uint8_t *restrict forms,
                                       size_t rows, FormCounts form_counts)
{
    const uint64_t most = INT64_MAX / 10;
    uint64_t overflows = 0;
    for (uint64_t form = form_counts.least; form < form_counts.most && !overflows; form++) {
        for (size_t row = 0; row < rows; row++) {
            uint64_t value = digits[row], is_short = -(uint64_t)(forms[row] <= form);
            overflows |= is_short & (value + most > 2 * most);
            digits[row] = (int64_t)(value + (9 * value & is_short));
        }
    }
    return !overflows;
}

/* Moves the values of the rows that have digits to the front. */
static void digits_gather(int64_t *digits, const uint8_t *forms, size_t rows)
{
    int64_t *out = digits;
    for (size_t row = 0; row < rows; row++) {
        *out = digits[row];
        out += form_has_digits(forms[row]);
    }
}

/* The forms with FORM_TRIMMED for every decimal, or NULL if one has a needless zero at its end. */
VECTORIZED static uint8_t *forms_trimmed(const Vector *vector, size_t rows, uint64_t least)
{
    const Divisor ten = divisor_of(10);
    const uint8_t *restrict forms = vector->forms;
    const int64_t *restrict values = vector->values;
    uint64_t needless = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t form = forms[row], is_longer = ((least - form) & (form - FORM_TEXT)) >> 63;
        needless |= divisor_divides(ten, values[row]) & is_longer;
    }
    if (needless)
        return NULL;
    uint8_t *restrict trimmed = g_malloc(rows);
    for (size_t row = 0; row < rows; row++)
        trimmed[row] = form_has_digits(forms[row]) ? FORM_TRIMMED : forms[row];
    return trimmed;
}

static void decimals_encode(GByteArray *out, const Vector *vector, size_t rows,
                            FormCounts form_counts, const SeriesNumber *series)
{
    bool dense = form_counts.decimals == rows, mixed = form_counts.least < form_counts.most;
    uint8_t scale =
        mixed && form_counts.most - form_counts.least <= DIGITS_MAX ? form_counts.most : UNSCALED;
    g_autofree int64_t *gathered = NULL;
    if (form_counts.decimals && (scale || !dense)) {
        gathered = g_memdup2(vector->values, rows * sizeof *gathered);
        if (scale && !digits_lengthen(gathered, vector->forms, rows, form_counts)) {
            scale = UNSCALED;
            memcpy(gathered, vector->values, rows * sizeof *gathered);
        }
        if (!dense)
            digits_gather(gathered, vector->forms, rows);
    }
    g_autofree uint8_t *trimmed = scale ? forms_trimmed(vector, rows, form_counts.least) : NULL;
    g_autofree SeriesNumber *own = dense ? NULL : series_of_decimals(series, vector->forms, rows);

    forms_encode(out, trimmed ? trimmed : vector->forms, rows, series);
    wire_put(out, scale);
    if (scale)
        wire_put(out, form_counts.least);
    integers_encode(out, gathered ? gathered : vector->values, form_counts.decimals,
                    dense ? series : own);
}

void cells_encode(GByteArray *out, const Vector *vector, size_t rows, const SeriesNumber *series)
{
    FormCounts form_counts = bytes_are_constant(vector->forms, rows)
                                 ? one_form_count(vector->forms[0], rows)
                                 : mixed_forms_count(vector->forms, rows);
    decimals_encode(out, vector, rows, form_counts, series);
    if (form_counts.texts)
        texts_encode(out, vector, rows, form_counts.texts);
}

/* Moves the first @count values to the rows that have digits, and zeroes the other rows. */
static void digits_scatter(Vector *vector, size_t rows, size_t count)
{
    int64_t *values = vector->values;
    const uint8_t *forms = vector->forms;
    for (size_t row = rows; row-- > 0;) {
        bool has_digits = form_has_digits(forms[row]);
        count -= has_digits;
        values[row] = values[count] & -(int64_t)has_digits;
    }
}

/* Takes a zero off the digits that end in one and have a place to @spare. */
VECTORIZED static bool digits_shorten(int64_t *restrict values, uint8_t *restrict spare,
                                      size_t rows)
{
    const Divisor ten = divisor_of(10);
    uint64_t any = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t places = spare[row], shortens = divisor_divides(ten, values[row]) & -places >> 63;
        values[row] = shortens ? divisor_quotient(ten, values[row]) : values[row];
        spare[row] = (uint8_t)(places - shortens);
        any |= -(places - shortens) >> 63 & shortens;
    }
    return any;
}

VECTORIZED static void digits_unscale(Vector *vector, size_t rows, uint8_t scale, uint8_t least)
{
    g_autofree uint8_t *spare = g_malloc(rows);
    uint8_t *restrict forms = vector->forms;
    for (size_t row = 0; row < rows; row++) {
        uint8_t form = forms[row] == FORM_TRIMMED ? least : forms[row];
        spare[row] = form && form < scale ? scale - form : 0;
        forms[row] = form;
    }
    while (digits_shorten(vector->values, spare, rows))
        continue;
    for (size_t row = 0; row < rows; row++)
        forms[row] += spare[row];
}

/* Where the picked rows that hold decimals stand among all that do. Sets @count to how many. */
VECTORIZED static Pick *picks_of_decimals(Wanted wanted, const uint8_t *forms, size_t *count)
{
    Pick *picks = g_new(Pick, wanted.count + 1), *out = picks;
    uint32_t before = 0;
    for (size_t i = 0, row = 0; i < wanted.count; i++) {
        for (size_t end = wanted.picks[i].row; row < end; row++)
            before += form_has_digits(forms[row]);
        *out = (Pick){0, before};
        out += form_has_digits(forms[row]);
    }
    *count = out - picks;
    return picks;
}

/* @forms has all the stored cells' forms, of which @decimals hold digits. */
static bool digits_decode(Wire *wire, Vector *vector, Wanted wanted, const uint8_t *forms,
                          size_t decimals)
{
    if (decimals == wanted.stored)
        return integers_decode(wire, vector->values, wanted);
    size_t count = decimals;
    g_autofree SeriesNumber *series = decimals > 1 && integers_need_series(*wire)
                                          ? series_of_decimals(wanted.series, forms, wanted.stored)
                                          : NULL;
    g_autofree Pick *picks = wanted.picks ? picks_of_decimals(wanted, forms, &count) : NULL;
    if (!integers_decode(wire, vector->values, (Wanted){decimals, series, picks, count, false}))
        return false;
    if (count)
        digits_scatter(vector, wanted.count, count);
    else
        memset(vector->values, 0, wanted.count * sizeof *vector->values);
    return true;
}

/* @vector has the wanted cells' forms. */
static bool decimals_decode(Wire *wire, Vector *vector, Wanted wanted, const uint8_t *forms,
                            FormCounts form_counts)
{
    uint8_t scale = wire_get_at_most(wire, FORM_TEXT - 1);
    uint8_t least = scale ? wire_get_at_most(wire, scale) : 0;
    if (form_counts.most > (scale ? FORM_TRIMMED : FORM_TEXT) ||
        (scale && (!least || scale - least > DIGITS_MAX)))
        return wire_fail(wire);
    if (!digits_decode(wire, vector, wanted, forms, form_counts.decimals))
        return false;
    if (scale)
        digits_unscale(vector, wanted.count, scale, least);
    return true;
}

/* @vector has its forms. */
static bool all_decode(Wire *wire, Vector *vector, Wanted all, FormCounts form_counts)
{
    return decimals_decode(wire, vector, all, vector->forms, form_counts) &&
           (!form_counts.texts ||
            texts_decode(wire, vector, all.count, form_counts.texts, all.allows_placeholders));
}

static bool picked_decode(Wire *wire, Vector *vector, Wanted wanted)
{
    g_autofree uint8_t *forms = g_malloc0(wanted.stored);
    FormCounts form_counts;
    if (!forms_decode(wire, forms, wanted, &form_counts))
        return false;
    if (!form_counts.texts) {
        for (size_t i = 0; i < wanted.count; i++)
            vector->forms[i] = forms[wanted.picks[i].row];
        return decimals_decode(wire, vector, wanted, forms, form_counts);
    }

    g_autofree int64_t *values = g_new(int64_t, wanted.stored);
    Vector all = {.values = values, .forms = forms};
    Wanted every = {wanted.stored, wanted.series, NULL, wanted.stored, wanted.allows_placeholders};
    bool decoded = all_decode(wire, &all, every, form_counts);
    if (decoded)
        vector_gather(vector, &all, 1, wanted.picks, wanted.count);
    g_free(all.text);
    return decoded;
}

bool cells_decode(Wire *wire, Vector *vector, Wanted wanted)
{
    if (wanted.picks)
        return picked_decode(wire, vector, wanted);
    FormCounts form_counts;
    return forms_decode(wire, vector->forms, wanted, &form_counts) &&
           all_decode(wire, vector, wanted, form_counts);
}
