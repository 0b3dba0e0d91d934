#include "store/change/arrival.h"

#include "store/db/query.h"

enum {
    RECEIPTS_KEPT = 100000,
    ENTRIES_PER_TRIM = 4096,
};

struct Arrival {
    Store *store;
    Change *change;
    InputFile *file;
    InputFile whole;
    Growth growth;
    char *name, *memo;
    Receipt stored;  /* as it was when the arrival was opened */
    Receipt earlier; /* of the file that this one is held against */
    Receipt own;     /* under `replace`, its bytes are read only when they are needed */
    bool is_same;
};

static bool has_mtime(const Receipt *receipt, const struct timespec *mtime)
{
    return receipt->has_mtime && receipt->mtime.tv_sec == mtime->tv_sec &&
           receipt->mtime.tv_nsec == mtime->tv_nsec;
}

/*
 * Tells the input what was committed before. Its text may have grown although its bytes have not:
 * a log.csv.gz that was packed anew with more rows does not begin with the old one's bytes.
 */
static void narrow(Arrival *arrival, bool bytes_have_grown)
{
    arrival->own.has_grown |= bytes_have_grown;
    const Receipt *earlier = &arrival->earlier;
    if (arrival->change->force)
        return;
    arrival->growth.earlier.shape = earlier->bookmark.shape;
    if (!bytes_have_grown && !earlier->bookmark.text.size)
        return;
    arrival->growth.earlier = earlier->bookmark;
    arrival->growth.had_grown = earlier->has_grown;
    arrival->file->committed_size = bytes_have_grown ? earlier->bytes.size : 0;
    arrival->change->whole_data = &arrival->whole;
}

/* Sets @size to that of the receipt's file, if that still counts and this one begins with it. */
static bool measure_overlap(const Arrival *arrival, const Receipt *receipt, int64_t *size,
                            GError **error)
{
    Fingerprint start = {0};
    bool may_begin_alike =
        receipt->reverts == arrival->own.reverts && receipt->bytes.size <= arrival->file->size;
    if (may_begin_alike &&
        !fingerprint_extend(&start, arrival->file->fd, receipt->bytes.size, error))
        return false;
    *size = fingerprints_equal(&start, &receipt->bytes) ? start.size : 0;
    return true;
}

/* The feed may have gone to another store meanwhile, or this one may be restored. */
static bool choose_earlier(Arrival *arrival, GError **error)
{
    const Receipt *stored = &arrival->stored;
    Receipt fetched;
    int64_t here = 0, there = 0;
    if (!receipt_load_fetched(arrival->store, arrival->change->dataset, arrival->name, &fetched,
                              error) ||
        (stored->bytes.size && fetched.bytes.size &&
         !measure_overlap(arrival, &fetched, &there, error)) ||
        (there && !measure_overlap(arrival, stored, &here, error)))
        return false;
    bool is_fetched =
        fetched.bytes.size && (!stored->bytes.size || there > here ||
                               (there && there == here && fetched.written_at > stored->written_at));
    arrival->earlier = is_fetched ? fetched : *stored;
    return true;
}

static bool compare(Arrival *arrival, const Receipt *start, GError **error)
{
    Receipt *earlier = &arrival->earlier, *own = &arrival->own;
    const InputFile *file = arrival->file;
    bool is_known = start && start->bytes.size && start->reverts == own->reverts;
    if (is_known) {
        *earlier = *start;
        own->bytes = start->bytes;
    } else if (!choose_earlier(arrival, error)) {
        return false;
    }

    /*
     * After a revert, cron's `cp -p` of the same bad file is still skipped. But a logger's growing
     * file applies whole, to bring back the rows that the revert took away.
     */
    bool is_reverted = earlier->reverts != own->reverts;
    if (is_reverted && earlier->has_grown)
        *earlier = (Receipt){0};
    own->has_grown = earlier->has_grown;

    int64_t size = earlier->bytes.size;
    bool may_append = !is_reverted && arrival->change->mode != MODE_REPLACE;
    bool may_begin_alike = size && (size == file->size || (size < file->size && may_append));
    if (may_begin_alike && !fingerprint_extend(&own->bytes, file->fd, size, error))
        return false;
    bool begins_alike = may_begin_alike && fingerprints_equal(&own->bytes, &earlier->bytes);
    arrival->is_same = begins_alike && size == file->size;
    if (arrival->is_same)
        own->bookmark = arrival->growth.reached = earlier->bookmark;
    else if (may_append)
        narrow(arrival, begins_alike);
    if (arrival->change->mode != MODE_REPLACE)
        arrival->file->growth = &arrival->growth;
    return true;
}

Arrival *arrival_open(Store *store, Change *change, InputFile *file, const Receipt *start,
                      GError **error)
{
    g_autoptr(Arrival) arrival = g_new(Arrival, 1);
    *arrival = (Arrival){.store = store,
                         .change = change,
                         .file = file,
                         .whole = *file,
                         .growth.is_packed = input_kind(file->name) == INPUT_PACKED,
                         .name = receipt_name(change)};
    bool is_open = receipt_load(store, change->dataset, arrival->name, &arrival->stored, error) &&
                   receipts_count_reverts(store, change->dataset, &arrival->own.reverts, error) &&
                   compare(arrival, start, error);
    return is_open ? g_steal_pointer(&arrival) : NULL;
}

void arrival_free(Arrival *arrival)
{
    if (!arrival)
        return;
    g_free(arrival->name);
    g_free(arrival->memo);
    g_free(arrival);
}

bool arrival_is_current(const Arrival *arrival)
{
    int64_t dataset = arrival->change->dataset, reverts;
    Receipt now;
    return receipt_load(arrival->store, dataset, arrival->name, &now, NULL) &&
           receipts_count_reverts(arrival->store, dataset, &reverts, NULL) &&
           reverts == arrival->own.reverts &&
           fingerprints_equal(&now.bytes, &arrival->stored.bytes);
}

Repeat arrival_repeats(const Arrival *arrival, const struct timespec *mtime)
{
    const Receipt *earlier = &arrival->earlier;
    if (!arrival->is_same || arrival->change->force)
        return REPEAT_NO;
    if (earlier->has_grown || (mtime && has_mtime(earlier, mtime)))
        return REPEAT_YES;
    return !mtime && earlier->has_mtime ? REPEAT_IF_MTIME : REPEAT_NO;
}

bool arrival_sign(Arrival *arrival, const struct timespec *mtime, Origin *origin, GError **error)
{
    Receipt *own = &arrival->own;
    /* An older copy that changed nothing: the next file will go on from the longer one. */
    if (growth_is_shortened(&arrival->growth) && !arrival->change->confirmed)
        return true;
    own->bookmark = arrival->growth.reached;
    own->has_grown |= arrival->growth.has_grown;
    own->has_mtime = mtime != NULL;
    if (mtime)
        own->mtime = *mtime;
    if (!mtime && arrival->change->mode == MODE_REPLACE) {
        own->bytes = (Fingerprint){0};
        if (!arrival->stored.bytes.size && !arrival->stored.logged_skip)
            return true;
    } else if (!fingerprint_extend(&own->bytes, arrival->file->fd, arrival->file->size, error)) {
        return false;
    }
    g_free(arrival->memo);
    origin->memo_name = arrival->name;
    origin->memo_value = arrival->memo = receipt_print(own);
    return true;
}

void arrival_committed(const Arrival *arrival, const LogEntry *entry)
{
    if (entry->id % ENTRIES_PER_TRIM == 0)
        receipts_trim(arrival->store, arrival->change->dataset, RECEIPTS_KEPT, NULL);
}

bool arrival_amend(Arrival *arrival, const struct timespec *mtime, GError **error)
{
    const Receipt *stored = &arrival->stored;
    bool is_own = fingerprints_equal(&stored->bytes, &arrival->own.bytes);
    if (arrival->own.has_grown || (is_own ? has_mtime(stored, mtime) : stored->bytes.size > 0))
        return true;
    /* Other modes have a receipt from the commit, which does not hold if a revert came since. */
    if (stored->bytes.size && stored->reverts != arrival->own.reverts)
        arrival->own.reverts = stored->reverts;
    Origin origin = {0};
    return arrival_sign(arrival, mtime, &origin, error) &&
           memo_set(arrival->store, arrival->change->dataset, origin.memo_name, origin.memo_value,
                    error);
}

bool arrival_log_skip(const Arrival *arrival, const Origin *origin, const char *reason,
                      bool *is_logged, GError **error)
{
    Store *store = arrival->store;
    int64_t dataset = arrival->change->dataset;
    unsigned skip = g_str_hash(reason);
    *is_logged = false;
    if (!dataset || arrival->stored.logged_skip == skip)
        return true;

    g_autoptr(Txn) txn = txn_begin(store, error);
    Receipt receipt;
    if (!txn || !receipt_load(store, dataset, arrival->name, &receipt, error))
        return false;
    receipt.logged_skip = skip;
    g_autofree char *memo = receipt_print(&receipt);
    *is_logged = log_record(store, dataset, origin, RESULT_SKIPPED, reason, error) &&
                 memo_set(store, dataset, arrival->name, memo, error) && txn_commit(txn, error);
    return *is_logged;
}

const Receipt *arrival_receipt(const Arrival *arrival)
{
    return &arrival->own;
}

bool arrival_has_grown(const Arrival *arrival)
{
    return arrival->growth.has_grown;
}
