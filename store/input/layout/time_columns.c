/* Each label becomes a cell, so the usual rules read it and join it with a date or a year. */
#include "store/input/layout/time_columns.h"

#include "store/input/layout/candidate.h"
#include "store/input/layout/separator.h"
#include "store/input/split/unpivot.h"
#include "store/input/syntax/numeral.h"
#include "store/input/syntax/words.h"

enum {
    LINES_GLANCED_AT = 6,
    LINES_SEARCHED = 40,
    FIELDS_BEFORE_MAX = 64,
    ROWS_WEIGHED = 16,
    FIRST_YEAR = 1500,
    LAST_YEAR = 2200,
    YEARS_NEARBY = 30,
    SHORTEST_MONTH = 28,
    LONGEST_MONTH = 31,
};

typedef enum {
    LABEL_NONE,
    LABEL_DATE, /* this and the next are whole times; the others need the row's */
    LABEL_YEAR,
    LABEL_MONTH,
    LABEL_DAY,
    LABEL_CLOCK,
} LabelKind;

static const char *const LABEL_NAMES[] = {NULL, "time", "year", "month", "day", "time"};

typedef struct {
    LabelKind kind;
    Text text;
    int rank; /* its place in the calendar, unless it is a date */
} Label;

/* The fields of one line that are labels of one kind. */
typedef struct {
    const ReadContext *context;
    Sample *sample;
    size_t index;
    const SampleRow *row;
    LabelKind kind;
    size_t first, count, totals;
} Run;

/*
 * 1994, or as statistics offices and R write it: Y1994, X1994, 1994 [YR1994]. Also 7, d7 or day7.
 */
static Label read_counted(const char *cell)
{
    const char *digits = cell + strcspn(cell, "0123456789");
    size_t length = strspn(digits, "0123456789");
    Text prefix = text_trim((Text){cell, digits - cell});
    int number = length && length <= 4 ? (int)strtol(digits, NULL, 10) : 0;
    if (digits[length] && !g_str_has_prefix(digits + length, " ["))
        return (Label){0};
    if (number >= FIRST_YEAR && number <= LAST_YEAR &&
        (!prefix.length || words_have(" x y yr f ", prefix)))
        return (Label){LABEL_YEAR, {digits, length}, number};
    if (number && number <= LONGEST_MONTH && (!prefix.length || words_have(" x d day ", prefix)))
        return (Label){LABEL_DAY, {digits, length}, number};
    return (Label){0};
}

/* A time of day, or a period such as 00:00-00:15, which means its start. */
static Label read_clock(const char *cell)
{
    const char *dash = strchr(cell, '-') ?: strstr(cell, "–");
    Text start = text_trim((Text){cell, dash ? (size_t)(dash - cell) : strlen(cell)});
    if (!text_is_clock(start) ||
        (dash && !text_is_clock(text_trim(text_of(g_utf8_next_char(dash))))))
        return (Label){0};
    g_autofree char *dated = g_strdup_printf("2000-01-01 %.*s", (int)start.length, start.bytes);
    Written written;
    int seconds;
    if (!time_syntax_parse(&(TimeSyntax){0}, text_of(dated), &written) ||
        !written_seconds(&written, &seconds))
        return (Label){0};
    return (Label){LABEL_CLOCK, start, seconds};
}

static Label read_label(const ReadContext *context, const char *cell)
{
    Text text = text_of(cell);
    if (text.length >= UNPIVOT_LABEL_BYTES)
        return (Label){0};
    if (!text_has_digit(text)) {
        int month = month_named(text);
        return (Label){month ? LABEL_MONTH : LABEL_NONE, text, month};
    }
    Label label = read_counted(cell);
    if (!label.kind && strchr(cell, ':'))
        label = read_clock(cell);
    TimeSyntax syntax = {.typed = true};
    time_syntax_set_format(&syntax, context->settings->time_format);
    if (!label.kind && !syntax.epoch_per_second && time_syntax_fits(&syntax, text))
        label = (Label){LABEL_DATE, text, 0};
    return label;
}

static Label label_at(const Run *run, size_t field)
{
    return read_label(run->context, row_cell(run->row, field));
}

static bool is_outside(const Run *run, size_t field)
{
    return field < run->first || field >= run->first + run->count + run->totals;
}

static bool other_is_named(const Run *run, const char *name)
{
    int field = names_find(run->row->cells, name);
    return field >= 0 && is_outside(run, field);
}

/* The first run of labels. No other name of the line may be a time or a number. */
static bool find_run(Run *run)
{
    const SampleRow *row = run->row;
    while (run->first < MIN(row->width, FIELDS_BEFORE_MAX) &&
           !(run->kind = label_at(run, run->first).kind))
        run->first++;
    if (!run->kind)
        return false;
    while (label_at(run, run->first + run->count).kind == run->kind)
        run->count++;
    while (run->kind != LABEL_MONTH &&
           name_has_word(row_cell(row, run->first + run->count + run->totals),
                         " total sum summe gesamt somme totale totaal suma "))
        run->totals++;
    for (size_t field = 0; field < row->width; field++) {
        const char *name = row->cells[field];
        if (is_outside(run, field) && *name &&
            (text_is_numeral(text_of(name)) || label_at(run, field).kind))
            return false;
    }
    return true;
}

/* Meters end their day with 00:00, which is the next day's. */
static bool ends_at_midnight(const Run *run, size_t place)
{
    return run->kind == LABEL_CLOCK && place > 1 && place + 1 == run->count &&
           label_at(run, run->first + place).rank == 0;
}

/* Dates may come in any order. A day or a year that starts over would need another day or year. */
static bool labels_are_in_order(const Run *run)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    int last = -1;
    for (size_t i = 0; i < run->count; i++) {
        int rank = label_at(run, run->first + i).rank;
        if (!g_hash_table_add(seen, run->row->cells[run->first + i]) ||
            (run->kind > LABEL_YEAR && rank <= last && !ends_at_midnight(run, i)))
            return false;
        last = rank;
    }
    return run->kind != LABEL_DAY || (run->count >= SHORTEST_MONTH && (size_t)last == run->count);
}

/* A line below one that is as wide is a row, whatever it holds. */
static bool is_first_so_wide(const Run *run)
{
    for (size_t i = 0; i < run->index; i++) {
        const SampleRow *above = sample_row(run->sample, i);
        if (!above->comment && above->filled >= run->row->filled && above->width >= run->row->width)
            return false;
    }
    return true;
}

/* The `time` setting asks for it by naming the column that the labels become. */
static bool is_asked_for(const Run *run)
{
    const char *name = LABEL_NAMES[run->kind];
    return settings_lists_column(run->context->settings, run->context->settings->time, name) &&
           !other_is_named(run, name);
}

static bool is_wanted(const Run *run, const NameIndex *known)
{
    const ReadContext *context = run->context;
    if (name_index_find(known, run->row->cells[run->first]) ||
        other_is_named(run, UNPIVOT_VALUE_NAME))
        return false;
    if (context->settings->time)
        return is_asked_for(run);
    if (context->known && name_index_find(known, UNPIVOT_VALUE_NAME))
        return true;
    /* Beside months, further columns are seasons and means, which belong to no month. */
    bool stands_alone = run->kind != LABEL_MONTH || run->first + run->count == run->row->width;
    return (!context->known || context->retype) &&
           run->count > (run->kind == LABEL_MONTH ? 2 : 1) && stands_alone;
}

/* Not a time, as it would be if the labels were only the first row of a table without a header. */
static bool is_value(const Run *run, const char *cell)
{
    Text text = text_of(cell);
    if (run->kind == LABEL_YEAR && read_counted(cell).kind == LABEL_YEAR)
        return abs(read_counted(cell).rank - label_at(run, run->first).rank) > YEARS_NEARBY;
    return text_has_digit(text) && !text_is_clock(text) &&
           (text_is_numeral(text) || !time_syntax_fits(&(TimeSyntax){0}, text));
}

static bool has_own_date(const Run *run, const SampleRow *row)
{
    for (size_t field = 0; field < row->width; field++) {
        const char *cell = row->cells[field];
        if (is_outside(run, field) && read_label(run->context, cell).kind == LABEL_DATE &&
            (!text_is_numeral(text_of(cell)) || name_is_calendar(row_cell(run->row, field))))
            return true;
    }
    return false;
}

/* Values must stand under the labels, and a row that has a date needs no second one. */
static bool rows_agree(const Run *run)
{
    size_t values = 0, others = 0;
    bool spaced =
        run->sample->cutter.dialect.separator == ' ' && !run->sample->cutter.dialect.alignment;
    const SampleRow *row;
    for (size_t i = 1; i <= ROWS_WEIGHED && (row = sample_row(run->sample, run->index + i)); i++) {
        if (row->filled < 2 || row->comment || (spaced && row->count != run->row->count))
            continue;
        if (run->kind <= LABEL_YEAR && !is_asked_for(run) && has_own_date(run, row))
            return false;
        for (size_t field = run->first; field < run->first + run->count; field++) {
            Text cell = text_of(row_cell(row, field));
            if (is_value(run, cell.bytes))
                values++;
            else
                others += text_has_letter_or_digit(cell) && !word_is_missing(cell);
        }
    }
    return values > others;
}

static Unpivot *unpivot_new(const Run *run)
{
    const SampleRow *row = run->row;
    Unpivot *unpivot = g_rc_box_alloc0(sizeof *unpivot + run->count * sizeof *unpivot->times);
    bool ragged = run->sample->cutter.dialect.generated || run->context->settings->pad_short_rows;
    *unpivot = (Unpivot){.header_line = row->line,
                         .label_name = LABEL_NAMES[run->kind],
                         .first = run->first,
                         .count = run->count,
                         .totals = run->totals,
                         .least_fields = ragged ? 1 : row->width,
                         .most_fields = row->width,
                         .sure = run->kind == LABEL_DAY ? SHORTEST_MONTH : run->count};
    g_strlcpy(unpivot->corner, row->cells[0], UNPIVOT_LABEL_BYTES);
    for (size_t i = 0; i < run->count; i++) {
        Text label =
            ends_at_midnight(run, i) ? text_of("24:00") : label_at(run, run->first + i).text;
        memcpy(unpivot->times[i].label, label.bytes, label.length);
        g_strlcpy(unpivot->times[i].name, row->cells[run->first + i], UNPIVOT_LABEL_BYTES);
    }
    return unpivot;
}

/* False unless the labels then are the time, or a part of it. */
static bool header_of_run(const Run *run, const NameIndex *known, Header *header)
{
    const DelimitedText *table = run->sample->table;
    DelimitedText tall = *table;
    tall.dialect = run->sample->cutter.dialect;
    tall.dialect.unpivot = unpivot_new(run);
    g_auto(Header) other = {
        .sample = sample_new(&tall, tall.dialect.separator, run->context->settings->header_line),
        .below = run->index + 1};
    g_rc_box_release(tall.dialect.unpivot);
    sample_rebind(other.sample, table);
    other.row = sample_row(other.sample, run->index);
    if (!other.row)
        return false;
    other.names = candidate_names(&(HeaderSearch){.known = known}, &(Candidate){.row = other.row});

    g_autoptr(GPtrArray) body = header_body(&other);
    TimeSearch times = {
        run->context, known, table, other.names, (const SampleRow *const *)body->pdata, body->len};
    size_t label = other.row->count - 2;
    if (!time_fields_find(&times, &other.time) || !time_fields_has(&other.time, label))
        return false;
    header_swap(header, &other);
    return true;
}

static bool try_line(const ReadContext *context, const NameIndex *known, Sample *sample,
                     size_t index, Header *header)
{
    Run run = {context, sample, index, .row = sample_row(sample, index)};
    return !run.row->broken && find_run(&run) && is_wanted(&run, known) &&
           labels_are_in_order(&run) && is_first_so_wide(&run) && rows_agree(&run) &&
           header_of_run(&run, known, header);
}

/* Each of the first lines that is wider than all above it. */
static bool try_top(const DelimitedText *table, const ReadContext *context, const NameIndex *known,
                    Dialect dialect, size_t lines, Header *header)
{
    int64_t header_line = context->settings->header_line;
    g_autoptr(Sample) sample = sample_new(table, dialect.separator, header_line);
    sample->cutter.dialect.spacing = dialect.spacing;
    const SampleRow *row;
    for (size_t i = 0, widest = 1; i < (header_line ? 1 : lines) && (row = sample_row(sample, i));
         i++) {
        if (row->filled > widest && try_line(context, known, sample, i, header))
            return true;
        widest = row->comment ? widest : MAX(widest, row->filled);
    }
    return false;
}

static bool may_be_wide(const DelimitedText *table, const Settings *settings)
{
    return !table->names && !table->nrt && !settings->names && !settings_is_timeless(settings);
}

bool header_find_wide(const DelimitedText *table, const ReadContext *context,
                      const NameIndex *known, Header *header)
{
    char separators[SEPARATORS_SIZE];
    separators_list(table, context->settings, separators);
    return may_be_wide(table, context->settings) && *separators != ' ' &&
           try_top(table, context, known, (Dialect){.separator = *separators}, LINES_GLANCED_AT,
                   header);
}

bool header_try_unpivot(const DelimitedText *table, const ReadContext *context,
                        const NameIndex *known, bool found, Header *header)
{
    const Settings *settings = context->settings;
    if (!may_be_wide(table, settings))
        return false;
    if (found && try_line(context, known, header->sample, header->below - 1, header))
        return true;
    if (found && name_time_likeness(header->names[header->time.fields[0]]) == LIKENESS_FULL)
        return false;

    char separators[SEPARATORS_SIZE];
    separators_list(table, settings, separators);
    for (const char *separator = separators; *separator && *separator != ' '; separator++) {
        if (try_top(table, context, known, (Dialect){.separator = *separator}, LINES_SEARCHED,
                    header))
            return true;
    }
    char given = table->dialect.separator ?: settings->separator;
    const Dialect wide = {' ', .spacing = SPACING_WIDE}, any = {' ', .spacing = SPACING_ANY};
    return (!given || given == ' ') &&
           (try_top(table, context, known, wide, LINES_SEARCHED, header) ||
            try_top(table, context, known, any, LINES_SEARCHED, header));
}
