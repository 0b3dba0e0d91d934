/* Each cell is parsed once, straight into its vector. Only unusual ones are looked at twice. */
#include "store/input/typing/cells.h"

#include "store/base/vectorize.h"
#include "store/value/number.h"

/* One column of one run of rows, while it is read. */
typedef struct {
    const RowRun *run;
    const LayoutColumn *column;
    ColumnRule rule;
    const Missing *missing;
    Vector *vector;
    ColumnEvidence *evidence;
} ColumnPass;

void column_evidence_clear(ColumnEvidence *evidence)
{
    strays_clear(&evidence->strays);
    unit_evidence_clear(&evidence->units);
    g_free(evidence->point.cell);
    g_free(evidence->doubt_point.cell);
    g_free(evidence->doubt_comma.cell);
    g_free(evidence->comma.cell);
    *evidence = (ColumnEvidence){0};
}

void column_evidence_move(ColumnEvidence *evidence, ColumnEvidence *later)
{
    evidence->kinds |= later->kinds;
    evidence->numbers += later->numbers;
    evidence->words += later->words;
    evidence->labels += later->labels;
    evidence->last_line = MAX(evidence->last_line, later->last_line);
    strays_move(&evidence->strays, &later->strays, PROBLEMS_LISTED);
    unit_evidence_move(&evidence->units, &later->units);
    example_move(&evidence->point, &later->point);
    example_move(&evidence->doubt_point, &later->doubt_point);
    example_move(&evidence->doubt_comma, &later->doubt_comma);
    example_move(&evidence->comma, &later->comma);
    *later = (ColumnEvidence){0};
}

static Cell without_trailing_zeros(Cell number)
{
    while (number.form > FORM_INTEGER && number.form != FORM_TEXT && number.digits % 10 == 0) {
        number.digits /= 10;
        number.form--;
    }
    return number;
}

void missing_init(Missing *missing, GStrv texts)
{
    *missing = (Missing){texts, 0, texts ? g_new(Cell, g_strv_length(texts)) : NULL};
    for (; texts && *texts; texts++) {
        Cell number = cell_parse(*texts, strlen(*texts));
        if (number_is_valid(number))
            missing->numbers[missing->number_count++] = without_trailing_zeros(number);
    }
}

void missing_clear(Missing *missing)
{
    g_free(missing->numbers);
}

static bool number_is_missing(const Missing *missing, Cell number)
{
    number = without_trailing_zeros(number);
    for (size_t i = 0; i < missing->number_count; i++) {
        Cell marker = missing->numbers[i];
        if (number.form == FORM_TEXT || marker.form == FORM_TEXT
                ? number_equal(number, marker)
                : number.form == marker.form && number.digits == marker.digits)
            return true;
    }
    return false;
}

static bool text_is_missing(const Missing *missing, Text text)
{
    for (GStrv marker = missing->texts; marker && *marker; marker++) {
        if (strlen(*marker) == text.length && !memcmp(*marker, text.bytes, text.length))
            return true;
    }
    return missing->number_count && number_is_missing(missing, cell_parse(text.bytes, text.length));
}

/* Such as "New York" or S01: a currency in front needs a space or a mark, as in EUR 5 or CHF5.20.
 */
static bool is_plainly_word(Text text)
{
    bool digits = false, gaps = false;
    for (size_t i = 0; i < text.length; i++) {
        digits |= g_ascii_isdigit(text.bytes[i]);
        gaps |= !g_ascii_isalnum(text.bytes[i]);
    }
    return g_ascii_isalpha(text.bytes[0]) && !(digits && gaps);
}

/* Fills @amount, and leaves its length 0 unless the cell is one. */
static unsigned classify(const Missing *missing, Text text, Amount *amount)
{
    amount->length = 0;
    if (!text.length || text_is_missing(missing, text))
        return CELL_MISSING;
    unsigned kind = numeral_classify(text);
    if (!(kind & (CELL_WORD | CELL_SYMBOL)) && !(kind & CELL_MISSING && text.bytes[0] == '-'))
        return kind;
    if (!is_plainly_word(text) && amount_parse(text, amount))
        return amount->kind;
    amount->length = 0;
    return kind;
}

unsigned cell_kind(const Missing *missing, Text text)
{
    Amount amount;
    return classify(missing, text, &amount);
}

Text cell_unwrap(const LayoutColumn *column, Text text)
{
    if (column->sheet)
        return text_trim(text);
    /* Exports write ="007" so that a spreadsheet keeps the zeros. */
    bool wrapped = text.length >= 3 && text.bytes[0] == '=' && text.bytes[1] == '"' &&
                   memchr(text.bytes + 2, '"', text.length - 2) == text.bytes + text.length - 1;
    return wrapped ? (Text){text.bytes + 2, text.length - 3} : text;
}

static Text unwrap(const ColumnPass *pass, Text text)
{
    Text inner = cell_unwrap(pass->column, text);
    if (inner.length < text.length)
        pass->evidence->kinds |= CELL_WRAPPED;
    return pass->rule.literal ? text : inner;
}

static void note_kind(ColumnEvidence *evidence, unsigned kind, int64_t line, Text text)
{
    evidence->kinds |= kind;
    Example *example = kind & CELL_DOUBT_POINT   ? &evidence->doubt_point
                       : kind & CELL_DOUBT_COMMA ? &evidence->doubt_comma
                       : kind & CELL_COMMA       ? &evidence->comma
                       : kind & CELL_POINT       ? &evidence->point
                                                 : NULL;
    if (example)
        example_set(example, line, text);
}

static void count_cell(const ColumnPass *pass, unsigned kind, const Amount *amount, int64_t line,
                       Text text)
{
    bool fresh = line > pass->rule.counted_line;
    ColumnEvidence *evidence = pass->evidence;
    bool declared = pass->column->type == TYPE_NUMBER;
    if (kind & CELL_NUMBERS) {
        evidence->numbers += fresh;
        evidence->labels += fresh && amount->length && amount->traits & AMOUNT_LABEL;
    } else if (kind & CELL_WORD || (kind & CELL_CODE && !declared)) {
        evidence->words += fresh;
        strays_add(&evidence->strays, line, text, declared ? PROBLEMS_LISTED : 1);
    }
}

static void store_text(const ColumnPass *pass, size_t index, Text text)
{
    const RowRun *run = pass->run;
    g_autofree char *normal = NULL;
    if (text.length > LIMIT_CELL_BYTES) {
        faults_add(run->faults, run->rows[index].line, pass->column->name, text,
                   "is longer than the limit of %d MiB", LIMIT_CELL_BYTES >> 20);
        text.length = 0;
    }
    if (pass->column->key && !run->fields->ascii) {
        normal = g_utf8_normalize(text.bytes, (gssize)text.length, G_NORMALIZE_NFC);
        text = text_of(normal);
    }
    vector_set(pass->vector, run->first + index, cell_of_text(text.bytes, text.length));
}

static void refuse_mark(const ColumnPass *pass, int64_t line, Text text)
{
    faults_add(pass->run->faults, line, pass->column->name, text,
               "is not a number where the decimal mark is a %s; correct it, or name the file's "
               "mark, as in `decimal = %c`",
               pass->rule.mark == '.' ? "point" : "comma", pass->rule.mark == '.' ? ',' : '.');
}

/* As numeral_read(), but spared what @kind has shown. A missing value is empty. */
static bool read_number(Text text, unsigned kind, char mark, char *buffer, Cell *number)
{
    if (kind & CELL_WORD)
        return false;
    bool missing = kind & (CELL_MISSING | CELL_SYMBOL);
    if (!missing && !(mark == '.' && kind & CELL_NUMBERS && !(kind & CELL_REWRITTEN)))
        return numeral_read(text, mark, buffer, number);
    *number = cell_parse(text.bytes, missing ? 0 : text.length);
    return true;
}

static bool is_zero(Text numeral)
{
    for (size_t i = 0; i < numeral.length; i++) {
        if (numeral.bytes[i] >= '1' && numeral.bytes[i] <= '9')
            return false;
    }
    return true;
}

/* Any cell of a column that is, or may yet turn out to be, a number column. */
static void read_cell(const ColumnPass *pass, size_t index, Text written)
{
    ColumnEvidence *evidence = pass->evidence;
    int64_t line = pass->run->rows[index].line;
    Text inner = unwrap(pass, written), text = numeral_trim(inner);
    Amount amount;
    unsigned kind = classify(pass->missing, text, &amount);
    if (inner.length < written.length && text.length && !pass->column->sheet &&
        pass->column->type != TYPE_NUMBER)
        kind = CELL_CODE;
    note_kind(evidence, kind | (text.length < inner.length ? CELL_REWRITTEN : 0), line, text);
    count_cell(pass, kind, &amount, line, text);
    if (kind & CELL_NUMBERS && amount.length)
        unit_evidence_add(&evidence->units, &amount, line, text);
    else if (kind & CELL_NUMBERS && !evidence->units.bare)
        evidence->units.bare = !is_zero(text);

    char buffer[NUMERAL_BYTES_MAX], mark = pass->rule.mark;
    Cell number;
    if (mark && text.length <= LIMIT_CELL_BYTES &&
        (amount.length ? amount_read(&amount, mark, pass->rule.multiplies, buffer, &number)
                       : read_number(text, kind, mark, buffer, &number))) {
        if (pass->missing->number_count && number.form != FORM_EMPTY &&
            number_is_missing(pass->missing, number))
            number = (Cell){.form = FORM_EMPTY};
        vector_set(pass->vector, pass->run->first + index, number);
        return;
    }
    /* Words are left to the checks, whose advice covers all of them. */
    if (pass->column->type == TYPE_NUMBER && !(kind & CELL_WORD) && text.length <= LIMIT_CELL_BYTES)
        refuse_mark(pass, line, text);
    store_text(pass, index, inner);
}

/* The kind of a plain decimal, as if its mark were a point. 0 if it is empty. */
static inline unsigned decimal_kind(int64_t digits, uint8_t form)
{
    bool in_doubt = (form == FORM_INTEGER + 3) & (magnitude(digits) - 1000 < 999000);
    return (form == FORM_INTEGER) * CELL_WHOLE | in_doubt * CELL_DOUBT_POINT |
           ((form > FORM_INTEGER) & !in_doubt) * CELL_POINT;
}

static unsigned kinds_with_mark(unsigned kinds, char mark)
{
    if (mark == '.' || !(kinds & ~CELL_WHOLE))
        return kinds;
    return (kinds & CELL_WHOLE) | (kinds & CELL_POINT ? CELL_COMMA : 0) |
           (kinds & CELL_DOUBT_POINT ? CELL_DOUBT_COMMA : 0) | CELL_REWRITTEN;
}

static Text text_at(const ColumnPass *pass, size_t index)
{
    return fields_get(pass->run->fields, &pass->run->rows[index], pass->column->field);
}

/* All of these cells are plain decimals or empty. */
VECTORIZED static void note_decimals(const ColumnPass *pass, const int64_t *values,
                                     const uint8_t *forms)
{
    ColumnEvidence *evidence = pass->evidence;
    size_t count = pass->run->count;
    unsigned kinds = 0, filled = 0;
    for (size_t i = 0; i < count; i++) {
        kinds |= decimal_kind(values[i], forms[i]);
        filled += forms[i] != FORM_EMPTY;
    }
    evidence->numbers += pass->run->rows[0].line > pass->rule.counted_line ? filled : 0;
    for (size_t i = 0; filled && !evidence->units.bare && i < count; i++)
        evidence->units.bare = values[i] != 0;
    kinds = kinds_with_mark(kinds, pass->rule.mark);
    for (size_t i = 0; kinds & ~evidence->kinds; i++) {
        unsigned kind = kinds_with_mark(decimal_kind(values[i], forms[i]), pass->rule.mark);
        if (kind & ~evidence->kinds)
            note_kind(evidence, kind, pass->run->rows[i].line, text_at(pass, i));
    }
}

static bool read_rare_decimal(Text text, char mark, Cell *number)
{
    *number = cell_parse(text.bytes, text.length);
    return number->form == FORM_INTEGER || (mark == '.' && form_is_decimal(number->form));
}

/* Adds the rarer plain decimals, and takes out the missing ones. Lists the cells that are left. */
static size_t sift_decimals(const ColumnPass *pass, int64_t *values, uint8_t *forms, uint16_t *left)
{
    const Missing *missing = pass->missing;
    char mark = pass->rule.mark;
    size_t count = 0;
    for (size_t i = 0; i < pass->run->count; i++) {
        Cell number = {.digits = values[i], .form = forms[i]};
        if (number.form != FORM_EMPTY && !missing->texts)
            continue;
        Text text = text_at(pass, i);
        if (!text.length)
            continue;
        bool plain = (number.form != FORM_EMPTY || read_rare_decimal(text, mark, &number)) &&
                     !(missing->texts && (number_is_missing(missing, number) ||
                                          (mark != '.' && text_is_missing(missing, text))));
        values[i] = plain ? number.digits : 0;
        forms[i] = plain ? number.form : FORM_EMPTY;
        left[count] = i;
        count += !plain;
    }
    return count;
}

static void read_numbers(const ColumnPass *pass)
{
    const RowRun *run = pass->run;
    int64_t *values = pass->vector->values + run->first;
    uint8_t *forms = pass->vector->forms + run->first;
    uint16_t left[RUN_ROWS];
    bool all_read = decimals_read(run->fields, run->rows, run->count, pass->column->field,
                                  pass->rule.mark, values, forms);
    size_t count = all_read && !pass->missing->texts ? 0 : sift_decimals(pass, values, forms, left);
    note_decimals(pass, values, forms);
    for (size_t i = 0; i < count; i++)
        read_cell(pass, left[i], text_at(pass, left[i]));
}

/* Out of line, which leaves the registers to the loop below. */
G_GNUC_NO_INLINE static void read_rare_text(const ColumnPass *pass, size_t index)
{
    store_text(pass, index, unwrap(pass, text_at(pass, index)));
}

G_GNUC_NO_INLINE static void read_texts(const ColumnPass *pass)
{
    const Fields fields = *pass->run->fields;
    const Row *rows = pass->run->rows;
    const size_t field = pass->column->field, count = pass->run->count;
    const size_t short_bytes =
        (pass->column->key && !fields.ascii) || pass->column->sheet ? 0 : TEXT_SLACK;
    Vector *vector = pass->vector;
    int64_t *values = vector->values + pass->run->first;
    uint8_t *forms = vector->forms + pass->run->first;
    char *out = vector_grow_text(vector, count * TEXT_SLACK), *start = vector->text;
    for (size_t i = 0; i < count; i++) {
        Text text = fields_get(&fields, &rows[i], field);
        if (G_UNLIKELY(text.length > short_bytes || text.bytes[0] == '=')) {
            vector->text_bytes = out - start;
            read_rare_text(pass, i);
            out = vector_grow_text(vector, (count - i) * TEXT_SLACK);
            start = vector->text;
            continue;
        }
        memcpy(out, text.bytes, TEXT_SLACK);
        values[i] = text.length ? (int64_t)((uint64_t)(out - start) << 32 | text.length) : 0;
        forms[i] = text.length ? FORM_TEXT : FORM_EMPTY;
        out += text.length;
    }
    vector->text_bytes = out - start;
}

/* Numbers may take over after the rows that settled the type. A run that starts so is counted. */
static void probe_texts(const ColumnPass *pass)
{
    const RowRun *run = pass->run;
    for (size_t i = 0; i < run->count && run->rows[0].line > pass->rule.counted_line; i++) {
        Text text = numeral_trim(text_at(pass, i));
        Amount amount;
        unsigned kind = classify(pass->missing, text, &amount);
        bool label = amount.length && amount.traits & AMOUNT_LABEL;
        if (!i && (label || !(kind & CELL_NUMBERS))) {
            pass->evidence->words += text.length ? (int64_t)run->count : 0;
            return;
        }
        if (label)
            continue;
        pass->evidence->kinds |= kind & CELL_NUMBERS;
        count_cell(pass, kind, &amount, run->rows[i].line, text);
    }
}

void cells_read(const RowRun *run, const LayoutColumn *column, ColumnRule rule,
                const Missing *missing, Vector *vector, ColumnEvidence *evidence)
{
    const ColumnPass pass = {run, column, rule, missing, vector, evidence};
    evidence->last_line = run->rows[run->count - 1].line;
    if (rule.mark) {
        read_numbers(&pass);
    } else if (rule.settled) {
        read_texts(&pass);
        if (column->type != TYPE_TEXT)
            probe_texts(&pass);
    } else {
        for (size_t i = 0; i < run->count; i++) {
            Text text = text_at(&pass, i);
            if (text.length)
                read_cell(&pass, i, text);
            else
                store_text(&pass, i, text);
        }
    }
}

/* Only what is no plain decimal, such as 1e-3 or NaN, is read as text. */
static void take_numbers(const ColumnPass *pass, const Vector *from)
{
    size_t count = pass->run->count;
    bool decimals = false;
    Vector *vector = pass->vector;
    memcpy(vector->values, from->values, count * sizeof *from->values);
    memcpy(vector->forms, from->forms, count);
    const uint8_t *end = from->forms + count;
    for (const uint8_t *form = from->forms; (form = memchr(form, FORM_TEXT, end - form)); form++) {
        Cell cell = vector_get(from, form - from->forms);
        read_cell(pass, form - from->forms, (Text){cell.text, cell.length});
    }
    for (size_t i = 0; pass->missing->number_count && i < count; i++)
        if (form_is_decimal(from->forms[i]) &&
            number_is_missing(pass->missing, vector_get(from, i)))
            vector_set(vector, i, (Cell){.form = FORM_EMPTY});
    for (size_t i = 0; !decimals && i < count; i++)
        decimals = form_is_decimal(vector->forms[i]);
    pass->evidence->kinds |= decimals ? CELL_WHOLE : 0;
}

/* A key is text in form too, and in NFC. */
static void take_texts(const ColumnPass *pass, const Vector *from)
{
    size_t count = pass->run->count;
    bool is_ready = !pass->column->key || pass->run->fields->ascii;
    for (size_t i = 0; pass->column->key && i < count; i++)
        is_ready &= !form_is_decimal(from->forms[i]);
    if (is_ready)
        vector_append(pass->vector, 0, from, 0, count);
    for (size_t i = 0; !is_ready && i < count; i++) {
        char buffer[CELL_PRINT_MAX];
        store_text(pass, i, cell_text(vector_get(from, i), buffer));
    }
}

void cells_take(const RowRun *run, const Vector *from, const LayoutColumn *column, ColumnRule rule,
                const Missing *missing, Vector *vector, ColumnEvidence *evidence)
{
    const ColumnPass pass = {run, column, rule, missing, vector, evidence};
    evidence->last_line = run->rows[run->count - 1].line;
    (rule.mark ? take_numbers : take_texts)(&pass, from);
}
