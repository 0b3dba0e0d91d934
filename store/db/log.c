#include "store/db/log.h"

#include <inttypes.h>

#include "store/db/dataset.h"
#include "store/db/query.h"

#define FIELDS                                                                                \
    "id, at, user, action, source, message, notes, result, version, added, changed, removed," \
    " unchanged, discarded, resent_from, resent_to, spool"
#define SELECT_ENTRIES \
    "SELECT " FIELDS ", verified(checksum, ?1, " FIELDS ") FROM log WHERE dataset = ?1 AND "
#define PLACES "?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18"

static char *text_own(const char *text)
{
    return g_utf8_make_valid(text ? text : "", -1);
}

LogEntry *log_entry_new(const Origin *origin, Result result, const char *notes)
{
    LogEntry *entry = g_new(LogEntry, 1);
    *entry = (LogEntry){
        .at = g_get_real_time(),
        .user = text_own(origin->user),
        .action = text_own(origin->action),
        .source = text_own(origin->source),
        .message = text_own(origin->message),
        .notes = text_own(notes),
        .result = result,
        .resent = INTERVAL_NONE,
    };
    return entry;
}

void log_entry_free(LogEntry *entry)
{
    if (!entry)
        return;
    g_free(entry->user);
    g_free(entry->action);
    g_free(entry->source);
    g_free(entry->message);
    g_free(entry->notes);
    g_free(entry);
}

const char *result_name(Result result)
{
    static const char *const NAMES[] = {"committed", "unchanged", "skipped", "rejected"};
    return NAMES[MIN(result, RESULT_REJECTED)];
}

bool log_append(Store *store, int64_t dataset, LogEntry *entry, const char *spool, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    if (!txn || !dataset_count_entry(store, dataset, entry->at, &entry->id, error))
        return false;

    const Counts *counts = &entry->counts;
    Interval resent = interval_is_empty(entry->resent) ? (Interval){0, 0} : entry->resent;
    return query_write(store,
                       "INSERT INTO log (dataset, " FIELDS ", checksum) VALUES (" PLACES
                       ", checksum(" PLACES "))",
                       PARAMS(INT(dataset), INT(entry->id), INT(entry->at), TEXT(entry->user),
                              TEXT(entry->action), TEXT(entry->source), TEXT(entry->message),
                              TEXT(entry->notes), INT(entry->result), INT(entry->version),
                              INT(counts->added), INT(counts->changed), INT(counts->removed),
                              INT(counts->unchanged), INT(counts->discarded), INT(resent.from),
                              INT(resent.to), TEXT(spool)),
                       error) &&
           txn_commit(txn, error);
}

/* A refusal may list a hundred problems. The log keeps the first. */
static char *notes_shorten(const char *notes)
{
    g_auto(GStrv) lines = g_strsplit(notes ? notes : "", "\n", 2);
    return g_strconcat(lines[0] ? lines[0] : "", lines[0] && lines[1] ? " (and more)" : "", NULL);
}

bool log_record(Store *store, int64_t dataset, const Origin *origin, Result result,
                const char *notes, GError **error)
{
    g_autofree char *short_notes = notes_shorten(notes);
    g_autoptr(LogEntry) entry = log_entry_new(origin, result, short_notes);
    return log_append(store, dataset, entry, origin->spool, error);
}

static LogEntry *entry_of_row(const Query *query)
{
    Origin origin = {.user = query_text(query, 2),
                     .action = query_text(query, 3),
                     .source = query_text(query, 4),
                     .message = query_text(query, 5)};
    LogEntry *entry = log_entry_new(&origin, query_int(query, 7), query_text(query, 6));
    entry->id = query_int(query, 0);
    entry->at = query_int(query, 1);
    entry->version = query_int(query, 8);
    entry->counts = (Counts){query_int(query, 9), query_int(query, 10), query_int(query, 11),
                             query_int(query, 12), query_int(query, 13)};
    entry->resent = (Interval){query_int(query, 14), query_int(query, 15)};
    return entry;
}

static bool entry_fail(int64_t id, GError **error)
{
    return fail(error, ERROR_DAMAGED, "entry %" PRId64 " of the log is missing", id);
}

LogEntry *log_load(Store *store, int64_t dataset, int64_t id, GError **error)
{
    g_auto(Query) query =
        query_start(store, SELECT_ENTRIES "id = ?", PARAMS(INT(dataset), INT(id)));
    if (query_step(&query) && query_int(&query, 0) == id)
        return entry_of_row(&query);
    if (query_check(&query, error))
        entry_fail(id, error);
    return NULL;
}

bool log_each(Store *store, int64_t dataset, int64_t after, int64_t last,
              void (*visit)(const LogEntry *entry, void *data), void *data, GError **error)
{
    g_auto(Query) query = query_start(store, SELECT_ENTRIES "id > ? AND id <= ? ORDER BY id",
                                      PARAMS(INT(dataset), INT(after), INT(last)));
    while (query_step(&query)) {
        g_autoptr(LogEntry) entry = entry_of_row(&query);
        if (entry->id != ++after)
            return entry_fail(after, error);
        visit(entry, data);
    }
    return query_check(&query, error) &&
           (last == INT64_MAX || after >= last || entry_fail(after + 1, error));
}

bool log_find_last(Store *store, int64_t dataset, bool (*is_wanted)(const LogEntry *entry),
                   LogEntry **entry, GError **error)
{
    g_auto(Query) query =
        query_start(store, SELECT_ENTRIES "id > 0 ORDER BY id DESC", PARAMS(INT(dataset)));
    for (*entry = NULL; !*entry && query_step(&query);) {
        g_autoptr(LogEntry) found = entry_of_row(&query);
        *entry = is_wanted(found) ? g_steal_pointer(&found) : NULL;
    }
    return query_check(&query, error);
}

static void log_end_clear(void *end)
{
    g_free(((LogEnd *)end)->name);
}

GArray *log_list_ends(Store *store, int64_t dataset, GError **error)
{
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(LogEnd));
    g_array_set_clear_func(ends, log_end_clear);
    g_auto(Query) query =
        query_start(store, "SELECT id, last_log, name FROM datasets WHERE id BETWEEN ? AND ?",
                    PARAMS(INT(dataset), INT(dataset ?: INT64_MAX)));
    while (query_step(&query)) {
        LogEnd end = {query_int(&query, 0), query_int(&query, 1),
                      g_utf8_make_valid(query_text(&query, 2), -1)};
        g_array_append_val(ends, end);
    }
    return query_check(&query, error) ? g_steal_pointer(&ends) : NULL;
}

bool log_names_spool(Store *store, int64_t dataset, const char *spool, bool *named, GError **error)
{
    int64_t id;
    bool read = query_value(
        store, "SELECT id FROM log WHERE dataset = ? AND spool = ? ORDER BY id DESC LIMIT 1",
        PARAMS(INT(dataset), TEXT(spool)), &id, error);
    *named = id;
    return read;
}
