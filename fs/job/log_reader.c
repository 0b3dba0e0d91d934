#include "fs/job/log_reader.h"

#include "store/db/dataset.h"
#include "store/db/identity.h"
#include "store/db/query.h"

struct LogReader {
    Store *store;
    int64_t dataset;
    GHashTable *seen;  /* a dataset's id to that of its last entry that was visited */
    GHashTable *ids;   /* a UUID to the id that it was last seen with */
    GHashTable *named; /* the ids whose UUID is known */
    Uuid uuid;         /* of its one dataset */
};

/* A log that has entries left, by the first of them. */
typedef struct {
    const LogEnd *end;
    LogEntry *entry;
} Pending;

LogReader *log_reader_new(Store *store, int64_t dataset)
{
    LogReader *reader = g_new(LogReader, 1);
    *reader = (LogReader){store, dataset, g_hash_table_new(NULL, NULL),
                          .ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          .named = g_hash_table_new(NULL, NULL)};
    return reader;
}

void log_reader_free(LogReader *reader)
{
    g_hash_table_destroy(reader->seen);
    g_hash_table_destroy(reader->ids);
    g_hash_table_destroy(reader->named);
    g_free(reader);
}

static void pending_free(void *pending)
{
    log_entry_free(((Pending *)pending)->entry);
    g_free(pending);
}

static int pending_compare(const void *a_data, const void *b_data, G_GNUC_UNUSED void *data)
{
    const Pending *a = a_data, *b = b_data;
    if (a->entry->at != b->entry->at)
        return a->entry->at < b->entry->at ? -1 : 1;
    return strcmp(a->end->name, b->end->name);
}

static bool dataset_is_gone(Store *store, int64_t id)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Dataset) dataset = dataset_load(store, id, &cause);
    return error_is(cause, ERROR_NOT_FOUND);
}

/* No transaction is held meanwhile, since a visit may wait long for whoever reads its output. */
static bool queue_next(const LogReader *reader, GSequence *queue, const LogEnd *end, int64_t after,
                       GError **error)
{
    if (after >= end->last)
        return true;
    g_autoptr(GError) cause = NULL;
    Pending pending = {end, log_load(reader->store, end->dataset, after + 1, &cause)};
    if (!pending.entry)
        return dataset_is_gone(reader->store, end->dataset) || error_pass(error, &cause);
    g_sequence_insert_sorted(queue, g_memdup2(&pending, sizeof pending), pending_compare, NULL);
    return true;
}

/*
 * `sync --merge` hands a dataset's UUID and log on to a new id, where the reading goes on. A
 * dataset of format 1 has no UUID until its store is upgraded.
 */
static int64_t reader_seen(const LogReader *reader, int64_t dataset)
{
    void *key = GSIZE_TO_POINTER(dataset);
    Identity identity;
    if (!g_hash_table_contains(reader->named, key) &&
        identity_load(reader->store, dataset, &identity, NULL) && *identity.uuid.text) {
        void *earlier = g_hash_table_lookup(reader->ids, identity.uuid.text);
        g_hash_table_insert(reader->ids, g_strdup(identity.uuid.text), key);
        g_hash_table_add(reader->named, key);
        key = earlier ?: key;
    }
    return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(reader->seen, key));
}

static void reader_set_seen(LogReader *reader, int64_t dataset, int64_t entry)
{
    g_hash_table_insert(reader->seen, GSIZE_TO_POINTER(dataset), GSIZE_TO_POINTER(entry));
}

static GArray *reader_list_ends(LogReader *reader, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(reader->store, error);
    Identity identity;
    int64_t now = 0;
    if (!txn)
        return NULL;
    if (reader->dataset && !*reader->uuid.text &&
        identity_load(reader->store, reader->dataset, &identity, NULL))
        reader->uuid = identity.uuid;
    if (reader->dataset && identity_find(reader->store, reader->uuid, &now, NULL) && now)
        reader->dataset = now;
    return log_list_ends(reader->store, reader->dataset, error);
}

bool log_reader_advance(LogReader *reader, LogVisit visit, void *data, GError **error)
{
    g_autoptr(GArray) ends = reader_list_ends(reader, error);
    if (!ends)
        return false;
    if (reader->dataset && !ends->len)
        return fail(error, ERROR_NOT_FOUND, "the dataset has been removed");

    g_autoptr(GSequence) queue = g_sequence_new(pending_free);
    for (size_t i = 0; i < ends->len; i++) {
        const LogEnd *end = &g_array_index(ends, LogEnd, i);
        int64_t seen = reader_seen(reader, end->dataset);
        reader_set_seen(reader, end->dataset, visit ? seen : end->last);
        if (visit && !queue_next(reader, queue, end, seen, error))
            return false;
    }
    while (visit && !g_sequence_is_empty(queue)) {
        GSequenceIter *first = g_sequence_get_begin_iter(queue);
        const Pending *pending = g_sequence_get(first);
        visit(pending->end->name, pending->entry, data);
        reader_set_seen(reader, pending->end->dataset, pending->entry->id);
        if (!queue_next(reader, queue, pending->end, pending->entry->id, error))
            return false;
        g_sequence_remove(first);
    }
    return true;
}
