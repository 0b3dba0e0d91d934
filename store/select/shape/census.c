#include "store/select/shape/census.h"

#include "store/select/aggregate/series.h"
#include "store/table/key.h"
#include "store/table/source_map.h"

static void tally_clear(void *tally)
{
    g_bytes_unref(((Tally *)tally)->key);
}

static GArray *tallies_new(void)
{
    GArray *tallies = g_array_new(false, false, sizeof(Tally));
    g_array_set_clear_func(tallies, tally_clear);
    return tallies;
}

/* The census of one block. Each Tally's `row` is one of that block. */
typedef struct {
    Block *block;
    GArray *tallies;
    int64_t moments;
    uint32_t *of_row; /* places among the tallies */
} Counted;

static int64_t count_moments(const Block *block)
{
    int64_t moments = 1;
    for (size_t row = 1; row < block->rows; row++)
        moments += block->times[row] != block->times[row - 1];
    int64_t repeats = 0;
    for (size_t row = 0; block->ordinals && row < block->rows; row++) {
        if (row && block->times[row] != block->times[row - 1])
            repeats = 0;
        if (block->ordinals[row] > repeats) {
            repeats++;
            moments++;
        }
    }
    return moments;
}

static void *count_block(const Block *block, const void *data, G_GNUC_UNUSED GError **error)
{
    const Schema *schema = data;
    g_auto(SeriesIndex) index = series_index_unsorted(block, schema);
    GArray *tallies = tallies_new();
    for (size_t i = 0; i < index.count; i++) {
        uint32_t row = index.first_row[i];
        Tally tally = {series_key(schema, block, row), row, 0, interval_at(block->times[row])};
        g_array_append_val(tallies, tally);
    }
    Tally *all = (Tally *)tallies->data;
    for (size_t row = 0; row < block->rows; row++) {
        all[index.of_row[row]].rows++;
        all[index.of_row[row]].times.to = block->times[row] + 1;
    }
    Counted counted = {block_ref(block), tallies, count_moments(block),
                       g_steal_pointer(&index.of_row)};
    return g_memdup2(&counted, sizeof counted);
}

static void counted_free(void *data)
{
    Counted *counted = data;
    block_unref(counted->block);
    g_array_unref(counted->tallies);
    g_free(counted->of_row);
    g_free(counted);
}

typedef struct {
    Census *census;
    CensusVisit visit;
    void *data;
} Taking;

static bool take_counted(void *result, void *data, GError **error)
{
    const Counted *counted = result;
    const Taking *taking = data;
    Census *census = taking->census;
    g_autofree uint32_t *places = g_new(uint32_t, counted->tallies->len);
    for (size_t i = 0; i < counted->tallies->len; i++) {
        Tally more = g_array_index(counted->tallies, Tally, i);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(census->numbers, more.key));
        places[i] = place ? (uint32_t)place - 1 : census->tallies->len;
        if (place) {
            Tally *tally = &g_array_index(census->tallies, Tally, place - 1);
            tally->rows += more.rows;
            tally->times.to = more.times.to;
            continue;
        }
        block_append(census->names, counted->block, more.row, 1);
        more.row = census->tallies->len;
        g_array_append_val(census->tallies, more);
        g_hash_table_insert(census->numbers, g_bytes_ref(more.key), GSIZE_TO_POINTER(more.row + 1));
    }
    census->moments += counted->moments;
    if (!taking->visit)
        return true;
    for (size_t row = 0; row < counted->block->rows; row++)
        counted->of_row[row] = places[counted->of_row[row]];
    return taking->visit(counted->block, counted->of_row, census, taking->data, error);
}

static int tally_compare(const void *a, const void *b)
{
    return g_bytes_compare(((const Tally *)a)->key, ((const Tally *)b)->key);
}

Census *census_take(Source *rows, CensusVisit visit, void *data, GError **error)
{
    g_autoptr(Source) source = rows;
    g_autoptr(Census) census = g_atomic_rc_box_new(Census);
    *census = (Census){
        .schema = schema_ref(source->schema),
        .names = block_new(source->schema->count, 0),
        .tallies = tallies_new(),
        .numbers = g_hash_table_new(g_bytes_hash, g_bytes_equal),
    };
    g_autoptr(SourceMap) counts = source_map(source, count_block, census->schema, counted_free);
    if (!source_map_drain(counts, take_counted, &(Taking){census, visit, data}, error))
        return NULL;
    g_array_sort(census->tallies, tally_compare);
    for (size_t i = 0; i < census->tallies->len; i++)
        g_hash_table_insert(census->numbers, census_tally(census, i)->key, GSIZE_TO_POINTER(i + 1));
    return g_steal_pointer(&census);
}

Census *census_ref(const Census *census)
{
    return g_atomic_rc_box_acquire((Census *)census);
}

static void census_clear(void *data)
{
    Census *census = data;
    schema_unref(census->schema);
    block_unref(census->names);
    g_hash_table_unref(census->numbers);
    g_array_unref(census->tallies);
}

void census_unref(Census *census)
{
    if (census)
        g_atomic_rc_box_release_full(census, census_clear);
}

uint32_t *census_number_rows(const Census *census, const Schema *schema, const Block *block)
{
    if (!schema->key_count)
        return g_new0(uint32_t, block->rows);
    g_auto(SeriesIndex) index = series_index_unsorted(block, schema);
    g_autofree uint32_t *numbers = g_new(uint32_t, index.count);
    for (size_t i = 0; i < index.count; i++) {
        g_autoptr(GBytes) key = series_key(schema, block, index.first_row[i]);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(census->numbers, key));
        g_assert(place);
        numbers[i] = (uint32_t)place - 1;
    }
    for (size_t row = 0; row < block->rows; row++)
        index.of_row[row] = numbers[index.of_row[row]];
    return g_steal_pointer(&index.of_row);
}
