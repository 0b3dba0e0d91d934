#include "fs/job/preview.h"

#include "fs/job/target.h"
#include "store/output/csv.h"
#include "store/table/unit.h"

void preview_free(Preview *preview)
{
    json_decref(preview->json);
    g_string_free(preview->csv, true);
    g_free(preview->choices);
    g_free(preview->refusal);
    g_free(preview);
}

static const char *zone_of(const Schema *schema)
{
    const TimeFormat *time = &schema->time;
    return time->zone ? zone_name(time->zone) : time->zoned ? "offsets" : NULL;
}

static char *print_choices(const Schema *schema, const char *notes)
{
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "time: %s\nzone: %s\nkeys: %s", schema->time_name ?: "none",
                           zone_of(schema) ?: "none", schema->key_count ? "" : "none");
    for (size_t key = 0; key < schema->key_count; key++)
        g_string_append_printf(text, "%s%s", key ? ", " : "",
                               schema->columns[schema->keys[key]].name);
    g_string_append(text, "\ntypes:");
    for (size_t i = 0; i < schema->count; i++)
        g_string_append_printf(text, "%s %s (%s)", i ? "," : "", schema->columns[i].name,
                               type_name(schema->columns[i].type));
    g_string_append_printf(text, "\nnotes: %s\n", notes);
    return g_string_free(text, false);
}

/* Cells are strings, which keep their digits, or null. */
static json_t *rows_to_json(const Schema *schema, const Block *block)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < block->rows; row++) {
        json_t *cells = json_array();
        if (schema->time_name) {
            g_autofree char *time = time_dup(&schema->time, block->times[row]);
            json_array_append_new(cells, json_string(time));
        }
        for (size_t i = 0; i < block->count; i++) {
            char buffer[CELL_PRINT_MAX];
            Text text = cell_text(vector_get(&block->columns[i], row), buffer);
            json_array_append_new(cells, text.length ? json_stringn(text.bytes, text.length)
                                                     : json_null());
        }
        json_array_append_new(rows, cells);
    }
    return rows;
}

static json_t *preview_to_json(const Schema *schema, const Block *block, const char *notes)
{
    json_t *keys = json_array(), *columns = json_array();
    for (size_t key = 0; key < schema->key_count; key++)
        json_array_append_new(keys, json_string(schema->columns[schema->keys[key]].name));
    for (size_t i = 0; i < schema->count; i++) {
        const Column *column = &schema->columns[i];
        json_array_append_new(columns,
                              json_pack("{ss ss ss*}", "name", column->name, "type",
                                        type_name(column->type), "unit", column_unit(column)));
    }
    g_autofree char *valid = g_utf8_make_valid(notes, -1);
    return json_pack("{ss? ss? so so so ss}", "time", schema->time_name, "zone", zone_of(schema),
                     "keys", keys, "columns", columns, "rows", rows_to_json(schema, block), "notes",
                     valid);
}

/* An input is read to its end, since only then is it certain how its times print. */
static Preview *preview_new(Source *source, size_t rows, bool to_end, GError **error)
{
    g_autoptr(Block) kept = block_new(source->schema->count, rows);
    while (to_end || kept->rows < rows) {
        g_autoptr(Block) block = NULL;
        g_autoptr(GError) cause = NULL;
        if (source_next(source, &block, &cause) && !block)
            break;
        if (block)
            block_append(kept, block, 0, MIN(block->rows, rows - kept->rows));
        else if (error_is(cause, ERROR_REREAD))
            kept->rows = 0;
        else if (!error_pass(error, &cause))
            return NULL;
    }
    const char *notes = source->notes ? source->notes->str : "";
    Preview *preview = g_new(Preview, 1);
    *preview = (Preview){preview_to_json(source->schema, kept, notes), g_string_new(NULL),
                         print_choices(source->schema, notes), NULL};
    csv_print_header(preview->csv, source->schema);
    csv_print_rows(preview->csv, source->schema, kept);
    return preview;
}

Preview *preview_source(Source *source, size_t rows, GError **error)
{
    return preview_new(source, rows, true, error);
}

static Preview *preview_in(Store *store, const char *name, Change change, size_t rows,
                           GError **error)
{
    g_autoptr(Prepared) prepared =
        job_aim(&change, store, name, error) ? change_read(store, &change, error) : NULL;
    g_autoptr(Source) source = prepared ? change_rows(prepared) : NULL;
    return source ? preview_new(source, rows, false, error) : NULL;
}

Preview *preview_change(Store *store, const char *name, Change change, size_t rows, GError **error)
{
    if (store)
        return preview_in(store, name, change, rows, error);
    g_autoptr(StandIn) stand_in = stand_in_open(error);
    return stand_in ? preview_in(stand_in, name, change, rows, error) : NULL;
}
