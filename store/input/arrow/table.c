#include "store/input/arrow/table.h"

struct ArrowTable {
    const char *name, *format;
    ArrowSchema schema;
    GArray *batches; /* of ArrowArray */
};

typedef struct {
    const GArray *batches;
    size_t next;
} Place;

static ArrowTable *table_new(const char *name, const char *format)
{
    ArrowTable *table = g_new(ArrowTable, 1);
    *table = (ArrowTable){name, format, .batches = g_array_new(false, false, sizeof(ArrowArray))};
    g_array_set_clear_func(table->batches, (GDestroyNotify)arrow_array_clear);
    return table;
}

ArrowTable *arrow_table_new(const char *name, const char *format, ArrowSchema *schema,
                            ArrowArray *batch)
{
    ArrowTable *table = table_new(name, format);
    table->schema = *schema;
    g_array_append_vals(table->batches, batch, 1);
    schema->release = NULL;
    batch->release = NULL;
    return table;
}

ArrowTable *arrow_table_read(const char *name, const char *format, ArrowArrayStream *stream,
                             GError **error)
{
    g_autoptr(ArrowTable) table = table_new(name, format);
    int failure = stream->get_schema(stream, &table->schema);
    for (ArrowArray batch; !failure && !(failure = stream->get_next(stream, &batch));) {
        if (!batch.release)
            return g_steal_pointer(&table);
        g_array_append_val(table->batches, batch);
        if (!cancel_check(error))
            return NULL;
    }
    error_set(error, ERROR_SYSTEM, "cannot read %s: %s", name,
              stream->get_last_error(stream) ?: g_strerror(failure));
    return NULL;
}

void arrow_table_free(ArrowTable *table)
{
    g_array_unref(table->batches);
    arrow_schema_clear(&table->schema);
    g_free(table);
}

static void place_rewind(void *place)
{
    ((Place *)place)->next = 0;
}

static void loan_end(ArrowArray *batch)
{
    batch->release = NULL;
}

static bool place_next(void *data, ArrowArray *batch, G_GNUC_UNUSED GError **error)
{
    Place *place = data;
    if (place->next < place->batches->len) {
        *batch = g_array_index(place->batches, ArrowArray, place->next++);
        batch->release = loan_end;
    }
    return true;
}

Frame *arrow_table_frame(const ArrowTable *table, GError **error)
{
    Place *place = g_memdup2(&(Place){table->batches, 0}, sizeof(Place));
    ArrowBatches batches = {place_rewind, place_next, place, g_free, 0};
    for (size_t i = 0; i < table->batches->len; i++)
        batches.rows += g_array_index(table->batches, ArrowArray, i).length;
    return arrow_frame_new(table->name, table->format, &table->schema, batches, error);
}
