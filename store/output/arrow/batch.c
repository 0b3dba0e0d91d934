#include "store/output/arrow/batch.h"

#include "store/arrow/build.h"
#include "store/output/values/convert.h"
#include "store/output/values/distinct.h"

void arrow_schema_of(const GArray *fields, ArrowSchema *schema)
{
    arrow_schema_init(schema, "+s", "", fields->len);
    schema->flags = 0;
    for (size_t i = 0; i < fields->len; i++) {
        const ArrowField *field = &g_array_index(fields, ArrowField, i);
        g_autofree char *format = arrow_field_format(field);
        arrow_schema_init(schema->children[i], field->is_category ? "i" : format, field->name, 0);
        if (field->is_category)
            arrow_schema_init(arrow_schema_add_dictionary(schema->children[i]), format, "", 0);
    }
}

/* Makes that buffer a bit for each row, which is set unless its byte is 0. */
static void bits_add(ArrowArray *array, size_t buffer, const uint8_t *bytes)
{
    size_t rows = array->length, size = (rows + 7) / 8;
    uint8_t *bits = memset(arrow_array_allocate(array, buffer, size), 0, size);
    for (size_t row = 0; row < rows; row++)
        bits[row / 8] |= (bytes[row] != 0) << row % 8;
}

static void texts_add(ArrowArray *array, const Vector *vector)
{
    size_t rows = array->length;
    int64_t *offsets = arrow_array_allocate(array, 1, (rows + 1) * sizeof *offsets), end = 0;
    offsets[0] = 0;
    for (size_t row = 0; row < rows; row++) {
        Cell cell = vector_get(vector, row);
        end += form_is_decimal(cell.form)
                   ? (int64_t)decimal_length(cell.digits, cell.form - FORM_INTEGER)
                   : cell.length;
        offsets[row + 1] = end;
    }
    char *data = arrow_array_allocate(array, 2, end + CELL_PRINT_MAX);
    for (size_t row = 0; row < rows; row++) {
        Cell cell = vector_get(vector, row);
        if (cell.form == FORM_TEXT && cell.length <= TEXT_SLACK)
            memcpy(data + offsets[row], cell.text, TEXT_SLACK);
        else if (cell.form == FORM_TEXT)
            memcpy(data + offsets[row], cell.text, cell.length);
        else if (cell.form != FORM_EMPTY)
            decimal_print(data + offsets[row], cell.digits, cell.form - FORM_INTEGER);
    }
}

static void categories_add(ArrowArray *array, const Vector *vector)
{
    size_t rows = array->length;
    int32_t *codes = arrow_array_allocate(array, 1, rows * sizeof *codes);
    g_auto(Distinct) distinct = vector_find_distinct(vector, rows, codes);
    for (size_t row = 0; array->null_count && row < rows; row++)
        codes[row] = MAX(codes[row], 0);

    g_autoptr(Block) entries = block_new(1, distinct.count);
    for (size_t i = 0; i < distinct.count; i++)
        vector_set(entries->columns, i,
                   cell_of_text(distinct.texts[i].bytes, distinct.texts[i].length));
    arrow_array_init(arrow_array_add_dictionary(array), distinct.count, 3, 0);
    texts_add(array->dictionary, entries->columns);
}

bool arrow_array_of(const ArrowField *field, const Block *block, ArrowArray *array)
{
    bool has_offsets = field->kind == ARROW_TEXT && !field->is_category;
    arrow_array_init(array, block->rows, has_offsets ? 3 : 2, 0);
    if (field->column != ARROW_TIME_COLUMN)
        array->null_count =
            (int64_t)vector_count_empty(&block->columns[field->column], block->rows);
    if (array->null_count)
        bits_add(array, 0, block->columns[field->column].forms);

    if (field->kind == ARROW_TEXT) {
        (has_offsets ? texts_add : categories_add)(array, &block->columns[field->column]);
        return true;
    }
    if (field->kind != ARROW_BOOLEAN)
        return arrow_field_convert(field, block,
                                   arrow_array_allocate(array, 1, block->rows * field->width));
    g_autofree uint8_t *bytes = g_malloc(block->rows + 1);
    if (!arrow_field_convert(field, block, bytes))
        return false;
    bits_add(array, 1, bytes);
    return true;
}

bool arrow_batch_of(const GArray *fields, const Block *block, ArrowArray *batch, GError **error)
{
    arrow_array_init(batch, block->rows, 1, fields->len);
    for (size_t i = 0; i < fields->len; i++) {
        const ArrowField *field = &g_array_index(fields, ArrowField, i);
        if (!arrow_array_of(field, block, batch->children[i])) {
            arrow_array_clear(batch);
            return fail(error, ERROR_REFUSED, "column \"%s\": its type cannot hold every value",
                        field->name);
        }
    }
    return true;
}
