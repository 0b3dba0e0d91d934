#include "store/sync/fetch.h"

#include "store/change/pull_mark.h"
#include "store/change/receipt.h"
#include "store/db/memo_names.h"
#include "store/db/query.h"
#include "store/db/split.h"
#include "store/db/state.h"
#include "store/sync/catalog.h"
#include "store/sync/fields.h"
#include "store/sync/incoming.h"
#include "store/sync/parallel.h"
#include "store/sync/receipts.h"

/* Some records, held against the dataset as it stood. */
typedef struct {
    Link *link;
    GPtrArray *records;
    int64_t first_number; /* of those in their journal */
    int64_t own_head, remote_head;
    GHashTable *known;  /* the items that the store has already */
    GHashTable *logged; /* those of them that it did not merely make alike */
    GArray *unsent;     /* the link's, less the known ones */
    bool has_news;
} Comparison;

static void comparison_clear(Comparison *comparison)
{
    g_ptr_array_unref(comparison->records);
    g_hash_table_unref(comparison->known);
    g_hash_table_unref(comparison->logged);
    g_array_unref(comparison->unsent);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

static bool comparison_read(Comparison *comparison, GError **error)
{
    g_autoptr(GPtrArray) bodies = journal_read(&comparison->link->journal, error);
    for (size_t i = 0; bodies && i < bodies->len; i++) {
        Record *record = record_decode(bodies->pdata[i], &comparison->remote_head, error);
        if (!record)
            return false;
        g_ptr_array_add(comparison->records, record);
    }
    return bodies;
}

/*
 * Copies of a store of format 1 can give one version different hashes, or none. Its log entry,
 * which has the microsecond at which it was made, tells it too.
 */
static bool version_is_same(Store *store, const Version *own, const Item *item)
{
    if (sha256_is_set(own->hash) && sha256_equal(own->hash, item->version->hash))
        return true;
    g_autoptr(LogEntry) entry = own->schema ? log_load(store, own->dataset, own->log, NULL) : NULL;
    if (own->committed_at != item->version->committed_at)
        return false;
    if (!entry)
        return !sha256_is_set(own->hash) || !sha256_is_set(item->version->hash) ||
               own->committed_at == item->entry->at;
    return entry->at == item->entry->at &&
           (item->kind == ITEM_PRUNED || own->digest == item->version->digest);
}

/* Adds to @entries, by content, the records' items. */
static bool comparison_match_versions(Comparison *comparison, GHashTable *entries,
                                      Standing *standing, GError **error)
{
    const Link *link = comparison->link;
    for (size_t i = 0; i < comparison->records->len; i++) {
        const Record *record = comparison->records->pdata[i];
        for (size_t j = 0; j < record->items->len; j++) {
            Item *item = record->items->pdata[j];
            g_hash_table_insert(entries, entry_encode(item->entry), item);
            if (!item->version || item->version->number > comparison->own_head)
                continue;
            g_autoptr(Version) own =
                version_load_any(link->store, link->dataset, item->version->number, error);
            if (!own)
                return false;
            if (!version_is_same(link->store, own, item)) {
                *standing = (Standing){.has_diverged = true, .common = own->number - 1};
                return true;
            }
            g_hash_table_add(comparison->known, item);
        }
    }
    return true;
}

/* An entry that the store has may come from a sync that was cut short, or by another remote. */
static bool comparison_match_entries(Comparison *comparison, GHashTable *entries, GError **error)
{
    const Link *link = comparison->link;
    for (size_t i = 0; i < link->unsent->len; i++) {
        g_autoptr(LogEntry) entry =
            log_load(link->store, link->dataset, g_array_index(link->unsent, int64_t, i), error);
        if (!entry)
            return false;
        g_autoptr(GBytes) content = entry_encode(entry);
        Item *item = g_hash_table_lookup(entries, content);
        if (item) {
            g_hash_table_add(comparison->known, item);
            g_hash_table_add(comparison->logged, item);
        } else if (!entry->version || entry->version > comparison->remote_head) {
            g_array_append_val(comparison->unsent, entry->id);
        }
    }
    return true;
}

/* If so, its fields are older than the store's, or the same. */
static bool record_is_known(const Comparison *comparison, const Record *record)
{
    for (size_t i = 0; i < record->items->len; i++)
        if (!g_hash_table_contains(comparison->logged, record->items->pdata[i]))
            return false;
    return comparison->link->dataset && (record->items->len || !json_object_size(record->fields));
}

/* If so, the dataset's memos have followed it already. */
static bool record_is_refetched(const Comparison *comparison, size_t index)
{
    return comparison->first_number + (int64_t)index <= comparison->link->refetch_until;
}

static bool comparison_match(Comparison *comparison, Standing *standing, GError **error)
{
    Link *link = comparison->link;
    g_autoptr(Txn) txn = txn_begin_read(link->store, error);
    g_autoptr(Dataset) dataset =
        txn && link->dataset ? dataset_load(link->store, link->dataset, error) : NULL;
    if (!txn || (link->dataset && !dataset))
        return false;
    comparison->own_head = dataset ? dataset->head : 0;
    link_follow_log(link, dataset ? dataset->last_log : 0);
    g_autoptr(GHashTable) entries =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    if (!comparison_match_versions(comparison, entries, standing, error) ||
        (!standing->has_diverged && !comparison_match_entries(comparison, entries, error)))
        return false;
    for (size_t i = 0; i < comparison->records->len; i++)
        comparison->has_news |= !record_is_known(comparison, comparison->records->pdata[i]);
    return true;
}

/* For a version that the store has already, so that its chunks are not sent once more. */
static bool item_note_places(const Link *link, const Record *record, const Item *item,
                             GError **error)
{
    const Version version = {link->dataset, .number = item->version->number};
    for (size_t i = 0; i < item->states->len; i++) {
        const Segment *sent = item->states->pdata[i];
        g_autoptr(Segment) own = state_find(link->store, &version, sent->start, NULL);
        bool is_same =
            own && own->checksum == sent->checksum && own->layer_count == sent->layer_count;
        for (size_t j = 0; is_same && j < sent->layer_count; j++) {
            const Layer *layer = &sent->layers[j];
            const ListedChunk *listed =
                layer->chunk == CHUNK_INHERITED ? NULL : record_chunk(record, layer);
            if (listed && !place_note(link->store, link->remote, own->layers[j].chunk,
                                      listed->names.now, listed->place, error))
                return false;
        }
    }
    return true;
}

static bool item_store(const Link *link, const Incoming *incoming, const Item *item, GError **error)
{
    Store *store = link->store;
    if (!log_append(store, link->dataset, item->entry, NULL, error))
        return false;
    g_autofree char *resent = memo_name_of(RESENT_MEMOS, item->entry->id);
    g_autofree char *merged = memo_name_of(MERGED_MEMOS, item->entry->version);
    return (!item->resent || memo_set(store, link->dataset, resent, item->resent, error)) &&
           (!item->merged || memo_set(store, link->dataset, merged, item->merged, error)) &&
           (!item->version || incoming_store(incoming, item, item->entry->id, error));
}

static bool record_store(const Comparison *comparison, const Incoming *incoming, size_t index,
                         GError **error)
{
    Link *link = comparison->link;
    const Record *record = comparison->records->pdata[index];
    bool is_refetched = record_is_refetched(comparison, index);
    bool has_versions = false, reaches_own_head = false;
    for (size_t i = 0; i < record->items->len; i++) {
        const Item *item = record->items->pdata[i];
        bool is_known = g_hash_table_contains(comparison->known, item);
        if (is_known ? item->version && !item_note_places(link, record, item, error)
                     : !item_store(link, incoming, item, error))
            return false;
        if (!is_known && !is_refetched && item->version &&
            !pull_marks_follow_entry(link->store, link->dataset, item->entry, error))
            return false;
        link->log = is_known ? link->log : item->entry->id;
        has_versions |= !is_known && item->version;
        reaches_own_head |= item->version && item->version->number == comparison->own_head;
    }
    if (is_refetched)
        return true;
    if (has_versions && record->has_reverted) {
        link->reverts++;
        if (!receipts_forget(link->store, link->dataset, error))
            return false;
    }
    /* Reverts that reached the remote by another way must not be announced again. */
    return (!reaches_own_head ||
            receipts_count_reverts(link->store, link->dataset, &link->reverts, error)) &&
           receipts_adopt(link, record->fields, error);
}

/* Where both sides have changed a field, the remote's value holds, since it was sent first. */
static void fields_merge(const Comparison *comparison, const Record *record, json_t *own,
                         SyncResult *result)
{
    Link *link = comparison->link;
    bool is_known = record_is_known(comparison, record);
    const char *name;
    json_t *value;
    json_object_foreach(record->fields, name, value) {
        if (field_is_receipt(name))
            continue;
        const json_t *mine = json_object_get(own, name) ?: json_object_get(link->unkept, name);
        g_autofree char *described = field_title(name);
        if (described && !is_known && !field_equal(mine, json_object_get(link->fields, name)) &&
            !field_equal(mine, value))
            result_note(result, "%s was changed on both sides, and is now as at the remote",
                        described);
        bool is_unkept = field_needs_pruned(link->store, link->dataset, name, value);
        fields_set(link->fields, name, value);
        fields_set(link->unkept, name, is_unkept ? value : NULL);
        if (!is_known)
            fields_set(own, name, is_unkept ? NULL : value);
    }
}

static void fields_take_waiting(const Link *link, int64_t head, json_t *own)
{
    const char *name;
    json_t *value;
    json_object_foreach(link->waiting, name, value)
        if (field_version(name, value) <= head &&
            !field_needs_pruned(link->store, link->dataset, name, value))
            fields_set(own, name, value);
    json_object_clear(link->waiting);
}

/* Settings of both sides together must fit each other, and the rows. */
static void settings_reconcile(const Comparison *comparison, json_t *own, Schema *schema,
                               SyncResult *result)
{
    json_t *theirs = comparison->link->fields;
    bool are_theirs = fields_have_same_settings(own, theirs);
    if (are_theirs && comparison->own_head <= comparison->remote_head)
        return;
    if (!fields_take_settings(own, own, schema) && fields_take_settings(own, theirs, schema))
        result_note(result, "the two sides' settings do not fit together, so the remote's hold");
    else if (are_theirs && !fields_have_same_settings(own, theirs))
        result_note(result, "settings that do not fit its unsent versions are set to fit them");
}

static bool comparison_store_fields(const Comparison *comparison, SyncResult *result,
                                    GError **error)
{
    const Link *link = comparison->link;
    g_autoptr(Dataset) dataset = dataset_load(link->store, link->dataset, error);
    g_autoptr(json_t) before = dataset ? fields_load(link->store, dataset, error) : NULL;
    g_autoptr(Version) newest = before && dataset->head
                                    ? version_load(link->store, dataset->id, dataset->head, error)
                                    : NULL;
    if (!before || (dataset->head && !newest))
        return false;
    g_autoptr(json_t) own = json_copy(before);
    for (size_t i = 0; i < comparison->records->len; i++) {
        if (!record_is_refetched(comparison, i))
            fields_take_waiting(link, dataset->head, own);
        fields_merge(comparison, comparison->records->pdata[i], own, result);
    }
    if (comparison->has_news)
        settings_reconcile(comparison, own, newest ? newest->schema : NULL, result);
    return fields_store(link->store, link->dataset, before, own, error);
}

static bool link_create_dataset(Link *link, const Record *record, GError **error)
{
    Access access = access_default();
    access.mode = (record->mode & 0775) | 0700;
    link->dataset = dataset_create(link->store, link->name, access, error);
    return link->dataset && identity_insert(link->store, link->dataset, link->uuid, error) &&
           catalog_remember(link->store, link->remote, link->uuid, link->name, error);
}

static void comparison_settle(const Comparison *comparison)
{
    Link *link = comparison->link;
    link->head = comparison->remote_head;
    g_array_set_size(link->unsent, 0);
    g_array_append_vals(link->unsent, comparison->unsent->data, comparison->unsent->len);
}

/* Sets @is_late, and stores nothing, if the dataset has got a version since it was compared. */
static bool comparison_store(const Comparison *comparison, SyncResult *result, bool *is_late,
                             GError **error)
{
    Link *link = comparison->link;
    const GPtrArray *records = comparison->records;
    bool has_versions = comparison->remote_head > comparison->own_head;
    bool is_clone = fields_have_origin(link->fields);
    for (size_t i = 0; i < records->len; i++)
        is_clone |= fields_have_origin(((const Record *)records->pdata[i])->fields);
    G_GNUC_UNUSED g_autoptr(TravelLock) lock = travel_lock_take(is_clone);
    g_autoptr(Incoming) incoming =
        has_versions ? incoming_prepare(link, records, comparison->own_head, error) : NULL;
    g_autoptr(Txn) txn = incoming || !has_versions ? txn_begin(link->store, error) : NULL;
    if (!txn ||
        (!link->dataset && !link_create_dataset(link, records->pdata[records->len - 1], error)))
        return false;
    g_autoptr(Dataset) dataset = dataset_load(link->store, link->dataset, error);
    *is_late = dataset && dataset->head != comparison->own_head && has_versions;
    if (!dataset || *is_late)
        return dataset;
    comparison_settle(comparison);
    link_follow_log(link, dataset->last_log);
    for (size_t i = 0; i < records->len; i++)
        if (!record_store(comparison, incoming, i, error))
            return false;
    return (!has_versions || dataset_set_head(link->store, link->dataset, link->head, error)) &&
           comparison_store_fields(comparison, result, error) && link_save(link, error) &&
           txn_commit(txn, error);
}

static bool link_fetch_some(Link *link, FetchMode mode, SyncResult *result, Standing *standing,
                            GError **error)
{
    Position before = link->journal.position;
    g_auto(Comparison) comparison = {link,
                                     g_ptr_array_new_with_free_func((GDestroyNotify)record_free),
                                     before.number + 1,
                                     .remote_head = link->head,
                                     .known = g_hash_table_new(NULL, NULL),
                                     .logged = g_hash_table_new(NULL, NULL),
                                     .unsent = g_array_new(false, false, sizeof(int64_t))};
    if (!comparison_read(&comparison, error))
        return false;
    if (!comparison.records->len)
        return true;
    if (!comparison_match(&comparison, standing, error))
        return false;
    standing->is_behind = mode == FETCH_KNOWN && comparison.has_news;
    bool is_left = standing->has_diverged || standing->is_behind;
    if (!is_left && mode == FETCH_PREVIEW)
        comparison_settle(&comparison);
    else if (!is_left && !comparison_store(&comparison, result, &is_left, error))
        return false;
    if (is_left) {
        link->journal.position = before;
        link->journal.is_at_end = false;
    } else if (comparison.has_news) {
        moved_add(&result->fetched, comparison.own_head, comparison.remote_head);
    }
    store_checkpoint(link->store);
    return true;
}

bool link_fetch(Link *link, FetchMode mode, SyncResult *result, Standing *standing, GError **error)
{
    *standing = (Standing){0};
    bool is_first = !link->journal.position.number;
    while (!link->journal.is_at_end && !standing->has_diverged && !standing->is_behind)
        if (!link_fetch_some(link, mode, result, standing, error))
            return false;
    return !is_first || !link->journal.is_at_end || journal_check_end(&link->journal, error);
}
