/* Until they are combined, the line of each row is the number of its file. */
#include "store/change/batch/combine.h"

#include "store/base/progress.h"

typedef struct {
    char *name;
    Schema *schema;
    GPtrArray *parts;
    int64_t column_set;
} File;

struct FileBatches {
    Spill *spill;
    GArray *files;
    Overlap overlap;
    Batch *sorted;
};

typedef struct {
    const FileBatches *batches;
    const Schema *schema;
    Batch *result;
    GHashTable *set_numbers; /* by the bytes of a column set */
    Block *out;              /* its last row is the one that a later file may add to */
    int64_t file;            /* of that row */
    Overlaps *overlaps;
    Problems clashes;
} Combiner;

static void file_clear(void *data)
{
    File *file = data;
    g_free(file->name);
    schema_unref(file->schema);
    g_clear_pointer(&file->parts, g_ptr_array_unref);
}

static File *file_at(const FileBatches *batches, int64_t number)
{
    return &g_array_index(batches->files, File, number);
}

FileBatches *file_batches_new(Spill *spill)
{
    FileBatches *batches = g_new(FileBatches, 1);
    *batches = (FileBatches){.spill = spill, .files = g_array_new(false, false, sizeof(File))};
    g_array_set_clear_func(batches->files, file_clear);
    return batches;
}

void file_batches_free(FileBatches *batches)
{
    g_array_unref(batches->files);
    batch_free(batches->sorted);
    g_free(batches);
}

static bool columns_are_same(const Schema *a, const Schema *b)
{
    g_autofree int *places = schema_map(a, b);
    for (size_t i = 0; i < a->count; i++)
        if (places[i] < 0)
            return false;
    return a->count == b->count;
}

bool file_batches_add(FileBatches *batches, Batch *batch, const char *name, GError **error)
{
    size_t number = batches->files->len;
    /* Thousands of files with the same columns share one schema. */
    const Schema *earlier = number ? file_at(batches, (int64_t)number - 1)->schema : NULL;
    bool same = earlier && columns_are_same(earlier, batch->schema);
    File file = {g_strdup(name), schema_ref(same ? earlier : batch->schema), batch->parts, 0};
    batch->parts = parts_new();
    g_array_append_val(batches->files, file);
    for (size_t i = 0; i < file.parts->len; i++)
        if (!part_set_lines(file.parts->pdata[i], (int64_t)number, error))
            return false;
    return true;
}

bool file_batches_are_uniform(const FileBatches *batches)
{
    for (int64_t i = 1; i < batches->files->len; i++)
        if (file_at(batches, i)->schema != file_at(batches, 0)->schema)
            return false;
    return true;
}

const Batch *file_batches_sort(FileBatches *batches, const Schema *schema, Overlap overlap,
                               GError **error)
{
    batches->overlap = overlap;
    batches->sorted = batch_new(schema, DUPLICATES_KEEP, batches->spill);
    /* Backwards, the rows that stand come first, and those that do not need not be held. */
    for (int64_t i = 0, count = batches->files->len; i < count; i++) {
        File *file = file_at(batches, overlap == OVERLAP_WHOLE ? count - 1 - i : i);
        g_ptr_array_extend_and_steal(batches->sorted->parts, g_steal_pointer(&file->parts));
    }
    return batch_finish(batches->sorted, error) ? batches->sorted : NULL;
}

/* Takes @set, which has a flag for each column. */
static int64_t column_set_number(Combiner *combiner, bool *set)
{
    g_autoptr(GBytes) bytes = g_bytes_new_take(set, combiner->schema->count + 1);
    GPtrArray *sets = combiner->result->column_sets;
    void *number;
    if (g_hash_table_lookup_extended(combiner->set_numbers, bytes, NULL, &number))
        return (int64_t)GPOINTER_TO_SIZE(number);
    g_hash_table_insert(combiner->set_numbers, g_bytes_ref(bytes), GSIZE_TO_POINTER(sets->len));
    g_ptr_array_add(sets, g_memdup2(set, combiner->schema->count + 1));
    return sets->len - 1;
}

static void files_number_columns(Combiner *combiner)
{
    const Schema *schema = combiner->schema;
    for (int64_t i = 0; i < combiner->batches->files->len; i++) {
        File *file = file_at(combiner->batches, i);
        if (i && file->schema == file[-1].schema) {
            file->column_set = file[-1].column_set;
            continue;
        }
        g_autofree int *places = schema_map(schema, file->schema);
        bool *set = g_new0(bool, schema->count + 1);
        for (size_t column = 0; column < schema->count; column++)
            set[column] = places[column] >= 0;
        file->column_set = column_set_number(combiner, set);
    }
}

static char *overwrite_describe(const Combiner *combiner, const Block *block, size_t row,
                                size_t column)
{
    const Block *out = combiner->out;
    g_autofree char *key = key_describe(combiner->schema, block, row);
    g_autofree char *old = cell_dup(vector_get(&out->columns[column], out->rows - 1));
    g_autofree char *new = cell_dup(vector_get(&block->columns[column], row));
    g_autofree char *old_shown = text_excerpt(old, strlen(old));
    g_autofree char *new_shown = text_excerpt(new, strlen(new));
    return g_strdup_printf("at %s, \"%s\" in %s would replace \"%s\" in %s", key, new_shown,
                           file_at(combiner->batches, block->lines[row])->name, old_shown,
                           file_at(combiner->batches, combiner->file)->name);
}

/* Returns whether a value gave way to another. */
static bool cell_overlay(Combiner *combiner, const Block *block, size_t row, size_t column)
{
    Overlap overlap = combiner->batches->overlap;
    const Column *about = &combiner->schema->columns[column];
    Vector *cells = &combiner->out->columns[column];
    size_t last = combiner->out->rows - 1;
    Cell old = vector_get(cells, last), new = vector_get(&block->columns[column], row);
    if ((new.form == FORM_EMPTY &&overlap != OVERLAP_SENT) ||
        type_values_equal(about->type, old, new))
        return false;

    if (old.form != FORM_EMPTY && overlap == OVERLAP_GAPS) {
        g_autofree char *clash = overwrite_describe(combiner, block, row, column);
        problems_add(&combiner->clashes, 0, about->name, "%s", clash);
    } else if (old.form != FORM_EMPTY && !combiner->overlaps->example) {
        combiner->overlaps->example = overwrite_describe(combiner, block, row, column);
    }
    vector_set(cells, last, new);
    return old.form != FORM_EMPTY;
}

static void row_overlay(Combiner *combiner, const Block *block, size_t row)
{
    g_assert(combiner->out);
    const GPtrArray *sets = combiner->result->column_sets;
    int64_t sent_set = file_at(combiner->batches, block->lines[row])->column_set;
    int64_t *held_set = &combiner->out->lines[combiner->out->rows - 1];
    const bool *sent = sets->pdata[sent_set], *held = sets->pdata[*held_set];
    size_t count = combiner->schema->count;
    bool overwrote = false;
    for (size_t column = 0; column < count; column++)
        overwrote |= sent[column] && cell_overlay(combiner, block, row, column);
    combiner->overlaps->overwritten += overwrote;
    combiner->file = block->lines[row];
    if (sent == held)
        return;
    bool *both = g_new0(bool, count + 1);
    for (size_t column = 0; column < count; column++)
        both[column] = sent[column] || held[column];
    *held_set = column_set_number(combiner, both);
}

static bool combiner_flush(Combiner *combiner, GError **error)
{
    g_autoptr(Block) out = g_steal_pointer(&combiner->out);
    return !out || batch_add(combiner->result, out, error);
}

/* Appends the rows from @first up to @end, which stand as they are. */
static bool combiner_take(Combiner *combiner, const Block *block, size_t first, size_t end,
                          GError **error)
{
    if (first == end)
        return true;
    const Block *out = combiner->out;
    if (out &&
        chunk_fill(combiner->schema, (int64_t)(out->rows + end - first),
                   (int64_t)block_text_bytes(out)) > 1 &&
        !combiner_flush(combiner, error))
        return false;
    if (!combiner->out)
        combiner->out = block_new(block->count, end - first);
    block_append(combiner->out, block, first, end - first);
    int64_t *sets = combiner->out->lines + combiner->out->rows - (end - first);
    for (size_t row = first; row < end; row++)
        *sets++ = file_at(combiner->batches, block->lines[row])->column_set;
    combiner->file = block->lines[end - 1];
    if (combiner->batches->overlap < OVERLAP_IGNORED)
        g_clear_pointer(&combiner->out->ordinals, g_free);
    return true;
}

/* A row with an ordinal has the key of the row before it. */
static bool combiner_add(Combiner *combiner, const Block *block, GError **error)
{
    Overlap overlap = combiner->batches->overlap;
    size_t first = 0;
    for (size_t row = 0; block->ordinals && overlap != OVERLAP_KEPT && row < block->rows; row++) {
        int64_t file_before = row > first ? block->lines[row - 1] : combiner->file;
        if (!block->ordinals[row] || block->lines[row] == file_before)
            continue;
        if (!combiner_take(combiner, block, first, row, error))
            return false;
        first = row + 1;
        combiner->overlaps->rows++;
        if (overlap < OVERLAP_IGNORED)
            row_overlay(combiner, block, row);
    }
    return combiner_take(combiner, block, first, block->rows, error);
}

static void combiner_clear(Combiner *combiner)
{
    batch_free(combiner->result);
    g_hash_table_unref(combiner->set_numbers);
    block_unref(combiner->out);
    problems_clear(&combiner->clashes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Combiner, combiner_clear)

Batch *file_batches_combine(FileBatches *batches, Overlaps *overlaps, GError **error)
{
    const Batch *sorted = batches->sorted;
    g_auto(Combiner) combiner = {
        .batches = batches,
        .schema = sorted->schema,
        .result = batch_new(sorted->schema, DUPLICATES_KEEP, batches->spill),
        .set_numbers =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .overlaps = overlaps,
    };
    combiner.result->column_sets = g_ptr_array_new_with_free_func(g_free);
    files_number_columns(&combiner);
    for (size_t i = 0; i < sorted->parts->len; i++) {
        g_autoptr(Block) block = part_read(sorted->parts->pdata[i], sorted->schema, true, error);
        if (!block || !combiner_add(&combiner, block, error))
            return NULL;
        progress_report("Combining", (int64_t)i, sorted->parts->len);
    }
    if (!problems_check(&combiner.clashes, ERROR_CLASH, "the files", error) ||
        !combiner_flush(&combiner, error) || !batch_finish(combiner.result, error))
        return NULL;
    if (combiner.result->column_sets->len == 1)
        g_clear_pointer(&combiner.result->column_sets, g_ptr_array_unref);
    return g_steal_pointer(&combiner.result);
}
