#include "store/sync/send.h"

#include <inttypes.h>

#include "store/change/receipt.h"
#include "store/db/memo_names.h"
#include "store/db/query.h"
#include "store/db/schemas.h"
#include "store/db/split.h"
#include "store/db/state.h"
#include "store/sync/fields.h"
#include "store/sync/pack.h"
#include "store/sync/parallel.h"
#include "store/sync/receipts.h"

/* A record ends once it has this many items and states together. */
enum {
    RECORD_PARTS = 8192
};

/* The next record, as one moment of the store gives it. */
typedef struct {
    Link *link;
    Record *record;
    GHashTable *listed; /* by a chunk's id, its number in the record's states */
    GArray *transfers;  /* until the record is complete, without their `listed` */
    Version *parent;    /* the version before the next one, unless that is pruned */
    int64_t head;
    size_t entries; /* how many of the link's unsent ones it settles */
    size_t parts;   /* see RECORD_PARTS */
    int64_t reverts;
    GHashTable *receipts; /* the memos that go with it */
} Outgoing;

static void outgoing_clear(Outgoing *outgoing)
{
    record_free(outgoing->record);
    g_hash_table_unref(outgoing->listed);
    g_array_unref(outgoing->transfers);
    version_free(outgoing->parent);
    g_hash_table_unref(outgoing->receipts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outgoing, outgoing_clear)

static int64_t chunk_number(const Outgoing *outgoing, int64_t chunk)
{
    return (int64_t)GPOINTER_TO_SIZE(
        g_hash_table_lookup(outgoing->listed, GSIZE_TO_POINTER(chunk)));
}

static bool outgoing_list_chunk(Outgoing *outgoing, const Layer *layer, bool is_base,
                                GError **error)
{
    const Link *link = outgoing->link;
    GArray *chunks = outgoing->record->chunks;
    ListedChunk listed = {0};
    bool is_there;
    /* No checksum covers the id, and a record with the wrong chunk could never be fetched. */
    if (!layer_check_chunk(link->store, layer, error))
        return false;
    if (chunk_number(outgoing, layer->chunk))
        return true;
    if (!layer_describe(link->store, layer, &listed.names, &listed.size, error) ||
        !place_find(link->store, link->remote, layer->chunk, listed.names.now, &listed.place,
                    &is_there, error))
        return false;
    g_hash_table_insert(outgoing->listed, GSIZE_TO_POINTER(layer->chunk),
                        GSIZE_TO_POINTER(CHUNK_LISTED + chunks->len));
    g_array_append_val(chunks, listed);
    if (!is_there)
        g_array_append_vals(outgoing->transfers, &(Transfer){NULL, *layer, is_base}, 1);
    return true;
}

/*
 * All layers of @before, if @state only adds to them. Every store can then use its own, however a
 * prune has rewritten them. Otherwise the state may show what such a prune has erased.
 */
static size_t layers_inherited(const Segment *state, const Segment *before)
{
    size_t count = before && before->layer_count <= state->layer_count ? before->layer_count : 0;
    for (size_t i = 0; i < count; i++)
        if (state->layers[i].chunk != before->layers[i].chunk ||
            state->layers[i].checksum != before->layers[i].checksum)
            return 0;
    return count;
}

static bool outgoing_add_state(Outgoing *outgoing, Item *item, const Segment *state,
                               const Segment *before, GError **error)
{
    outgoing->parts++;
    Segment *sent =
        state->rows ? segment_copy(state, state->window, state->series) : segment_retirement(state);
    g_ptr_array_add(item->states, sent);
    size_t inherited = layers_inherited(state, before);
    for (size_t i = 0; i < sent->layer_count; i++) {
        if (i >= inherited && !outgoing_list_chunk(outgoing, &state->layers[i], i == 0, error))
            return false;
        sent->layers[i].chunk =
            i < inherited ? CHUNK_INHERITED : chunk_number(outgoing, state->layers[i].chunk);
    }
    return true;
}

/* In order, the starts at which @version wrote a state. */
static GPtrArray *starts_written(Store *store, const Version *version, const Version *parent,
                                 GError **error)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (version_add_changed_starts(version, starts))
        return g_steal_pointer(&starts);
    g_autoptr(GPtrArray) now = segment_list(store, version, error);
    g_autoptr(GPtrArray) before =
        now && parent ? segment_list(store, parent, error) : segments_new();
    if (!now || !before)
        return NULL;
    for (size_t i = 0; i < now->len; i++)
        if (((Segment *)now->pdata[i])->version == version->number)
            g_ptr_array_add(starts, g_bytes_ref(((Segment *)now->pdata[i])->start));
    for (size_t i = 0, at = 0; i < before->len; i++) {
        GBytes *start = ((Segment *)before->pdata[i])->start;
        at = segments_find_start(now, at, start);
        if (at == now->len || !g_bytes_equal(((Segment *)now->pdata[at])->start, start))
            g_ptr_array_add(starts, g_bytes_ref(start));
    }
    starts_sort(starts);
    return g_steal_pointer(&starts);
}

/* The digest is checked, since a record can never be taken back. */
static bool outgoing_add_changes(Outgoing *outgoing, Item *item, GError **error)
{
    Store *store = outgoing->link->store;
    const Version *version = item->version, *parent = outgoing->parent;
    g_autoptr(GPtrArray) starts = starts_written(store, version, parent, error);
    uint64_t digest = parent ? parent->digest : 0;
    for (size_t i = 0; starts && i < starts->len; i++) {
        g_autoptr(Segment) state = state_find(store, version, starts->pdata[i], error);
        g_autoptr(Segment) before =
            state && parent ? state_find(store, parent, starts->pdata[i], error) : NULL;
        if (!state || (parent && !before) ||
            !outgoing_add_state(outgoing, item, state, before, error))
            return false;
        digest += state->checksum - (before ? before->checksum : 0);
    }
    item->onto = parent ? parent->hash : (Sha256){0};
    return starts && (digest == version->digest ||
                      fail(error, ERROR_DAMAGED, "the segments of version %" PRId64 " are damaged",
                           version->number));
}

static bool outgoing_add_whole(Outgoing *outgoing, Item *item, GError **error)
{
    g_autoptr(GPtrArray) segments = segment_list(outgoing->link->store, item->version, error);
    for (size_t i = 0; segments && i < segments->len; i++)
        if (!outgoing_add_state(outgoing, item, segments->pdata[i], NULL, error))
            return false;
    return segments;
}

static ItemKind version_kind(const Version *version, const Version *parent)
{
    if (!version->schema)
        return ITEM_PRUNED;
    bool follows = parent ? !columns_return(parent->schema, version->schema) : version->number == 1;
    return follows && !sha256_is_set(version->anchor) ? ITEM_CHANGES : ITEM_WHOLE;
}

/* Sets the parent, or leaves it NULL if the version @number is pruned. */
static bool outgoing_go_on_from(Outgoing *outgoing, int64_t number, GError **error)
{
    const Link *link = outgoing->link;
    g_clear_pointer(&outgoing->parent, version_free);
    outgoing->head = number;
    return !number || version_is_pruned(link->store, link->dataset, number) ||
           (outgoing->parent = version_load(link->store, link->dataset, number, error));
}

static bool outgoing_add_version(Outgoing *outgoing, Item *item, GError **error)
{
    const Link *link = outgoing->link;
    int64_t number = outgoing->head + 1;
    if (item->entry->version != number)
        return fail(error, ERROR_DAMAGED, "the log lacks version %" PRId64, number);
    g_autofree char *merged = memo_name_of(MERGED_MEMOS, number);
    const Version *parent = outgoing->parent;
    const Version *version = item->version =
        version_load_any(link->store, link->dataset, number, error);
    if (!version || !memo_get(link->store, link->dataset, merged, &item->merged, error))
        return false;
    item->kind = version_kind(version, parent);
    bool needs_schema =
        item->kind == ITEM_WHOLE ||
        (item->kind == ITEM_CHANGES && (!parent || parent->schema_id != version->schema_id));
    return (!needs_schema ||
            (item->schema = schema_load_json(link->store, version->schema_id, error))) &&
           (item->kind != ITEM_CHANGES || outgoing_add_changes(outgoing, item, error)) &&
           (item->kind != ITEM_WHOLE || outgoing_add_whole(outgoing, item, error)) &&
           outgoing_go_on_from(outgoing, number, error);
}

static bool outgoing_add_entry(Outgoing *outgoing, int64_t id, GError **error)
{
    const Link *link = outgoing->link;
    LogEntry *entry = log_load(link->store, link->dataset, id, error);
    if (!entry)
        return false;
    Item *item = item_new(entry);
    g_ptr_array_add(outgoing->record->items, item);
    outgoing->parts++;
    g_autofree char *resent = memo_name_of(RESENT_MEMOS, id);
    return memo_get(link->store, link->dataset, resent, &item->resent, error) &&
           (!entry->version || outgoing_add_version(outgoing, item, error));
}

/* The fields go with the last record. One before it has only the settings that its rows need. */
static bool outgoing_add_fields(Outgoing *outgoing, const Dataset *dataset, GError **error)
{
    const Link *link = outgoing->link;
    g_autoptr(json_t) own = link_load_own_fields(link, dataset, error);
    if (!own)
        return false;
    bool is_last = outgoing->entries == link->unsent->len;
    g_autoptr(json_t) early = is_last ? NULL : json_copy(link->fields);
    if (early && outgoing->parent && outgoing->head > link->head)
        fields_take_settings(early, own, outgoing->parent->schema);
    json_object_update_new(outgoing->record->fields, fields_diff(link->fields, early ?: own));
    return !is_last || !outgoing->entries || link->withholds_receipts ||
           receipts_add_unsent(link, outgoing->record->fields, outgoing->receipts, error);
}

static bool outgoing_fill(Outgoing *outgoing, GError **error)
{
    Link *link = outgoing->link;
    g_autoptr(Txn) txn = txn_begin_read(link->store, error);
    g_autoptr(Dataset) dataset = txn ? dataset_load(link->store, link->dataset, error) : NULL;
    if (!dataset || !outgoing_go_on_from(outgoing, link->head, error) ||
        !receipts_count_reverts(link->store, link->dataset, &outgoing->reverts, error))
        return false;
    link_follow_log(link, dataset->last_log);
    while (outgoing->entries < link->unsent->len &&
           (outgoing->parts < RECORD_PARTS || (outgoing->head > link->head && !outgoing->parent)))
        if (!outgoing_add_entry(outgoing, g_array_index(link->unsent, int64_t, outgoing->entries++),
                                error))
            return false;
    if (outgoing->entries == link->unsent->len && outgoing->head != dataset->head)
        return fail(error, ERROR_DAMAGED, "the log lacks version %" PRId64, outgoing->head + 1);
    outgoing->record->mode = dataset->access.mode & 0777;
    outgoing->record->has_reverted =
        outgoing->head > link->head && outgoing->reverts != link->reverts;
    return outgoing_add_fields(outgoing, dataset, error);
}

/* A record that others refuse would end the dataset's journal for good. */
static bool body_check(const GByteArray *body, int64_t head, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(body->data, body->len);
    g_autoptr(Record) record = record_decode(bytes, &head, NULL);
    return record || fail(error, ERROR_DAMAGED,
                          "other stores could not read its history, so that is not sent");
}

static bool outgoing_send(Outgoing *outgoing, GError **error)
{
    Link *link = outgoing->link;
    const Record *record = outgoing->record;
    for (size_t i = 0; i < outgoing->transfers->len; i++) {
        Transfer *transfer = &g_array_index(outgoing->transfers, Transfer, i);
        transfer->listed =
            &g_array_index(record->chunks, ListedChunk,
                           chunk_number(outgoing, transfer->layer.chunk) - CHUNK_LISTED);
    }
    if (!packs_send(link->store, link->journal.remote, link->remote, outgoing->transfers, error))
        return false;
    g_autoptr(GByteArray) body = record_encode(record);
    if (!body_check(body, link->head, error) || !journal_append(&link->journal, body, error))
        return false;

    link->head = outgoing->head;
    link->reverts = record->has_reverted ? outgoing->reverts : link->reverts;
    if (outgoing->entries)
        g_array_remove_range(link->unsent, 0, outgoing->entries);
    const char *name;
    json_t *value;
    json_object_foreach(record->fields, name, value) {
        if (!field_is_receipt(name))
            fields_set(link->fields, name, value);
        json_object_del(link->unkept, name);
    }
    g_autoptr(Txn) txn = txn_begin(link->store, error);
    return txn && receipts_mark_sent(link, outgoing->receipts, error) && link_save(link, error) &&
           txn_commit(txn, error);
}

/* A prune may take chunks away, or rewrite them, while they are sent. */
static bool was_pruned_meanwhile(const Link *link, int64_t pruned_before, const GError *cause)
{
    return error_is(cause, ERROR_DAMAGED) &&
           versions_count_pruned(link->store, link->dataset) != pruned_before;
}

static bool link_preview(Link *link, Moved *sent, GError **error)
{
    g_autoptr(Dataset) dataset = dataset_load(link->store, link->dataset, error);
    if (!dataset)
        return false;
    link_follow_log(link, dataset->last_log);
    if (link->unsent->len || (!link->journal.position.number && link->journal.is_at_end))
        moved_add(sent, link->head, dataset->head);
    return true;
}

bool link_send(Link *link, bool dry_run, Moved *sent, GError **error)
{
    if (dry_run)
        return link_preview(link, sent, error);
    Identity identity;
    if (!identity_load(link->store, link->dataset, &identity, error))
        return false;
    G_GNUC_UNUSED g_autoptr(TravelLock) lock = travel_lock_take(identity.origin.version != 0);
    for (bool goes_on = true; goes_on;) {
        g_auto(Outgoing)
            outgoing = {link, record_new(), g_hash_table_new(NULL, NULL),
                        .transfers = g_array_new(false, false, sizeof(Transfer)),
                        .receipts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
        int64_t after = link->head, pruned = versions_count_pruned(link->store, link->dataset);
        if (!outgoing_fill(&outgoing, error))
            return false;
        if (!outgoing.entries && !json_object_size(outgoing.record->fields) &&
            link->journal.position.number)
            return true;
        g_autoptr(GError) cause = NULL;
        if (outgoing_send(&outgoing, &cause))
            moved_add(sent, after, link->head);
        else if (!was_pruned_meanwhile(link, pruned, cause))
            return error_pass(error, &cause);
        goes_on = cause || link->unsent->len;
    }
    return true;
}
