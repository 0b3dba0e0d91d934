/* Measures columns. Plain decimals, which nearly all numbers are, never pass through text. */
#include "store/table/shape.h"

#include <float.h>
#include <math.h>

#include "store/base/workers.h"
#include "store/value/number.h"

typedef struct {
    const Schema *schema;
    Block *block;
    Shape shapes[];
} ScanJob;

ValueKind shape_kind(const Shape *shape, ColumnType type)
{
    if (type == TYPE_TEXT)
        return KIND_TEXT;
    if (!shape->filled || (shape->fraction && !shape->inexact))
        return KIND_DOUBLE;
    if (!shape->fraction && !shape->wide)
        return KIND_INTEGER;
    if (!shape->infinite && shape->digits + shape->decimals <= SHAPE_DECIMAL_DIGITS)
        return KIND_DECIMAL;
    return KIND_TEXT;
}

bool double_keeps_number(double nearest, Cell cell)
{
    if (cell.form == FORM_INTEGER)
        return (int64_t)nearest == cell.digits;
    if (cell.form != FORM_TEXT)
        return true;

    NumberSize size = number_measure(cell);
    if (size.infinite || !size.significant)
        return true;
    if (!isfinite(nearest) || nearest == 0)
        return false;
    if (!size.whole)
        return true;
    char exact[DBL_MAX_10_EXP + sizeof "-1"];
    int length = g_snprintf(exact, sizeof exact, "%.0f", nearest);
    return number_equal(cell, cell_of_text(exact, length));
}

void shape_merge(Shape *shape, const Shape *other)
{
    shape->filled |= other->filled;
    shape->fraction |= other->fraction;
    shape->infinite |= other->infinite;
    shape->wide |= other->wide;
    shape->inexact |= other->inexact;
    shape->digits = MAX(shape->digits, other->digits);
    shape->decimals = MAX(shape->decimals, other->decimals);
    shape->text_bytes = MAX(shape->text_bytes, other->text_bytes);
}

static void add_number(Shape *shape, Cell cell)
{
    NumberSize size = number_measure(cell);
    int64_t integer = 0;
    /* What is certain already is not tested again, as these two take long. */
    bool wide = !shape->wide && size.whole && !number_to_integer(cell, &integer);
    bool inexact = !shape->inexact && !double_keeps_number(number_to_double(cell), cell);
    shape_merge(shape, &(Shape){.filled = true,
                                .fraction = !size.whole,
                                .infinite = size.infinite,
                                .wide = wide,
                                .inexact = inexact,
                                .digits = size.digits,
                                .decimals = size.decimals});
}

/* Of the plain decimals of one form, only the largest needs measuring, and integers past 2^53. */
static void add_numbers(Shape *shape, const Vector *vector, size_t rows)
{
    int64_t largest[FORM_TEXT + 1];
    for (size_t form = 0; form <= FORM_TEXT; form++)
        largest[form] = -1;

    for (size_t row = 0; row < rows; row++) {
        uint8_t form = vector->forms[row];
        int64_t digits = ABS(vector->values[row]);
        if (G_LIKELY(digits <= largest[form]))
            continue;
        if (form == FORM_TEXT)
            add_number(shape, vector_get(vector, row));
        else
            largest[form] = digits;
    }
    for (uint8_t form = FORM_INTEGER; form_is_decimal(form); form++)
        if (largest[form] >= 0)
            add_number(shape, (Cell){.digits = largest[form], .form = form});

    for (size_t row = 0; !digits_fit_double(largest[FORM_INTEGER]) && row < rows; row++)
        if (vector->forms[row] == FORM_INTEGER)
            shape->inexact |=
                !double_keeps_number((double)vector->values[row], vector_get(vector, row));
}

static void add_texts(Shape *shape, const Vector *vector, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        Cell cell = vector_get(vector, row);
        size_t length = form_is_decimal(cell.form)
                            ? decimal_length(cell.digits, cell.form - FORM_INTEGER)
                            : cell.length;
        shape->text_bytes = MAX(shape->text_bytes, (int)length);
    }
    shape->filled = shape->text_bytes > 0;
}

void shape_add_cells(Shape *shape, ColumnType type, const Vector *vector, size_t rows)
{
    if (type == TYPE_TEXT)
        add_texts(shape, vector, rows);
    else
        add_numbers(shape, vector, rows);
}

static void scan_job_run(void *data)
{
    ScanJob *job = data;
    for (size_t i = 0; i < job->schema->count; i++)
        shape_add_cells(&job->shapes[i], job->schema->columns[i].type, &job->block->columns[i],
                        job->block->rows);
}

static void scan_job_free(void *data)
{
    ScanJob *job = data;
    block_unref(job->block);
    g_free(job);
}

static bool scan_job_merge(void *done, void *data, G_GNUC_UNUSED GError **error)
{
    ScanJob *job = done;
    Shape *shapes = data;
    for (size_t i = 0; i < job->schema->count; i++)
        shape_merge(&shapes[i], &job->shapes[i]);
    return true;
}

Shape *shape_scan(Source *source, GError **error)
{
    const Schema *schema = source->schema;
    g_autofree Shape *shapes = g_new0(Shape, MAX(schema->count, 1));
    g_autoptr(JobQueue) queue = job_queue_new(scan_job_run, scan_job_free);
    for (;;) {
        Block *block = NULL;
        if (!source_next(source, &block, error))
            return NULL;
        if (!block)
            break;
        ScanJob *job = g_malloc0(sizeof *job + schema->count * sizeof(Shape));
        job->schema = schema;
        job->block = block;
        job_queue_push(queue, job);
        job_queue_drain(queue, false, scan_job_merge, shapes, NULL);
    }
    job_queue_drain(queue, true, scan_job_merge, shapes, NULL);
    return g_steal_pointer(&shapes);
}
