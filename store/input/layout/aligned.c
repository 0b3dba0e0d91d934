/* A space may also be part of a name or a time, so each way to tell is tried on the first rows. */
#include "store/input/layout/aligned.h"

#include "store/input/layout/separator.h"
#include "store/input/split/spaces.h"
#include "store/input/syntax/words.h"

enum {
    ROWS_WEIGHED = 64,
    ROWS_THAT_CONVINCE = 8,
    LINE_BYTES_MAX = 64 << 10
};

typedef enum {
    FIT_NONE,
    FIT_SHIFTED, /* the rows have one field more than there are names */
    FIT_SPARSE,  /* the rows stand under the names, but some name has nothing under it */
    FIT_COUNTED, /* they have as many fields as there are names */
    FIT_ALIGNED,
} Fit;

typedef struct {
    const DelimitedText *table;
    const ReadContext *context;
    const NameIndex *known;
} Subject;

static bool find_with(const Subject *subject, Spacing spacing, Alignment *alignment, Header *header)
{
    DelimitedText spaced = *subject->table;
    spaced.dialect = (Dialect){.separator = ' ', .spacing = spacing, .alignment = alignment};
    bool found = header_find(&spaced, subject->context, subject->known, header, NULL);
    sample_rebind(header->sample, subject->table);
    return found;
}

/* The tokens lend from @buffer. */
static void tokenize_row(const Header *header, const SampleRow *row, char *buffer, GArray *tokens)
{
    const Cutter *cutter = &header->sample->cutter;
    ssize_t size = payload_read(cutter->payload, row->offset, buffer, LINE_BYTES_MAX, NULL);
    spaces_tokenize((Text){buffer, MAX(size, 0)}, cutter->dialect.spacing, tokens);
}

/* Only a row with a token under each name, and nowhere else, shows how wide the columns are. */
static void widen_columns(Alignment *alignment, const GArray *tokens)
{
    const SpacedToken *token = (const SpacedToken *)tokens->data;
    if (tokens->len != alignment->count)
        return;
    for (size_t i = 0; i < alignment->count; i++) {
        if (!placements_overlap(token[i].placement, alignment->columns[i].name) ||
            (i && placements_overlap(token[i].placement, alignment->columns[i - 1].name)) ||
            (i + 1 < alignment->count &&
             placements_overlap(token[i].placement, alignment->columns[i + 1].name)))
            return;
    }
    for (size_t i = 0; i < alignment->count; i++) {
        Placement *values = &alignment->columns[i].values, cell = token[i].placement;
        *values =
            values->to ? (Placement){MIN(values->from, cell.from), MAX(values->to, cell.to)} : cell;
    }
}

/* NULL unless most of @body stands under the names. Sets @full if each of those has something. */
static Alignment *measure_alignment(const Header *header, const GPtrArray *body, bool *full)
{
    g_autofree char *buffer = g_malloc(LINE_BYTES_MAX);
    g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(SpacedToken));
    tokenize_row(header, header->row, buffer, tokens);
    size_t count = tokens->len, placed = 0;
    if (count != g_strv_length(header->names))
        return NULL;
    Alignment *alignment = g_rc_box_alloc0(sizeof *alignment + count * sizeof *alignment->columns);
    alignment->header_line = header->row->line;
    alignment->count = count;
    for (size_t i = 0; i < count; i++)
        alignment->columns[i].name = g_array_index(tokens, SpacedToken, i).placement;
    for (size_t i = 0; i < body->len; i++) {
        tokenize_row(header, body->pdata[i], buffer, tokens);
        widen_columns(alignment, tokens);
    }
    g_autofree bool *used = g_new0(bool, count);
    for (size_t i = 0; i < body->len; i++) {
        tokenize_row(header, body->pdata[i], buffer, tokens);
        if (!alignment_place(alignment, tokens))
            continue;
        placed++;
        for (size_t j = 0; j < tokens->len; j++)
            used[g_array_index(tokens, SpacedToken, j).column] = true;
    }
    *full = !memchr(used, false, count);
    if (2 * placed > body->len)
        return alignment;
    g_rc_box_release(alignment);
    return NULL;
}

static size_t count_timed(const Header *header)
{
    g_autoptr(GPtrArray) body = header_body(header);
    size_t count = 0;
    for (size_t i = 0; i < body->len; i++)
        count += !header->time.count || time_fields_fit(&header->time, body->pdata[i]);
    return count;
}

static bool names_are_plain(GStrv names)
{
    for (GStrv name = names; *name; name++) {
        if (strcspn(*name, ",;|") < strcspn(*name, "(["))
            return false;
    }
    return names[0] && names[1];
}

/* Leaves the header that @spacing gives in @header. */
static Fit try_spacing(const Subject *subject, Spacing spacing, Header *header)
{
    if (!find_with(subject, spacing, NULL, header) || !names_are_plain(header->names))
        return FIT_NONE;
    g_autoptr(GPtrArray) body = header_body(header);
    size_t counted = 0, indexed = 0, names = g_strv_length(header->names);
    /* `names` may list a last column that only later rows have. */
    bool padded = !header->row && subject->context->settings->pad_short_rows;
    for (size_t i = 0; i < body->len; i++) {
        const SampleRow *row = body->pdata[i];
        counted += row->count == names || (padded && row->count < names &&
                                           row->count == ((SampleRow *)body->pdata[0])->count);
        /* R and pandas leave a time in front without a name. That is refused, but for its cause. */
        indexed += row->count == names + 1 && header->time.fields[0] == 0;
    }
    Fit fit = counted && 2 * counted >= body->len ? FIT_COUNTED
              : indexed && indexed == body->len   ? FIT_SHIFTED
                                                  : FIT_NONE;
    bool full = false;
    Alignment *alignment = header->row ? measure_alignment(header, body, &full) : NULL;
    if (!alignment)
        return fit;
    header_clear(header);
    bool found = find_with(subject, spacing, alignment, header) && header->row &&
                 header->row->line == alignment->header_line;
    g_rc_box_release(alignment);
    return !found ? FIT_NONE : full ? FIT_ALIGNED : FIT_SPARSE;
}

/* Replaces @header, if some spacing gives one above at least so many rows with a time. */
static bool find_best(const Subject *subject, size_t least_timed, Header *header)
{
    Fit best = FIT_NONE;
    for (Spacing spacing = 0; spacing < SPACING_COUNT && best != FIT_ALIGNED; spacing++) {
        g_auto(Header) other = {0};
        Fit fit = try_spacing(subject, spacing, &other);
        /* Where nothing else tells, single spaces among wider gaps are within the fields. */
        bool better = fit > best || (fit == best && fit == FIT_COUNTED && spacing == SPACING_WIDE);
        if (better && count_timed(&other) >= least_timed) {
            best = fit;
            header_swap(header, &other);
        }
    }
    return best != FIT_NONE;
}

/* A line with spaces and digits that the separator left whole. */
static bool is_unsplit(const SampleRow *row)
{
    return row->count == 1 && !row->comment && strpbrk(row->cells[0], " \t") &&
           text_has_digit(text_of(row->cells[0]));
}

static size_t count_unsplit(Sample *sample)
{
    size_t count = 0;
    const SampleRow *row;
    for (size_t i = 0; i < ROWS_WEIGHED && (row = sample_row(sample, i)); i++)
        count += is_unsplit(row);
    return count;
}

/* Spares the search of a table that is plainly not one of these. */
static bool has_spaced_numbers(Sample *sample)
{
    const SampleRow *row;
    for (size_t i = 0; (row = sample_row(sample, i)); i++) {
        if (!row->comment && row->count && text_has_digit(text_of(row->cells[0])) &&
            (strpbrk(row->cells[0], " \t") || sample->cutter.dialect.separator == '\t'))
            return true;
    }
    return false;
}

/* It may not where several tabs in a row only pad the columns. */
static bool first_row_fits(const Header *header)
{
    g_autoptr(GPtrArray) body = header_body(header);
    return !body->len || header->sample->cutter.dialect.separator != '\t' ||
           ((SampleRow *)body->pdata[0])->count == g_strv_length(header->names) ||
           !g_strv_contains((const char *const *)header->names, "");
}

void header_try_spaces(const DelimitedText *table, const ReadContext *context,
                       const NameIndex *known, Header *header, GError **cause)
{
    char given = table->dialect.separator ?: context->settings->separator;
    if (given ? given != ' '
              : !*cause && header->certain && header->names[1] && first_row_fits(header))
        return;
    size_t timed = *cause || given || !first_row_fits(header) ? 0 : count_timed(header);
    size_t unsplit = count_unsplit(header->sample);
    /* Decimal commas split each line, and one of the fields may pass for a time. */
    bool doubtful =
        unsplit > timed / 2 || (timed && timed < ROWS_THAT_CONVINCE &&
                                !name_time_likeness(header->names[header->time.fields[0]]));
    if (!given && (timed ? !doubtful : settings_is_timeless(context->settings)))
        return;

    if (!given && !has_spaced_numbers(header->sample))
        return;

    if (find_best(&(Subject){table, context, known}, *cause ? 0 : timed + 1, header))
        g_clear_error(cause);
}

bool header_find_aligned(const DelimitedText *table, const ReadContext *context,
                         const NameIndex *known, Header *header)
{
    if (table->dialect.separator || context->settings->separator ||
        settings_is_timeless(context->settings))
        return false;
    char separators[SEPARATORS_SIZE];
    separators_list(table, context->settings, separators);
    g_autoptr(Sample) sample = sample_new(table, *separators, context->settings->header_line);
    size_t unsplit = 0, others = 0;
    const SampleRow *row;
    for (size_t i = 0;
         unsplit < ROWS_WEIGHED && others < ROWS_THAT_CONVINCE && (row = sample_row(sample, i));
         i++) {
        unsplit += is_unsplit(row);
        others += row->count > 1 && !row->comment;
    }
    g_auto(Header) found = {0};
    if (unsplit < ROWS_WEIGHED ||
        !find_best(&(Subject){table, context, known}, ROWS_THAT_CONVINCE, &found) ||
        g_strv_length(found.names) == found.time.count)
        return false;
    header_swap(header, &found);
    return true;
}
