#include "store/write/revise.h"

#include "store/read/snapshot.h"
#include "store/table/pairs.h"
#include "store/table/spell.h"
#include "store/write/sparse.h"

/* Patches may grow a segment this far beyond a chunk before it is split. */
static const double FILL_MAX = 1.5;

static void share_clear(void *share)
{
    block_unref(((Share *)share)->block);
}

GArray *shares_new(void)
{
    GArray *shares = g_array_new(false, false, sizeof(Share));
    g_array_set_clear_func(shares, share_clear);
    return shares;
}

Interval share_times(const Share *share)
{
    return share->block ? block_times(share->block) : share->part->times;
}

Revision *revision_new(Reviser *reviser, const Segment *segment)
{
    Revision *revision = g_new(Revision, 1);
    *revision = (Revision){
        .reviser = reviser,
        .segment = segment_ref(segment),
        .shares = shares_new(),
        .result = segments_new(),
        .tally = tally_new(reviser->rule->schema),
    };
    return revision;
}

void revision_free(void *data)
{
    Revision *revision = data;
    segment_unref(revision->segment);
    g_array_unref(revision->shares);
    g_bytes_unref(revision->named);
    g_bytes_unref(revision->from);
    g_bytes_unref(revision->to);
    g_ptr_array_unref(revision->result);
    tally_clear(&revision->tally);
    g_clear_error(&revision->error);
    g_free(revision);
}

static Block *sent_read(const Revision *revision, GError **error)
{
    const Schema *schema = revision->reviser->rule->schema;
    g_autoptr(Block) sent = NULL;
    for (size_t i = 0; i < revision->shares->len; i++) {
        const Share *share = &g_array_index(revision->shares, Share, i);
        g_autoptr(Block) block =
            share->block ? block_ref(share->block) : part_read(share->part, schema, false, error);
        if (!block || revision->shares->len == 1)
            return g_steal_pointer(&block);
        if (!sent)
            sent = block_new(schema->count, block->rows);
        block_append(sent, block, 0, block->rows);
    }
    return sent ? g_steal_pointer(&sent) : block_new(schema->count, 0);
}

static Block *stored_read(const Revision *revision, const Schema *schema, GError **error)
{
    g_autoptr(Block) all =
        segment_read(revision->reviser->store, revision->segment, schema, NULL, error);
    if (!all)
        return NULL;
    size_t first = revision->from ? block_find_key(schema, all, revision->from) : 0;
    size_t end = revision->to ? block_find_key(schema, all, revision->to) : all->rows;
    return block_slice(all, first, end - first);
}

/* Whether only the stored rows with the sent keys matter, and those are few. */
static bool change_is_sparse(const Revision *revision, const Block *sent)
{
    const MergeRule *rule = revision->reviser->rule;
    return !revision->ranged && !revision->named && interval_is_empty(rule->cleared) &&
           !rule->with_dropped && (int64_t)sent->rows * 16 <= revision->segment->rows;
}

/* Where the first new segment starts: NULL for its own first key. */
static GBytes *revision_start(const Revision *revision)
{
    return revision->from ? NULL : revision->segment->start;
}

static bool bases_write(Revision *revision, const Block *stored, const Block *patch, GError **error)
{
    const Reviser *reviser = revision->reviser;
    g_autoptr(Block) rows = stored->rows
                                ? block_overlay(reviser->rule->schema, stored, patch, false)
                                : block_ref(patch);
    g_autoptr(GPtrArray) parts = parts_new();
    if (!parts_add(parts, reviser->rule->schema, rows, reviser->spill, error))
        return false;
    for (size_t i = 0; i < parts->len; i++)
        g_ptr_array_add(revision->result,
                        part_to_segment(parts->pdata[i], i ? NULL : revision_start(revision)));
    return true;
}

/* @next has the segment's old layers and its new size. */
static bool base_is_due(Reviser *reviser, const Segment *next, const Block *patch)
{
    size_t base_rows = next->layers[0].rows, patch_rows = patch->rows;
    for (size_t i = 1; i < next->layer_count; i++)
        patch_rows += next->layers[i].rows;
    if (4 * patch->rows >= base_rows || 2 * patch_rows >= base_rows ||
        chunk_fill(reviser->rule->schema, next->rows, next->cell_bytes) > FILL_MAX)
        return true;
    /* Scattered corrections bring many segments here at once, and would make one commit slow. */
    return 4 * patch_rows >= base_rows && atomic_fetch_sub(&reviser->folds, 1) > 0;
}

/*
 * With no room for another layer, the newest patches are merged, as far as their sizes are alike.
 */
static bool patch_write(const Reviser *reviser, Segment *next, const Block *patch, GError **error)
{
    const Schema *schema = reviser->rule->schema;
    g_autoptr(Block) merged = NULL;
    if (next->layer_count == SEGMENT_LAYERS) {
        size_t first = SEGMENT_LAYERS - 1, rows = patch->rows + next->layers[first].rows;
        while (first > 1 && next->layers[first - 1].rows <= rows)
            rows += next->layers[--first].rows;
        g_autoptr(Block) older =
            segment_read_patches(reviser->store, next, first, schema, NULL, error);
        if (!older)
            return false;
        patch = merged = block_overlay(schema, older, patch, true);
        next->layer_count = first;
    }
    g_autoptr(GBytes) chunk = chunk_encode(schema, patch);
    return layer_draft(&next->layers[next->layer_count++], chunk, patch->rows, reviser->spill,
                       error);
}

/* @stored is all the segment's rows, or NULL if finding the patch did not take them. */
static bool state_write(Revision *revision, Segment *next, const Block *stored, const Block *patch,
                        GError **error)
{
    Reviser *reviser = revision->reviser;
    const Counts *counts = &revision->tally.counts;
    next->rows += counts->added - counts->removed;
    if (!next->rows)
        return true;

    Interval times = block_times(patch);
    bool folds = patch->rows && base_is_due(reviser, next, patch);
    bool may_shrink =
        counts->removed && (times.from <= next->times.from || times.to >= next->times.to);
    next->times = interval_join(next->times, times);
    if (folds || may_shrink) {
        g_autoptr(Block) all =
            stored ? block_ref(stored) : stored_read(revision, reviser->rule->schema, error);
        if (!all || folds)
            return all && bases_write(revision, all, patch, error);
        g_autoptr(Block) left = block_overlay(reviser->rule->schema, all, patch, false);
        next->times = block_times(left);
    }
    g_ptr_array_add(revision->result, segment_ref(next));
    return !patch->rows || patch_write(reviser, next, patch, error);
}

/* Whether the stored rows must be read to find the patch. */
static bool stored_matters(const Revision *revision)
{
    const MergeRule *rule = revision->reviser->rule;
    Interval reach = rule->cleared;
    for (size_t i = 0; i < revision->shares->len; i++)
        reach = interval_join(reach, share_times(&g_array_index(revision->shares, Share, i)));
    return revision->segment->rows && (revision->ranged || revision->named || rule->with_dropped ||
                                       interval_overlaps(reach, revision->segment->times));
}

/* The cases in which nothing has to be decoded. */
static bool revise_unread(Revision *revision)
{
    const Segment *segment = revision->segment;
    const Interval cleared = revision->reviser->rule->cleared;
    Tally *tally = &revision->tally;
    if (!revision->shares->len && segment->rows && cleared.from <= segment->times.from &&
        cleared.to >= segment->times.to) {
        tally->counts.removed = segment->rows;
        tally->touched = segment->times;
        revision->replaces = true;
        return true;
    }

    const Share *share = (const Share *)revision->shares->data;
    if (segment->rows || revision->shares->len != 1 || share->block || !revision->reviser->adopts)
        return false;
    tally->counts.added = share->part->layer.rows;
    tally->touched = share->part->times;
    g_ptr_array_add(revision->result, part_to_segment(share->part, revision_start(revision)));
    return true;
}

/* Rows that are laid over a damaged chunk could never be read. */
static bool layers_check(const Revision *revision, GError **error)
{
    const Reviser *reviser = revision->reviser;
    g_autoptr(Block) none = segment_read(reviser->store, revision->segment, reviser->rule->schema,
                                         &(RowFilter){.checks_all = true}, error);
    return none;
}

static bool revise(Revision *revision, GError **error)
{
    const MergeRule *rule = revision->reviser->rule;
    bool reads = stored_matters(revision);
    g_autoptr(Block) sent = sent_read(revision, error);
    if (!sent || (!reads && sent->rows && !layers_check(revision, error)))
        return false;
    const Schema *view = rule->with_dropped ? rule->with_dropped : rule->schema;
    bool sparse = change_is_sparse(revision, sent);
    g_autoptr(Block) old = !reads   ? block_new(view->count, 0)
                           : sparse ? segment_read_for_merge(revision->reviser->store,
                                                             revision->segment, rule, sent, error)
                                    : stored_read(revision, view, error);
    if (!old)
        return false;
    g_autofree int *kept = rule->with_dropped ? schema_map(rule->schema, view) : NULL;
    g_autoptr(Block) stored = kept ? block_arrange(old, kept, sent->count) : block_ref(old);

    g_autoptr(Segment) next = segment_copy(revision->segment);
    if (rule->with_dropped)
        next->cell_bytes = block_cell_bytes(stored, 0, stored->rows);
    size_t named_rows = revision->named ? block_find_key(rule->schema, stored, revision->named) : 0;
    g_autoptr(Block) patch =
        merge_blocks(rule, old, sent, named_rows, &revision->tally, &next->cell_bytes);
    if (revision->tally.clash_count)
        return true;

    if (revision->ranged) {
        revision->replaces = !revision->from;
        return bases_write(revision, stored, patch, error);
    }
    revision->replaces = patch->rows || next->cell_bytes != revision->segment->cell_bytes;
    return !revision->replaces ||
           state_write(revision, next, reads && !sparse ? stored : NULL, patch, error);
}

void revision_run(void *data)
{
    Revision *revision = data;
    if (!revise_unread(revision))
        revise(revision, &revision->error);
    g_array_set_size(revision->shares, 0);
}
