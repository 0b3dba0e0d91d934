#include "store/change/draft/slice.h"

static void slice_clear(void *slice)
{
    block_unref(((PartSlice *)slice)->block);
}

GArray *slices_new(void)
{
    GArray *slices = g_array_new(false, false, sizeof(PartSlice));
    g_array_set_clear_func(slices, slice_clear);
    return slices;
}

Interval slice_times(const PartSlice *slice)
{
    return slice->block ? block_times(slice->block) : slice->part->times;
}

int64_t slice_rows(const PartSlice *slice)
{
    return slice->block ? (int64_t)slice->block->rows : slice->part->rows;
}

int64_t slice_cell_bytes(const PartSlice *slice)
{
    return slice->part->cell_bytes * slice_rows(slice) / slice->part->rows;
}

double slices_fill(const GArray *slices, const Schema *schema)
{
    int64_t rows = 0, cell_bytes = 0;
    for (size_t i = 0; i < slices->len; i++) {
        rows += slice_rows(slice_at(slices, i));
        cell_bytes += slice_cell_bytes(slice_at(slices, i));
    }
    return chunk_fill(schema, rows, cell_bytes);
}

void slices_add(GArray *slices, const PartSlice *slice)
{
    PartSlice copy = {slice->part, slice->block ? block_ref(slice->block) : NULL};
    g_array_append_val(slices, copy);
}

GBytes *slice_first_key(const PartSlice *slice, const Schema *schema)
{
    return slice->block ? key_encode(schema, slice->block, 0, KEY_EXACT)
                        : g_bytes_ref(slice->part->first);
}

GBytes *slice_last_group_end(const PartSlice *slice, const Schema *schema)
{
    g_autoptr(GBytes) group =
        slice->block ? key_encode(schema, slice->block, slice->block->rows - 1, KEY_GROUP_START)
                     : g_bytes_ref(slice->part->last_group);
    return key_group_end(group);
}

Block *slice_read(const PartSlice *slice, const PatchRule *rule, GError **error)
{
    return slice->block ? block_ref(slice->block)
                        : part_read(slice->part, rule->schema, rule->column_sets, error);
}

Slicer slicer_copy(const Slicer *slicer)
{
    Slicer copy = *slicer;
    copy.block = slicer->block ? block_ref(slicer->block) : NULL;
    return copy;
}

void slicer_clear(Slicer *slicer)
{
    g_clear_pointer(&slicer->block, block_unref);
}

const Part *slicer_next_part(const Slicer *slicer)
{
    return slicer->part < slicer->parts->len ? slicer->parts->pdata[slicer->part] : NULL;
}

GBytes *slicer_next_key(const Slicer *slicer)
{
    const Part *part = slicer_next_part(slicer);
    if (slicer->block)
        return key_encode(slicer->rule->schema, slicer->block, slicer->row, KEY_EXACT);
    return part ? g_bytes_ref(part->first) : NULL;
}

GArray *slicer_take(Slicer *slicer, GBytes *end, GError **error)
{
    const Schema *schema = slicer->rule->schema;
    g_autoptr(GArray) slices = slices_new();
    for (; slicer->part < slicer->parts->len; slicer->part++) {
        const Part *part = slicer->parts->pdata[slicer->part];
        if (end && g_bytes_compare(part->first, end) >= 0)
            break;
        if (!slicer->block && (!end || g_bytes_compare(part->last, end) < 0)) {
            g_array_append_vals(slices, &(PartSlice){part, NULL}, 1);
            continue;
        }
        if (!slicer->block &&
            !(slicer->block = slice_read(&(PartSlice){part, NULL}, slicer->rule, error)))
            return NULL;

        size_t stop = end ? block_find_key(schema, slicer->block, end) : slicer->block->rows;
        if (stop > slicer->row)
            g_array_append_vals(
                slices,
                &(PartSlice){part, block_slice(slicer->block, slicer->row, stop - slicer->row)}, 1);
        slicer->row = stop;
        if (stop < slicer->block->rows)
            break;
        g_clear_pointer(&slicer->block, block_unref);
        slicer->row = 0;
    }
    return g_steal_pointer(&slices);
}
