#include "store/input/typing/convert.h"

#include "store/base/vectorize.h"
#include "store/input/typing/recent.h"
#include "store/table/type_lists.h"
#include "store/value/number.h"

typedef struct {
    const Layout *layout;
    const LayoutColumn *column;
    const Missing *missing;
    TimestampFormat time;
    TargetEvidence *evidence;
    Faults *faults;
    int refused;
} Conversion;

void target_evidence_add(TargetEvidence *evidence, const TargetEvidence *later)
{
    evidence->fit |= later->fit;
    evidence->misfit |= later->misfit;
    evidence->altered |= later->altered;
    evidence->zoned |= later->zoned;
    evidence->plain |= later->plain;
    evidence->written = MAX(evidence->written, later->written);
    evidence->needed = MAX(evidence->needed, later->needed);
}

static bool note_timestamp(TargetEvidence *evidence, Cell cell)
{
    Stamp stamp;
    if (!timestamp_parse(cell, &stamp))
        return false;
    bool is_midnight =
        !stamp.has_offset && !stamp.nanos && stamp.wall_seconds % SECONDS_PER_DAY == 0;
    TimePrecision precision = timestamp_precision(&stamp);
    target_evidence_add(evidence,
                        &(TargetEvidence){.altered = true,
                                          .zoned = stamp.has_offset,
                                          .plain = !stamp.has_offset,
                                          .written = precision,
                                          .needed = is_midnight ? PRECISION_DATE : precision});
    return true;
}

/* Whether @cell is spelled as a value of the target's type. */
static bool note_cell(const Conversion *conversion, Cell cell)
{
    ColumnType type = conversion->column->target.type;
    bool value;
    if (type == TYPE_BOOLEAN)
        return boolean_parse(cell, &value);
    if (type == TYPE_TIMESTAMP)
        return note_timestamp(conversion->evidence, cell);
    char buffer[CELL_PRINT_MAX];
    conversion->evidence->altered |= cell.form != FORM_INTEGER;
    return !type_canonical(type, NULL, &cell, buffer);
}

/* As NA is. In a key it is a name, unless the key is known to have another type. */
static bool is_marker(const Conversion *conversion, Cell cell)
{
    const LayoutColumn *column = conversion->column;
    char buffer[CELL_PRINT_MAX];
    Text text = numeral_trim(cell_text(cell, buffer));
    unsigned markers = CELL_MISSING | (column->target.firm ? CELL_SYMBOL : 0);
    if (type_is_numeric(column->target.type) || (column->key && !column->target.firm))
        return false;
    return cell_kind(conversion->missing, text) & markers ||
           (text.length == strlen("NaT") && !memcmp(text.bytes, "NaT", text.length));
}

static void refuse_cell(Conversion *conversion, int64_t line, Cell cell, const char *reason)
{
    const LayoutColumn *column = conversion->column;
    ColumnType type = column->target.type;
    /* Words among numbers are left to the checks, whose advice covers all of them. */
    if (type_is_numeric(type) && !number_is_valid(cell))
        return;
    ColumnType wider = type == TYPE_INTEGER ? TYPE_NUMBER : TYPE_TEXT;
    const char *const names[] = {column->name, NULL};
    g_autofree char *advice = conversion->refused++ < PROBLEMS_LISTED
                                  ? type_lists_advise(conversion->layout->settings, wider, names)
                                  : NULL;
    char buffer[CELL_PRINT_MAX];
    faults_add(conversion->faults, line, column->name, cell_text(cell, buffer),
               "%s, and this is %s %s column; correct it, or set %s", reason,
               type == TYPE_INTEGER ? "an" : "a", type_name(type), advice ?: "its type");
}

static void convert_cell(Conversion *conversion, Vector *vector, size_t row, int64_t line)
{
    const LayoutColumn *column = conversion->column;
    char buffer[CELL_PRINT_MAX];
    Cell read = vector_get(vector, row), cell = read;
    const char *reason = type_canonical(column->target.type, &conversion->time, &cell, buffer);
    if (reason)
        refuse_cell(conversion, line, read, reason);
    else if (cell.form != FORM_TEXT || !cell_equal(cell, read))
        vector_set(vector, row, cell);
}

VECTORIZED static bool are_plain_integers(const uint8_t *forms, size_t rows, bool *filled)
{
    uint8_t all = 0;
    for (size_t row = 0; row < rows; row++)
        all |= forms[row];
    *filled |= all == FORM_INTEGER;
    return all <= FORM_INTEGER;
}

void cells_convert(const Layout *layout, size_t index, const ColumnRule *rule,
                   const Missing *missing, Block *block, TargetEvidence *evidence, Faults *faults)
{
    const LayoutColumn *column = &layout->columns[index];
    const ColumnTarget *target = &column->target;
    Vector *vector = &block->columns[index];
    if (target->type == TYPE_UNDECIDED ||
        (type_is_numeric(target->type) &&
         are_plain_integers(vector->forms, block->rows, &evidence->fit)))
        return;
    /* Nearly every column that is only tried ends here. */
    if (target->type == TYPE_BOOLEAN && !target->firm && block->rows &&
        form_is_decimal(vector->forms[0])) {
        evidence->misfit = true;
        return;
    }

    Conversion conversion = {layout, column, missing, rule->time, evidence, faults, 0};
    conversion.time.zone = rule->time.zone ?: layout->settings->timezone;
    bool keeps_spelling = target->type == TYPE_BOOLEAN && !column->key;
    RecentCells recent = {0};
    for (size_t row = 0; row < block->rows; row++) {
        if (vector->forms[row] == FORM_EMPTY || recent_repeat(&recent, vector, vector, row))
            continue;
        Cell cell = vector_get(vector, row);
        bool fits = note_cell(&conversion, cell);
        if (!fits && is_marker(&conversion, cell)) {
            evidence->altered = true;
            if (rule->target)
                vector_set(vector, row, (Cell){.form = FORM_EMPTY});
            continue;
        }
        evidence->fit |= fits;
        evidence->misfit |= !fits;
        if (!fits && !target->firm)
            return;
        if (rule->target && !(fits && keeps_spelling))
            convert_cell(&conversion, vector, row, block->lines[row]);
    }
}

static TimestampFormat decide_time(const ColumnTarget *target, const TargetEvidence *evidence)
{
    TimestampFormat time = target->time;
    if (target->time_from == TIME_STORED ||
        (target->time_from == TIME_FORMER && time.zoned == evidence->zoned)) {
        time.precision = MAX(time.precision, evidence->needed);
        return time;
    }
    if (target->time_from != TIME_GIVEN)
        time = (TimestampFormat){.printed = evidence->fit ? PRECISION_DATE : PRECISION_SECONDS,
                                 .zoned = evidence->zoned};
    time.printed = MAX(time.printed, evidence->written);
    time.precision = MAX(time.precision, time.printed);
    return time;
}

void target_decide(ColumnRule *rule, const LayoutColumn *column, const TargetEvidence *evidence)
{
    const ColumnTarget *target = &column->target;
    bool suits = evidence->fit && !evidence->misfit && !(evidence->zoned && evidence->plain) &&
                 type_is_numeric(target->type) == type_is_numeric(rule->type);
    /* Until it has a value, nothing says whether its times have a zone. */
    bool is_open = target->type == TYPE_TIMESTAMP && target->time_from == TIME_OPEN &&
                   !column->key && !evidence->fit && !evidence->misfit && !evidence->altered;
    rule->target = (target->firm ? !is_open : suits) ? target->type : TYPE_UNDECIDED;
    if (rule->target == TYPE_TIMESTAMP)
        rule->time = decide_time(target, evidence);
    else if (is_open)
        rule->type = TYPE_UNDECIDED;
}

bool targets_differ(const ColumnRule *a, const ColumnRule *b, const TargetEvidence *evidence)
{
    return (evidence->altered || (evidence->misfit && b->target)) &&
           (a->target != b->target || a->time.printed != b->time.printed ||
            a->time.zoned != b->time.zoned);
}
