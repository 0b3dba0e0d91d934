/* Checks that no column of numbers became text, and that the others mean what they were read as. */
#include "store/input/check/check.h"

#include "store/input/syntax/unit.h"
#include "store/table/type_lists.h"

enum {
    /* So many numbers to each cell like A17 or 1.2.3 make that a slip, and not one more code. */
    NUMBERS_PER_SLIP = 3,
    FEW_MARKERS = 2,
};

/* A list for a setting: what is set already, and more. It only lends its items. */
static GPtrArray *list_new(GStrv set)
{
    GPtrArray *list = g_ptr_array_new_null_terminated(1, NULL, true);
    for (; set && *set; set++)
        g_ptr_array_add(list, *set);
    return list;
}

static void list_add(GPtrArray *list, char *item)
{
    if (!g_ptr_array_find_with_equal_func(list, item, g_str_equal, NULL))
        g_ptr_array_add(list, item);
}

static char *list_print(const char *key, const GPtrArray *list)
{
    g_autofree char *value = settings_join((const char *const *)list->pdata);
    return g_strdup_printf("`%s = %s`", key, value);
}

typedef bool (*ColumnTest)(const Reading *reading, size_t column);

/* The settings that give @type to all of the columns that pass @test. */
static char *advise_type(const Reading *reading, ColumnType type, ColumnTest test)
{
    g_autoptr(GPtrArray) names = list_new(NULL);
    for (size_t i = 0; i < reading->layout->count; i++)
        if (test(reading, i))
            g_ptr_array_add(names, reading->layout->columns[i].name);
    return type_lists_advise(reading->context->settings, type, (const char *const *)names->pdata);
}

void check_decimal_marks(const Reading *reading, Faults *faults)
{
    for (size_t i = 0; i < reading->layout->count; i++) {
        const Example *doubt = reading->rules->columns[i].doubt;
        if (doubt)
            faults_add(faults, doubt->line, reading->layout->columns[i].name, text_of(doubt->cell),
                       "is ambiguous: its mark may set off decimals or thousands, and nothing in "
                       "the file decides; set `decimal = .` or `decimal = ,`");
    }
}

/* Whether nothing but its cells made it text. */
static bool became_text(const Reading *reading, size_t index)
{
    const LayoutColumn *column = &reading->layout->columns[index];
    return column->type == TYPE_UNDECIDED && !column->was_text &&
           reading->rules->columns[index].type == TYPE_TEXT;
}

static bool is_mostly_numbers(const ColumnEvidence *evidence)
{
    const Strays *strays = &evidence->strays;
    bool labelled = units_are_labels(&evidence->units);
    int64_t labels = labelled ? evidence->labels : 0;
    int64_t numbers = evidence->numbers - labels, others = evidence->words + labels;
    bool fractions = evidence->kinds & CELL_NUMBERS & ~CELL_WHOLE;
    /* A laboratory's column may well be below its limit for a whole file. */
    if (strays->first && !strays->unbounded && (fractions || strays->fractions))
        return true;
    /* Whole numbers beside 007 are codes too. */
    if (!numbers || !others || (evidence->kinds & CELL_CODE && !fractions))
        return false;
    if (!strays->wordy && !(fractions && (strays->lettered || labelled)))
        return numbers >= NUMBERS_PER_SLIP * others;
    /* A sensor may well be "offline" for most of a file. */
    return numbers > others || (fractions && !labelled && strays->markers && !strays->diverse &&
                                strays->markers->len <= FEW_MARKERS);
}

static bool has_strays(const Reading *reading, size_t index)
{
    const ColumnEvidence *evidence = &reading->evidence->columns[index];
    if (reading->layout->columns[index].type == TYPE_NUMBER)
        return evidence->strays.first;
    return became_text(reading, index) && is_mostly_numbers(evidence);
}

/* NULL if `missing` cannot list all of the strays. */
static char *advise_missing(const Reading *reading)
{
    g_autoptr(GPtrArray) markers = list_new(reading->context->settings->missing);
    size_t most = markers->len + MARKERS_MAX;
    for (size_t i = 0; i < reading->layout->count; i++) {
        const ColumnEvidence *evidence = &reading->evidence->columns[i];
        if (!has_strays(reading, i))
            continue;
        if (!evidence->strays.markers || evidence->strays.diverse ||
            (became_text(reading, i) &&
             (evidence->kinds & CELL_CODE || units_are_labels(&evidence->units))))
            return NULL;
        for (size_t j = 0; j < evidence->strays.markers->len; j++)
            list_add(markers, evidence->strays.markers->pdata[j]);
        if (markers->len > most)
            return NULL;
    }
    return list_print("missing", markers);
}

static char *advise_on_strays(const Reading *reading)
{
    g_autofree char *missing = advise_missing(reading);
    g_autofree char *text = advise_type(reading, TYPE_TEXT, has_strays);
    return missing
               ? g_strdup_printf("if it marks a missing value, set %s, or else %s", missing, text)
               : g_strdup_printf("correct it, or set %s", text);
}

void check_stray_words(const Reading *reading, Faults *faults)
{
    g_autofree char *advice = NULL;
    for (size_t i = 0; i < reading->layout->count; i++) {
        if (!has_strays(reading, i))
            continue;
        const LayoutColumn *column = &reading->layout->columns[i];
        const ColumnEvidence *evidence = &reading->evidence->columns[i];
        const GArray *first = evidence->strays.first;
        const Example *cells = first ? (const Example *)first->data : &evidence->units.label;
        size_t count = column->type == TYPE_NUMBER && first ? first->len : 1;
        advice = advice ?: advise_on_strays(reading);
        for (size_t j = 0; j < count; j++)
            faults_add(faults, cells[j].line, column->name, text_of(cells[j].cell),
                       "is not a number%s; %s",
                       column->type == TYPE_NUMBER ? "" : ", as other cells of the column are",
                       advice);
        if (column->type == TYPE_NUMBER)
            faults->count += MAX(evidence->words - (int64_t)count, 0);
    }
}

/* Each cell is a number with one mark or the other, but not with the one that was chosen. */
static bool has_other_mark(const Reading *reading, size_t index)
{
    const ColumnEvidence *evidence = &reading->evidence->columns[index];
    return became_text(reading, index) && evidence->kinds & (CELL_POINT | CELL_COMMA) &&
           !(evidence->kinds & (CELL_WORD | CELL_CODE)) && !units_are_labels(&evidence->units);
}

void check_mixed_marks(const Reading *reading, Faults *faults)
{
    g_autofree char *text = NULL;
    g_autofree char *number = NULL;
    for (size_t i = 0; i < reading->layout->count; i++) {
        if (!has_other_mark(reading, i))
            continue;
        text = text ?: advise_type(reading, TYPE_TEXT, has_other_mark);
        number = number ?: advise_type(reading, TYPE_NUMBER, has_other_mark);
        const LayoutColumn *column = &reading->layout->columns[i];
        const ColumnEvidence *evidence = &reading->evidence->columns[i];
        const Example *point = &evidence->point, *comma = &evidence->comma;
        const Example *odd =
            !point->cell || (comma->cell && comma->line > point->line) ? comma : point;
        const char *mend = (point->cell && comma->cell) || column->native ? NULL
                           : !reading->layout->decimal                    ? number
                           : odd == comma                                 ? "`decimal = ,`"
                                                                          : "`decimal = .`";
        faults_add(faults, odd->line, column->name, text_of(odd->cell),
                   "has a decimal %s, unlike %s; %s%s or %s%s", odd == comma ? "comma" : "point",
                   mend && mend != number ? "`decimal`" : "other numbers",
                   mend ? "set " : "correct it,", mend ?: "", mend ? "" : "set ", text);
    }
}

static bool has_mixed_units(const Reading *reading, size_t index)
{
    const UnitEvidence *units = &reading->evidence->columns[index].units;
    return reading->rules->columns[index].type == TYPE_NUMBER &&
           (*units->other.name || (*units->first.name && !(units->traits & AMOUNT_CURRENCY) &&
                                   units->traits & (AMOUNT_MULTIPLE | AMOUNT_KELVIN)));
}

static bool is_unconfirmed(const Reading *reading, size_t index)
{
    return reading->rules->columns[index].type == TYPE_NUMBER &&
           !type_listed(reading->context->settings, reading->layout->columns[index].name);
}

static bool has_sign_words(const Reading *reading, size_t index)
{
    return is_unconfirmed(reading, index) &&
           unit_may_be_sign(reading->evidence->columns[index].units.first.name,
                            reading->layout->columns[index].name);
}

static bool has_footnotes(const Reading *reading, size_t index)
{
    return is_unconfirmed(reading, index) && reading->evidence->columns[index].units.footnote.cell;
}

/* 0.05 may be 5% or 0.05%. But spreadsheets show a currency only in some rows. */
static bool has_bare_numbers(const Reading *reading, size_t index)
{
    const LayoutColumn *column = &reading->layout->columns[index];
    const UnitEvidence *units = &reading->evidence->columns[index].units;
    const char *unit = reading->rules->columns[index].unit;
    if (!unit || units->traits & (AMOUNT_CURRENCY | AMOUNT_MULTIPLE) ||
        g_str_equal(unit, UNIT_MULTIPLES) || type_listed(reading->context->settings, column->name))
        return false;
    bool scales = g_strv_contains((const char *const[]){"%", "‰", "K", NULL}, unit);
    return units->bare || (scales && column->had_numbers && !column->unit);
}

static const Example *unit_example(const UnitEvidence *units)
{
    return *units->first.name ? &units->first.example : &units->label;
}

static void check_unit(const Reading *reading, size_t index, char **text, char **number,
                       Faults *faults)
{
    const LayoutColumn *column = &reading->layout->columns[index];
    const UnitEvidence *units = &reading->evidence->columns[index].units;
    const char *unit = reading->rules->columns[index].unit;
    const Example *cell = unit_example(units);
    if (has_mixed_units(reading, index)) {
        const Example *other = *units->other.name ? &units->other.example : &units->label;
        other = other->cell ? other : cell;
        *text = *text ?: advise_type(reading, TYPE_TEXT, has_mixed_units);
        faults_add(faults, other->line, column->name, text_of(other->cell),
                   "has another unit than \"%s\" on line %" G_GINT64_FORMAT
                   "; convert the values to one, or set %s",
                   cell->cell, cell->line, *text);
    } else if (has_sign_words(reading, index)) {
        g_autofree char *as_text = advise_type(reading, TYPE_TEXT, has_sign_words);
        faults_add(faults, cell->line, column->name, text_of(cell->cell),
                   "ends in what may be its sign; write a minus where one is meant, or set %s",
                   as_text);
    } else if (has_footnotes(reading, index)) {
        g_autofree char *as_number = advise_type(reading, TYPE_NUMBER, has_footnotes);
        g_autofree char *as_text = advise_type(reading, TYPE_TEXT, has_footnotes);
        faults_add(faults, units->footnote.line, column->name, text_of(units->footnote.cell),
                   "has a footnote mark; to take such marks off, set %s, or else %s", as_number,
                   as_text);
    } else if (column->fraction && !g_strcmp0(column->unit, "%")) {
        faults_add(faults, 0, column->name, NO_CELL,
                   "holds fractions that are only shown as percentages, but the dataset's earlier "
                   "files had 5 for 5%%; save the sheet as CSV");
    } else if (has_bare_numbers(reading, index)) {
        *number = *number ?: advise_type(reading, TYPE_NUMBER, has_bare_numbers);
        faults_add(faults, cell->line, column->name, text_of(cell->cell),
                   "has a unit, but %s have none; if all are in \"%s\", set %s",
                   units->bare ? "other numbers of the column" : "the dataset's earlier files",
                   unit, *number);
    }
}

void check_units(const Reading *reading, Faults *faults)
{
    g_autofree char *text = NULL;
    g_autofree char *number = NULL;
    for (size_t i = 0; i < reading->layout->count; i++)
        check_unit(reading, i, &text, &number, faults);
}
