/* Of the lines above a row, the header is the one that fits it and sounds most like names. */
#include "store/input/layout/candidate.h"

#include "store/input/layout/non_data.h"
#include "store/input/syntax/numeral.h"
#include "store/input/syntax/words.h"

enum {
    LINES_ABOVE = 24
};

GStrv candidate_names(const HeaderSearch *search, const Candidate *candidate)
{
    const SampleRow *row = candidate->row;
    if (!row)
        return g_strdupv(search->given);
    GStrv names = g_new0(char *, row->count + 2), name = names;
    if (candidate->row_names)
        *name++ = g_strdup("");
    for (size_t i = 0; i < row->count; i++) {
        const char *cell = row->cells[i];
        /* A lone # heads a column of counts; before a name, it marks the whole line. */
        if (i == 0 && cell[strspn(cell, "# ")] && !name_index_find(search->known, cell))
            cell += strspn(cell, "# ");
        *name++ = g_strdup(cell);
    }
    return names;
}

static void measure(const HeaderSearch *search, Candidate *candidate, GStrv names,
                    const SampleRow *data)
{
    size_t count = 0, width = 0, values = 0, named_values = 0;
    for (; names[count]; count++) {
        const char *name = names[count];
        bool value = *row_cell(data, count) && !time_fields_has(&candidate->time, count);
        values += value;
        named_values += value && *name;
        if (!*name)
            continue;
        width = count + 1;
        candidate->named++;
        candidate->known_names += name_index_find(search->known, name) != NULL;
        candidate->numeric |= text_is_numeral(text_of(name));
    }
    bool ragged = search->table->dialect.generated || search->context->settings->pad_short_rows;
    candidate->fits =
        data->width <= count && (ragged || data->count >= width) && 2 * named_values >= values;

    const char *time_name = names[candidate->time.fields[0]];
    Likeness likeness = name_time_likeness(time_name);
    const Schema *known = search->context->known;
    candidate->time_hinted = likeness != LIKENESS_NONE;
    candidate->time_named = likeness == LIKENESS_FULL || candidate->time.syntax.bare_year ||
                            (known && known->time_name &&
                             settings_lists_column(search->context->settings,
                                                   (char *[]){known->time_name, NULL}, time_name));
    candidate->time_named &= !g_str_has_suffix(time_name, ":");
}

static bool judge(HeaderSearch *search, Candidate *candidate, const SampleRow *data)
{
    g_auto(GStrv) names = candidate_names(search, candidate);
    search->effort += data->count;
    TimeSearch times = {search->context, search->known, search->table, names, &data, 1};
    if (!time_fields_find(&times, &candidate->time) ||
        (candidate->row && time_fields_fit(&candidate->time, candidate->row) &&
         !candidate->row_names))
        return false;
    measure(search, candidate, names, data);
    return true;
}

/*
 * R leaves its row names out of the header. A surplus field is more often a mistake, so this needs
 * the time to come under a time-like name only by that shift.
 */
static bool judge_line(HeaderSearch *search, Candidate *candidate, const SampleRow *data)
{
    Candidate shifted = *candidate;
    shifted.row_names = true;
    bool found = judge(search, candidate, data);
    const char *first = data->cells[0];
    if (data->count != candidate->row->count + 1 || !*first || first[strspn(first, "0123456789")] ||
        (found && (candidate->time_hinted || candidate->time.fields[0] == 0)) ||
        !judge(search, &shifted, data) || !(shifted.time_hinted || shifted.time_named))
        return found;
    *candidate = shifted;
    return true;
}

static bool looks_like_units(const SampleRow *row)
{
    for (size_t i = 0; i < row->width; i++) {
        if (cell_is_unit(row->cells[i]))
            return true;
    }
    return false;
}

static size_t repeated_cells(const SampleRow *row)
{
    size_t repeats = 0;
    for (size_t i = 1; i < row->width; i++)
        repeats += g_str_equal(row->cells[i], row->cells[i - 1]);
    return repeats;
}

static int compare_counts(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

/* Positive if @upper is the better header, negative if @lower is, and 0 if nothing tells. */
static int compare(const Candidate *upper, const Candidate *lower, bool gap_between)
{
    /* A header above rows of the wrong width still beats a title that happens to fit them. */
    if (lower->time_named && lower->named > 1 && !upper->time_named && !upper->known_names &&
        !lower->row->comment)
        return -1;
    const SampleRow *above = upper->row, *below = lower->row;
    const int verdicts[] = {
        upper->fits - lower->fits,
        compare_counts(upper->known_names, lower->known_names),
        upper->time_named - lower->time_named,
        below->comment - above->comment,
        g_str_has_suffix(below->cells[0], ":") - g_str_has_suffix(above->cells[0], ":"),
        -gap_between,
        looks_like_units(below) - looks_like_units(above),
        compare_counts(upper->named, lower->named),
        lower->numeric - upper->numeric,
        upper->time_hinted - lower->time_hinted,
        compare_counts(repeated_cells(below), repeated_cells(above)),
        upper->time_named || !upper->fits ||
            g_strv_equal((const char *const *)above->cells, (const char *const *)below->cells),
        -above->comment,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++) {
        if (verdicts[i])
            return verdicts[i];
    }
    return 0;
}

/* The header, if many rows without a time lie between it and @data. */
static size_t first_as_wide(const HeaderSearch *search, const SampleRow *data)
{
    size_t index = 0;
    for (const SampleRow *row; (row = sample_row(search->sample, index)) != data; index++) {
        if (row->filled >= data->filled && !row->comment)
            break;
    }
    return index;
}

bool candidate_for_row(HeaderSearch *search, size_t data_index, Candidate *best)
{
    const SampleRow *data = sample_row(search->sample, data_index);
    if ((!data_index && !search->given) || data->blank || data->comment ||
        !row_may_have_time(data, search->table, search->context))
        return false;
    *best = (Candidate){.data_index = data_index};
    if (search->given)
        return judge(search, best, data);

    bool pinned = search->context->settings->header_line, found = false, gap = false;
    size_t index = pinned ? MIN(data_index, 1) : data_index;
    size_t top = first_as_wide(search, data);
    for (size_t tried = 0; index-- > 0;) {
        const SampleRow *row = sample_row(search->sample, index);
        gap |= found && row->blank;
        if (row->blank || (row->comment && row->count < data->width - 1) ||
            (++tried > LINES_ABOVE && index != top))
            continue;
        Candidate upper = {.row = row, .index = index, .data_index = data_index};
        if (row->broken || row_holds_time(row) || !judge_line(search, &upper, data))
            continue;
        int verdict = found ? compare(&upper, best, gap) : 1;
        if (verdict > 0)
            *best = upper, gap = false;
        else if (verdict == 0)
            best->rival = row;
        found = true;
    }
    return found;
}
