#include "store/select/release/release.h"

#include "store/select/release/assemble.h"

/* The columns of @last and then those that it has lost, with types that hold all @excerpts. A key
 * keeps its type. */
static Schema *schema_for(const Schema *last, const GArray *excerpts)
{
    Schema *schema = schema_copy(last);
    const Schema *joined = last;
    for (size_t i = 0; i < excerpts->len; i++) {
        const Schema *own = g_array_index(excerpts, Excerpt, i).window->version->schema;
        if (own == joined)
            continue;
        joined = own;
        g_autofree int *places = schema_pair(own, schema);
        for (size_t place = 0; place < own->count; place++) {
            Column column = own->columns[place];
            if (places[place] < 0) {
                column.id = ++schema->last_id;
                schema_add_apart(schema, &column);
            } else if (!schema_is_key(own, place) ||
                       column_same_cells(&schema->columns[places[place]], &column)) {
                column_join(&schema->columns[places[place]], &column);
            }
        }
        schema->time.precision = MAX(schema->time.precision, own->time.precision);
    }
    return schema;
}

Snapshot *release_open(Store *store, int64_t dataset, int64_t number, const Selection *selection,
                       GError **error)
{
    g_autoptr(Version) version = version_load(store, dataset, number, error);
    g_autoptr(GArray) excerpts = version ? release_plan(store, version, selection, error) : NULL;
    if (!excerpts)
        return NULL;
    g_autoptr(Schema) last = version->schema;
    version->schema = schema_for(last, excerpts);
    g_autoptr(Schema) view = selection_needed(selection, version->schema);
    g_autoptr(Spill) spill = spill_new(store_scratch_directory(store));
    GPtrArray *segments = excerpts_assemble(excerpts, last, view, spill, error);
    if (!segments)
        return NULL;

    version->times = segments->len ? segments_times(segments, 0, segments->len) : INTERVAL_NONE;
    version->rows = version->cell_bytes = 0;
    for (size_t i = 0; i < segments->len; i++) {
        version->rows += ((const Segment *)segments->pdata[i])->rows;
        version->cell_bytes += ((const Segment *)segments->pdata[i])->cell_bytes;
    }
    Snapshot *snapshot = snapshot_new(store, g_steal_pointer(&version), segments);
    snapshot->spill = g_steal_pointer(&spill);
    return snapshot;
}
