#include "store/sync/record.h"

#include <inttypes.h>

#include "store/base/wire.h"

/* The first and the last moment that can be printed. */
#define MOMENT_MIN (-62135596800LL * G_USEC_PER_SEC)
#define MOMENT_MAX (253402300799LL * G_USEC_PER_SEC)

enum {
    CHUNK_BYTES_MAX = 256 << 20,
    LAYER_ROWS_MAX = 1 << 20,
    IN_NEW_PACK = 1 << 0,
    IS_REWRITTEN = 1 << 1,
};

Item *item_new(LogEntry *entry)
{
    Item *item = g_new(Item, 1);
    *item = (Item){.entry = entry, .states = segments_new()};
    return item;
}

static void item_free(void *data)
{
    Item *item = data;
    log_entry_free(item->entry);
    g_free(item->resent);
    g_free(item->merged);
    version_free(item->version);
    g_free(item->schema);
    g_ptr_array_unref(item->states);
    g_free(item);
}

Record *record_new(void)
{
    Record *record = g_new(Record, 1);
    *record = (Record){g_ptr_array_new_with_free_func(item_free),
                       g_array_new(false, false, sizeof(ListedChunk)), .fields = json_object()};
    return record;
}

void record_free(Record *record)
{
    g_ptr_array_unref(record->items);
    g_array_unref(record->chunks);
    json_decref(record->fields);
    g_free(record);
}

static void text_put(GByteArray *out, const char *text)
{
    size_t size = text ? strlen(text) : 0;
    wire_put(out, size);
    g_byte_array_append(out, (const uint8_t *)text, size);
}

/* NULL if it is empty. */
static char *text_get(Wire *wire)
{
    uint64_t size = wire_get(wire);
    const char *text = (const char *)wire_take(wire, size);
    if (text && !g_utf8_validate_len(text, size, NULL))
        wire_fail(wire);
    return size && !wire->failed ? g_strndup(text, size) : NULL;
}

static void fixed_get(Wire *wire, void *bytes, size_t size)
{
    const uint8_t *found = wire_take(wire, size);
    if (found)
        memcpy(bytes, found, size);
}

static void hash_put(GByteArray *out, Sha256 hash)
{
    g_byte_array_append(out, hash.bytes, sizeof hash.bytes);
}

static Sha256 hash_get(Wire *wire)
{
    Sha256 hash = {0};
    fixed_get(wire, hash.bytes, sizeof hash.bytes);
    return hash;
}

static void span_put(GByteArray *out, Interval span)
{
    wire_put_signed(out, span.from);
    wire_put_signed(out, span.to);
}

static Interval span_get(Wire *wire)
{
    int64_t from = wire_get_signed(wire);
    return (Interval){from, wire_get_signed(wire)};
}

static int64_t count_get(Wire *wire)
{
    return (int64_t)wire_get_at_most(wire, INT64_MAX);
}

static int64_t moment_get(Wire *wire)
{
    int64_t moment = wire_get_signed(wire);
    return moment >= MOMENT_MIN && moment <= MOMENT_MAX ? moment : wire_fail(wire);
}

static void entry_put(GByteArray *out, const LogEntry *entry)
{
    wire_put_signed(out, entry->at);
    const char *texts[] = {entry->user, entry->action, entry->source, entry->message, entry->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        text_put(out, texts[i]);
    const Counts *counts = &entry->counts;
    const int64_t numbers[] = {entry->result,    entry->version,  counts->added,
                               counts->changed,  counts->removed, counts->unchanged,
                               counts->discarded};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        wire_put(out, numbers[i]);
    span_put(out, interval_is_empty(entry->resent) ? (Interval){0, 0} : entry->resent);
}

static LogEntry *entry_get(Wire *wire)
{
    LogEntry *entry = g_new0(LogEntry, 1);
    entry->at = moment_get(wire);
    char **texts[] = {&entry->user, &entry->action, &entry->source, &entry->message, &entry->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = text_get(wire) ?: g_strdup("");
    entry->result = wire_get_at_most(wire, RESULT_REJECTED);
    Counts *counts = &entry->counts;
    int64_t *numbers[] = {&entry->version,  &counts->added,     &counts->changed,
                          &counts->removed, &counts->unchanged, &counts->discarded};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        *numbers[i] = count_get(wire);
    entry->resent = span_get(wire);
    return entry;
}

GBytes *entry_encode(const LogEntry *entry)
{
    GByteArray *out = g_byte_array_new();
    entry_put(out, entry);
    return g_byte_array_free_to_bytes(out);
}

static void chunks_put(GByteArray *out, const GArray *chunks)
{
    wire_put(out, chunks->len);
    for (size_t i = 0; i < chunks->len; i++) {
        const ListedChunk *chunk = &g_array_index(chunks, ListedChunk, i);
        const Place *place = &chunk->place;
        bool in_new_pack = !i || memcmp(place->pack, chunk[-1].place.pack, sizeof place->pack) != 0;
        bool is_rewritten = !sha256_equal(chunk->names.first, chunk->names.now);
        wire_put(out, (in_new_pack ? IN_NEW_PACK : 0) | (is_rewritten ? IS_REWRITTEN : 0));
        if (in_new_pack)
            g_byte_array_append(out, place->pack, sizeof place->pack);
        wire_put(out, place->offset);
        wire_put(out, chunk->size);
        hash_put(out, chunk->names.now);
        if (is_rewritten)
            hash_put(out, chunk->names.first);
    }
}

static void chunks_get(Wire *wire, GArray *chunks)
{
    ListedChunk chunk = {0};
    for (uint64_t left = wire_get(wire); left && !wire->failed; left--) {
        uint64_t flags = wire_get_at_most(wire, IN_NEW_PACK | IS_REWRITTEN);
        if (flags & IN_NEW_PACK)
            fixed_get(wire, chunk.place.pack, sizeof chunk.place.pack);
        chunk.place.offset = (int64_t)wire_get_at_most(wire, UINT32_MAX);
        chunk.size = (int64_t)wire_get_at_most(wire, CHUNK_BYTES_MAX);
        chunk.names.now = hash_get(wire);
        chunk.names.first = flags & IS_REWRITTEN ? hash_get(wire) : chunk.names.now;
        if (!chunk.size || !sha256_is_set(chunk.names.first))
            wire_fail(wire);
        g_array_append_val(chunks, chunk);
    }
}

static void states_put(GByteArray *out, const GPtrArray *states)
{
    wire_put(out, states->len);
    for (size_t i = 0; i < states->len; i++) {
        const Segment *state = states->pdata[i];
        g_autoptr(GBytes) body = g_byte_array_free_to_bytes(segment_encode(state));
        wire_put_bytes(out, state->start);
        wire_put_bytes(out, body);
    }
}

/* What must hold before a chunk of it can be read, or it can be stored as it came. */
static bool state_is_well_formed(const Segment *state, ItemKind kind, size_t chunk_count)
{
    if (!state->rows)
        return kind == ITEM_CHANGES;
    int64_t rows = 0;
    for (size_t i = 0; i < state->layer_count; i++) {
        const Layer *layer = &state->layers[i];
        bool may_inherit = kind == ITEM_CHANGES && (!i || layer[-1].chunk == CHUNK_INHERITED);
        if (layer->chunk < (may_inherit ? CHUNK_INHERITED : CHUNK_LISTED) ||
            layer->chunk >= CHUNK_LISTED + (int64_t)chunk_count || layer->rows > LAYER_ROWS_MAX)
            return false;
        rows += layer->rows;
    }
    g_autoptr(Segment) again = segment_copy(state, state->window, state->series);
    return state->rows > 0 && state->rows <= rows && !interval_is_empty(state->times) &&
           g_bytes_equal(again->start, state->start) && segment_checksum(again) == state->checksum;
}

static void states_get(Wire *wire, Item *item, size_t chunk_count)
{
    const Segment *previous = NULL;
    for (uint64_t left = wire_get(wire); left && !wire->failed; left--) {
        GBytes *start = wire_get_bytes(wire);
        uint64_t size = wire_get(wire);
        const uint8_t *body = wire_take(wire, size);
        bool is_sound;
        Segment *state = segment_decode(start, body, body ? size : 0, previous, &is_sound);
        g_ptr_array_add(item->states, state);
        if (!is_sound || !state_is_well_formed(state, item->kind, chunk_count) ||
            (previous && g_bytes_compare(previous->start, start) >= 0))
            wire_fail(wire);
        previous = state;
    }
}

static void item_put(GByteArray *out, const Item *item)
{
    const Version *version = item->version;
    wire_put(out, item->kind);
    entry_put(out, item->entry);
    text_put(out, item->resent);
    if (item->kind == ITEM_ENTRY)
        return;
    wire_put_signed(out, version->committed_at);
    hash_put(out, version->hash);
    text_put(out, item->merged);
    if (item->kind == ITEM_PRUNED)
        return;
    if (item->kind == ITEM_CHANGES)
        hash_put(out, item->onto);
    text_put(out, item->schema);
    wire_put(out, version->rows);
    wire_put(out, version->cell_bytes);
    wire_put(out, version->digest);
    span_put(out, version->times);
    span_put(out, version->touched);
    wire_put(out, version->touched_series.last != NULL);
    if (version->touched_series.last) {
        wire_put_bytes(out, version->touched_series.first);
        wire_put_bytes(out, version->touched_series.last);
    }
    states_put(out, item->states);
}

static void version_get(Wire *wire, Item *item, size_t chunk_count)
{
    Version *version = item->version = g_new0(Version, 1);
    version->number = item->entry->version;
    version->committed_at = moment_get(wire);
    version->hash = hash_get(wire);
    item->merged = text_get(wire);
    if (item->kind == ITEM_PRUNED)
        return;
    if (item->kind == ITEM_CHANGES)
        item->onto = hash_get(wire);
    item->schema = text_get(wire);
    version->rows = count_get(wire);
    version->cell_bytes = count_get(wire);
    version->digest = wire_get(wire);
    version->times = span_get(wire);
    version->touched = span_get(wire);
    if (wire_get_at_most(wire, 1)) {
        version->touched_series.first = wire_get_bytes(wire);
        version->touched_series.last = wire_get_bytes(wire);
    } else {
        version->touched_series = series_range_all();
    }
    states_get(wire, item, chunk_count);
}

/* Changes need the version before them, and so does whoever goes on from the record's last. */
static void items_get(Wire *wire, Record *record, int64_t *head)
{
    bool follows_pruned = false;
    for (uint64_t left = wire_get(wire); left && !wire->failed; left--) {
        ItemKind kind = wire_get_at_most(wire, ITEM_WHOLE);
        Item *item = item_new(entry_get(wire));
        g_ptr_array_add(record->items, item);
        item->kind = kind;
        item->resent = text_get(wire);
        if (item->entry->version != (kind == ITEM_ENTRY ? 0 : ++*head))
            wire_fail(wire);
        if (kind == ITEM_ENTRY)
            continue;
        version_get(wire, item, record->chunks->len);
        bool needs_schema = kind == ITEM_WHOLE || (kind == ITEM_CHANGES && *head == 1);
        if ((kind == ITEM_CHANGES && follows_pruned) || (needs_schema && !item->schema))
            wire_fail(wire);
        follows_pruned = kind == ITEM_PRUNED;
    }
    if (follows_pruned)
        wire_fail(wire);
}

GByteArray *record_encode(const Record *record)
{
    GByteArray *out = g_byte_array_new();
    g_autofree char *fields = json_dumps(record->fields, JSON_COMPACT);
    wire_put(out, record->mode);
    wire_put(out, record->has_reverted);
    text_put(out, fields);
    chunks_put(out, record->chunks);
    wire_put(out, record->items->len);
    for (size_t i = 0; i < record->items->len; i++)
        item_put(out, record->items->pdata[i]);
    return out;
}

Record *record_decode(GBytes *body, int64_t *head, GError **error)
{
    g_autoptr(Record) record = record_new();
    Wire wire = wire_of(g_bytes_get_data(body, NULL), g_bytes_get_size(body));
    record->mode = (unsigned)wire_get_at_most(&wire, 0777);
    record->has_reverted = wire_get_at_most(&wire, 1);
    g_autofree char *text = text_get(&wire);
    g_autoptr(json_t) fields = json_loads(text ?: "", 0, NULL);
    chunks_get(&wire, record->chunks);
    items_get(&wire, record, head);
    if (!wire.failed && wire.at == wire.end && json_object_update(record->fields, fields) == 0)
        return g_steal_pointer(&record);
    error_set(error, ERROR_DAMAGED, "a record at the remote is malformed");
    return NULL;
}

bool columns_return(const Schema *before, const Schema *after)
{
    if (before == after)
        return false;
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < before->count; i++)
        g_hash_table_add(kept, GUINT_TO_POINTER(before->columns[i].id));
    for (size_t i = 0; i < after->count; i++) {
        uint32_t id = after->columns[i].id;
        if (id <= before->last_id && !g_hash_table_contains(kept, GUINT_TO_POINTER(id)))
            return true;
    }
    return false;
}
