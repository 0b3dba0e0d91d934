#include "store/change/commit.h"

#include "store/base/cancel.h"
#include "store/db/query.h"
#include "store/db/turn.h"

Prepared prepared_init(const PreparedKind *kind, Store *store, int64_t dataset, const char *name)
{
    return (Prepared){kind, store, dataset, name, spill_new(store_scratch_directory(store)), NULL};
}

void prepared_free(Prepared *prepared)
{
    if (!prepared)
        return;
    draft_free(prepared->draft);
    if (prepared->kind->clear)
        prepared->kind->clear(prepared);
    spill_free(prepared->spill);
    g_free(prepared);
}

Draft *prepared_begin_draft(Prepared *prepared, GError **error)
{
    draft_free(prepared->draft);
    prepared->draft = draft_begin(prepared->store, prepared->dataset, prepared->name, error);
    return prepared->draft;
}

bool prepared_lost_parent(const Prepared *prepared)
{
    const Version *parent = prepared->draft->parent;
    return parent && version_is_gone(prepared->store, parent->dataset, parent->number);
}

static bool prepared_holds(const Prepared *prepared)
{
    return !prepared->kind->holds || prepared->kind->holds(prepared);
}

/* A failure counts only if nothing that the draft read was taken away under it. */
static bool prepared_draft(Prepared *prepared, GError **error)
{
    g_clear_pointer(&prepared->draft, draft_free);
    for (;;) {
        g_autoptr(GError) cause = NULL;
        if (prepared->kind->draft(prepared, &cause))
            return true;
        bool counts =
            !prepared->draft || (!prepared_lost_parent(prepared) && prepared_holds(prepared));
        g_clear_pointer(&prepared->draft, draft_free);
        if (counts) {
            error_pass(error, &cause);
            return false;
        }
    }
}

Prepared *prepared_start(Prepared *prepared, GError **error)
{
    if (!prepared_draft(prepared, error))
        g_clear_pointer(&prepared, prepared_free);
    return prepared;
}

int64_t prepared_chunk_bytes(const Prepared *prepared)
{
    int64_t bytes = 0;
    for (GTreeNode *at = g_tree_node_first(prepared->draft->states); at;
         at = g_tree_node_next(at)) {
        const Segment *state = g_tree_node_value(at);
        for (size_t i = 0; i < state->layer_count; i++)
            bytes += state->layers[i].chunk ? 0 : (int64_t)state->layers[i].drafted.size;
    }
    return bytes;
}

LogEntry *prepared_preview(const Prepared *prepared, const Origin *origin)
{
    return draft_entry(prepared->draft, origin);
}

/* NULL if it cannot be loaded. If it should be there, the next draft says why. */
static Dataset *prepared_dataset_now(const Prepared *prepared)
{
    return prepared->dataset ? dataset_load(prepared->store, prepared->dataset, NULL)
                             : dataset_find(prepared->store, prepared->name, NULL);
}

static bool prepared_is_current(const Prepared *prepared, const Dataset *now)
{
    const Dataset *then = prepared->draft ? prepared->draft->dataset : NULL;
    if (!then)
        return false;
    bool unmoved = now ? now->id == then->id && now->head == then->head &&
                             now->settings_revision == then->settings_revision
                       : !then->id;
    return unmoved && prepared_holds(prepared);
}

/* Sets @entry if it has published. If not, @turn has a place in the dataset's queue. */
static bool prepared_try(Prepared *prepared, const Origin *origin, Turn *turn, LogEntry **entry,
                         GError **error)
{
    g_autoptr(Txn) txn = txn_begin(prepared->store, error);
    if (!txn)
        return false;
    g_autoptr(Dataset) now = prepared_dataset_now(prepared);
    int64_t id = now ? now->id : 0;
    if (!prepared_is_current(prepared, now) || !turn_has_come(turn, id))
        return turn_queue(turn, id, error);

    g_autoptr(LogEntry) made = draft_publish(prepared->draft, origin, error);
    if (made && (!prepared->kind->record || prepared->kind->record(prepared, made, error)) &&
        cancel_check(error) && txn_commit(txn, error))
        *entry = g_steal_pointer(&made);
    /* Whether or not it was published, this draft is spent. */
    g_clear_pointer(&prepared->draft, draft_free);
    return *entry;
}

static bool prepared_refresh(Prepared *prepared, GError **error)
{
    g_autoptr(Dataset) now = prepared_dataset_now(prepared);
    return prepared_is_current(prepared, now) || prepared_draft(prepared, error);
}

LogEntry *prepared_publish(Prepared *prepared, const Origin *origin, GError **error)
{
    g_autoptr(Turn) turn = turn_new(prepared->store);
    LogEntry *entry = NULL;
    while (prepared_try(prepared, origin, turn, &entry, error) && !entry)
        if (!turn_wait(turn, error) || !prepared_refresh(prepared, error))
            break;
    return entry;
}
