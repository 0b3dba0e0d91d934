/*
 * Evidence never depends on the rules that it was gathered under, and only grows. So once the whole
 * input has been seen, a second reading is the last.
 */
#include "store/input/typing/rules.h"

#include "store/input/typing/convert.h"

enum {
    COMMAS = CELL_COMMA | CELL_DOUBT_COMMA,
    COLUMNS_NOTED = 5,
};

Evidence *evidence_new(size_t columns)
{
    Evidence *evidence = g_malloc0(sizeof *evidence + columns * sizeof(ColumnEvidence));
    evidence->count = columns;
    return evidence;
}

void evidence_free(Evidence *evidence)
{
    time_evidence_clear(&evidence->time);
    for (size_t i = 0; i < evidence->count; i++)
        column_evidence_clear(&evidence->columns[i]);
    g_free(evidence);
}

void evidence_move(Evidence *evidence, Evidence *later)
{
    time_evidence_move(&evidence->time, &later->time);
    for (size_t i = 0; i < evidence->count; i++) {
        target_evidence_add(&evidence->columns[i].target, &later->columns[i].target);
        column_evidence_move(&evidence->columns[i], &later->columns[i]);
    }
}

static bool is_text(const Layout *layout, const LayoutColumn *column,
                    const ColumnEvidence *evidence)
{
    unsigned words = CELL_WORD | CELL_CODE | (layout->own && column->was_text ? COMMAS : 0);
    return column->type == TYPE_TEXT ||
           (column->type == TYPE_UNDECIDED &&
            (evidence->kinds & words || units_are_labels(&evidence->units)));
}

/* What the number columns show together. */
typedef struct {
    unsigned proven; /* CELL_POINT, CELL_COMMA or both */
    char set;        /* the `decimal` setting, if it applies */
} Marks;

static Marks find_marks(const Layout *layout, const Evidence *evidence)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const LayoutColumn *column = &layout->columns[i];
        if (!is_text(layout, column, &evidence->columns[i]) && !column->native)
            kinds |= evidence->columns[i].kinds;
    }
    /* A comma in a number shows that the file only resembles the dataset's own output. */
    bool own = layout->own && !(kinds & COMMAS);
    return (Marks){kinds & (CELL_POINT | CELL_COMMA), own ? '.' : layout->decimal};
}

/* For a column that proves no mark itself. Sets @doubt to a cell that it has to guess at. */
static char infer_mark(const Layout *layout, const ColumnEvidence *evidence, unsigned proven,
                       const Example **doubt)
{
    char separator = layout->dialect.separator;
    bool points = evidence->kinds & CELL_DOUBT_POINT, commas = evidence->kinds & CELL_DOUBT_COMMA;
    /* Between commas, a bare 1.234 is not a thousand merely because a quoted cell has a comma. */
    if (proven == CELL_COMMA && !(separator == ',' && points))
        return ',';
    if (proven == CELL_POINT)
        return '.';
    if (commas)
        *doubt = &evidence->doubt_comma;
    else if (points && (separator == ';' || proven == CELL_COMMA))
        *doubt = &evidence->doubt_point;
    return '.';
}

static char decide_mark(const Layout *layout, const LayoutColumn *column,
                        const ColumnEvidence *evidence, Marks marks, const Example **doubt)
{
    unsigned own = evidence->kinds & (CELL_POINT | CELL_COMMA);
    bool semicolons = layout->dialect.separator == ';';
    if (column->native) {
        if (evidence->kinds & CELL_DOUBT_COMMA && layout->decimal != '.')
            *doubt = &evidence->doubt_comma;
        return '.';
    }
    if (marks.set)
        return marks.set;
    if (!own)
        return infer_mark(layout, evidence, marks.proven, doubt);
    if (own != CELL_COMMA)
        return own != CELL_POINT && semicolons ? ',' : '.';
    /* Beside decimal points, 2,5 is as likely a list, unless semicolons suggest decimal commas. */
    if (!semicolons && marks.proven & CELL_POINT && column->type != TYPE_NUMBER)
        return '.';
    /* One mistyped cell must not multiply the others by a thousand. */
    if (layout->dialect.separator == ',' && evidence->kinds & CELL_DOUBT_POINT)
        *doubt = &evidence->doubt_point;
    return ',';
}

static ColumnRule decide_column(const Layout *layout, size_t index, const ColumnEvidence *evidence,
                                Marks marks)
{
    const LayoutColumn *column = &layout->columns[index];
    unsigned kinds = evidence->kinds;
    if (is_text(layout, column, evidence))
        return (ColumnRule){.type = TYPE_TEXT,
                            .settled = column->type == TYPE_TEXT ||
                                       2 * (evidence->words + evidence->labels) >=
                                           evidence->words + evidence->numbers};

    const Example *doubt = NULL;
    char mark = decide_mark(layout, column, evidence, marks, &doubt);
    if (column->type == TYPE_UNDECIDED) {
        bool only_symbols =
            !(kinds & CELL_NUMBERS) && kinds && (kinds & CELL_SYMBOL || column->was_text);
        if (only_symbols || kinds & (mark == '.' ? CELL_COMMA : CELL_POINT))
            return (ColumnRule){.type = TYPE_TEXT};
    }
    return (ColumnRule){.type = kinds & CELL_NUMBERS ? TYPE_NUMBER : column->type,
                        .mark = mark,
                        .doubt = doubt,
                        .unit = units_name(&evidence->units, column->unit),
                        .multiplies = units_multiply(&evidence->units, column->unit)};
}

Rules *rules_decide(const Layout *layout, const ReadContext *context, const Evidence *evidence)
{
    Rules *rules = g_malloc(sizeof *rules + layout->count * sizeof(ColumnRule));
    rules->time = time_rule_decide(layout, context, &evidence->time);
    Marks marks = find_marks(layout, evidence);
    for (size_t i = 0; i < layout->count; i++) {
        rules->columns[i] = decide_column(layout, i, &evidence->columns[i], marks);
        rules->columns[i].literal = layout->columns[i].literal;
        rules->columns[i].counted_line = evidence->columns[i].last_line;
        target_decide(&rules->columns[i], &layout->columns[i], &evidence->columns[i].target);
    }
    return rules;
}

bool rules_differ(const Rules *a, const Rules *b, const Evidence *evidence)
{
    for (size_t i = 0; i < evidence->count; i++) {
        char one = a->columns[i].mark, other = b->columns[i].mark;
        unsigned affected = CELL_MISSING | CELL_SYMBOL | CELL_REWRITTEN;
        if (one == ',' || other == ',')
            affected |= CELL_POINT | CELL_DOUBT_POINT | CELL_CODE;
        if ((one != other && evidence->columns[i].kinds & affected) ||
            a->columns[i].multiplies != b->columns[i].multiplies ||
            a->columns[i].literal != b->columns[i].literal ||
            targets_differ(&a->columns[i], &b->columns[i], &evidence->columns[i].target))
            return true;
    }
    return time_rules_differ(&a->time, &b->time);
}

/* The cells know better than the header. */
static const char *unit_given(const char *in_cells, const LayoutColumn *column)
{
    bool is_unit = in_cells && !g_str_equal(in_cells, UNIT_MULTIPLES);
    return is_unit ? in_cells : column->stated_unit ?: in_cells;
}

Schema *rules_schema(const Rules *rules, const Layout *layout, const ReadContext *context,
                     const Evidence *evidence)
{
    TimeFormat format = time_rule_format(&rules->time, layout, context, &evidence->time);
    Schema *schema = schema_new(layout->time_name, format);
    for (size_t i = 0; i < layout->count; i++)
        schema_add(schema,
                   &(Column){.name = layout->columns[i].name,
                             .type = rules->columns[i].target ?: rules->columns[i].type,
                             .time = rules->columns[i].time,
                             .origin = layout->columns[i].target.origin,
                             .unit = unit_given(rules->columns[i].unit, &layout->columns[i])});
    return schema;
}

/* What follows a column's name in the log, if its cells were not simply taken as they are. */
static char *describe_column(const LayoutColumn *column, ColumnType type,
                             const ColumnEvidence *evidence)
{
    if (type != TYPE_TEXT) {
        g_autofree char *deeds = units_describe(&evidence->units, column->unit);
        return deeds ? g_strconcat(": ", deeds, NULL) : NULL;
    }
    const GArray *strays = evidence->strays.first;
    const Example *cause = strays                       ? &g_array_index(strays, Example, 0)
                           : evidence->units.label.cell ? &evidence->units.label
                                                        : &evidence->comma;
    if (!cause->cell || (evidence->numbers < evidence->words && evidence->kinds & CELL_WORD))
        return NULL;
    return g_strdup_printf(" is text because of \"%s\" on line %" G_GINT64_FORMAT, cause->cell,
                           cause->line);
}

void rules_report(const Rules *rules, const Layout *layout, const ReadContext *context,
                  const Evidence *evidence, Source *source)
{
    time_rule_report(&rules->time, layout, context, &evidence->time, source);

    bool commas = false;
    size_t noted = 0;
    for (size_t i = 0; i < layout->count; i++) {
        commas |= rules->columns[i].mark == ',';
        g_autofree char *note =
            describe_column(&layout->columns[i], rules->columns[i].type, &evidence->columns[i]);
        if (note && noted++ < COLUMNS_NOTED)
            source_note(source, "column \"%s\"%s", layout->columns[i].name, note);
    }
    if (noted > COLUMNS_NOTED)
        source_note(source, "likewise %zu more column%s", noted - COLUMNS_NOTED,
                    noted - COLUMNS_NOTED == 1 ? "" : "s");
    if (commas)
        source_note(source, "decimal comma");
}
