#include "store/sync/journal.h"

#include <inttypes.h>

#include "store/sync/parallel.h"

enum {
    RECORD_BYTES_MAX = 256 << 20,
    SMALL_RECORD_BYTES = 1 << 20, /* only those are read side by side */
    READ_BYTES = 4 << 20,
    READ_RECORDS = 1024,
    RANGE_RECORDS_MAX = 4 * PARALLEL_CALLS,
};

#define MAGIC "seriesfs-sync "
#define FORMAT "1\n"

typedef struct {
    char magic[sizeof MAGIC - 1], format[sizeof FORMAT - 1];
    Sha256 hash; /* of the key, and of all that follows */
    Sha256 previous;
    uint8_t token[16]; /* random, so that a writer who lost its reply knows its own record */
} Header;

static char *record_key(const Journal *journal, int64_t number)
{
    return g_strdup_printf("%s/%012" PRId64, journal->folder, number);
}

static Sha256 record_hash(const char *key, const uint8_t *bytes, size_t size)
{
    Hasher hasher = hasher_new();
    hasher_add_text(&hasher, key, strlen(key));
    hasher_add_text(&hasher, bytes + offsetof(Header, previous), size - offsetof(Header, previous));
    return hasher_finish(&hasher);
}

static bool record_fail(const Journal *journal, int64_t number, const char *fault, GError **error)
{
    g_autofree char *key = record_key(journal, number);
    return fail(error, ERROR_DAMAGED, "%s/%s %s", remote_location(journal->remote), key, fault);
}

/* Nothing else of a record that begins with another number can be relied on. */
static bool record_check_format(const Journal *journal, int64_t number, GBytes *record,
                                GError **error)
{
    size_t size;
    const Header *header = g_bytes_get_data(record, &size);
    if (size < offsetof(Header, hash) || memcmp(header->magic, MAGIC, sizeof header->magic) != 0)
        return record_fail(journal, number, "is damaged", error);
    if (memcmp(header->format, FORMAT, sizeof header->format) == 0)
        return true;
    g_autofree char *digits = g_strndup(header->format, sizeof header->format);
    if (g_ascii_strtoll(digits, NULL, 10) <= g_ascii_strtoll(FORMAT, NULL, 10))
        return record_fail(journal, number, "is damaged", error);
    g_autofree char *key = record_key(journal, number);
    return fail(error, ERROR_REFUSED,
                "%s/%s has a newer format than this seriesfs reads: upgrade seriesfs",
                remote_location(journal->remote), key);
}

Journal journal_of_dataset(Remote *remote, const char *uuid)
{
    Journal journal = {.remote = remote};
    g_snprintf(journal.folder, sizeof journal.folder, "datasets/%s", uuid);
    return journal;
}

bool journal_peek(const Journal *journal, int64_t number, Sha256 *hash, GError **error)
{
    g_autofree char *key = record_key(journal, number);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) bytes =
        remote_get_range(journal->remote, key, 0, offsetof(Header, previous), &cause);
    *hash = (Sha256){0};
    if (!bytes)
        return error_is(cause, ERROR_NOT_FOUND) || error_pass(error, &cause);
    if (!record_check_format(journal, number, bytes, error))
        return false;
    memcpy(hash, (const char *)g_bytes_get_data(bytes, NULL) + offsetof(Header, hash),
           sizeof *hash);
    return sha256_is_set(*hash) || record_fail(journal, number, "is damaged", error);
}

bool journal_poll(Journal *journal, GError **error)
{
    Position known = journal->position;
    Sha256 last = {0}, next;
    if ((known.number && !journal_peek(journal, known.number, &last, error)) ||
        !journal_peek(journal, known.number + 1, &next, error))
        return false;
    journal->is_at_end = !sha256_is_set(next);
    return sha256_equal(last, known.hash) ||
           record_fail(journal, known.number,
                       "is not as this store last saw it, so the remote is damaged or was put back "
                       "to an older copy: sync to a new, empty remote",
                       error);
}

/* Records that are asked for at once. */
typedef struct {
    const Journal *journal;
    int64_t first;
    GBytes *records[RANGE_RECORDS_MAX];
    bool is_large[RANGE_RECORDS_MAX];
} RecordRange;

static void range_clear(RecordRange *range)
{
    for (size_t i = 0; i < RANGE_RECORDS_MAX; i++)
        g_bytes_unref(range->records[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordRange, range_clear)

static bool range_get(size_t index, void *data, GError **error)
{
    RecordRange *range = data;
    g_autofree char *key = record_key(range->journal, range->first + (int64_t)index);
    g_autoptr(GError) cause = NULL;
    size_t limit = range->is_large[index] ? RECORD_BYTES_MAX : SMALL_RECORD_BYTES;
    range->records[index] = remote_get(range->journal->remote, key, limit, &cause);
    if (range->is_large[index])
        return error_pass(error, &cause);
    range->is_large[index] = error_is(cause, ERROR_DAMAGED);
    return range->is_large[index] || error_is(cause, ERROR_NOT_FOUND) || error_pass(error, &cause);
}

/* Moves the position on to @record, and adds its body to @bodies. */
static bool journal_accept(Journal *journal, GBytes *record, GPtrArray *bodies, GError **error)
{
    int64_t number = journal->position.number + 1;
    g_autofree char *key = record_key(journal, number);
    size_t size;
    const Header *header = g_bytes_get_data(record, &size);
    if (!record_check_format(journal, number, record, error))
        return false;
    if (size < sizeof *header ||
        !sha256_equal(header->hash, record_hash(key, (const uint8_t *)header, size)))
        return record_fail(journal, number, "is damaged", error);
    if (!sha256_equal(header->previous, journal->position.hash))
        return record_fail(journal, number, "does not follow the record before it", error);
    journal->position = (Position){number, header->hash};
    g_ptr_array_add(bodies, g_bytes_new_from_bytes(record, sizeof *header, size - sizeof *header));
    return true;
}

GPtrArray *journal_read(Journal *journal, GError **error)
{
    g_autoptr(GPtrArray) bodies = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    size_t bytes = 0;
    journal->is_at_end = false;
    while (!journal->is_at_end && bytes < READ_BYTES && bodies->len < READ_RECORDS) {
        size_t count = CLAMP(bodies->len, 1, RANGE_RECORDS_MAX);
        g_auto(RecordRange) range = {journal, .first = journal->position.number + 1};
        if (!parallel_each(count, range_get, &range, error))
            return NULL;
        for (size_t i = 0; i < count && !journal->is_at_end && bytes < READ_BYTES; i++) {
            if (range.is_large[i] && !range_get(i, &range, error))
                return NULL;
            journal->is_at_end = !range.records[i];
            if (range.records[i] && !journal_accept(journal, range.records[i], bodies, error))
                return NULL;
            bytes += range.records[i] ? g_bytes_get_size(range.records[i]) : 0;
        }
    }
    return g_steal_pointer(&bodies);
}

bool journal_check_end(const Journal *journal, GError **error)
{
    int64_t next = journal->position.number + 1;
    g_autofree char *key = record_key(journal, next);
    g_auto(GStrv) later =
        remote_list(journal->remote, journal->folder, strrchr(key, '/') + 1, error);
    bool has_later = false;
    for (char **name = later; name && *name; name++)
        has_later |= g_ascii_string_to_signed(*name, 10, next, INT64_MAX, NULL, NULL);
    if (!has_later)
        return later;
    /* They may have come just now. */
    Sha256 hash;
    return journal_peek(journal, next, &hash, error) &&
           (sha256_is_set(hash) || record_fail(journal, next, "is missing", error));
}

bool journal_append(Journal *journal, const GByteArray *body, GError **error)
{
    size_t size = sizeof(Header) + body->len;
    if (size > RECORD_BYTES_MAX)
        return fail(error, ERROR_REFUSED, "a version has too many chunks to be sent");
    g_autofree char *key = record_key(journal, journal->position.number + 1);
    Header *header = g_malloc(size);
    g_autoptr(GBytes) record = g_bytes_new_take(header, size);
    memcpy(header->magic, MAGIC, sizeof header->magic);
    memcpy(header->format, FORMAT, sizeof header->format);
    header->previous = journal->position.hash;
    arc4random_buf(header->token, sizeof header->token);
    memcpy(header + 1, body->data, body->len);
    header->hash = record_hash(key, (const uint8_t *)header, size);
    if (!remote_create(journal->remote, key, record, error))
        return false;
    journal->position = (Position){journal->position.number + 1, header->hash};
    return true;
}

void position_to_json(Position position, json_t *object)
{
    g_autofree char *hash = sha256_print(position.hash);
    json_object_set_new(object, "record", json_integer(position.number));
    json_object_set_new(object, "hash", json_string(hash));
}

Position position_from_json(const json_t *object)
{
    Position position = {.number = json_integer_value(json_object_get(object, "record"))};
    sha256_parse(json_string_value(json_object_get(object, "hash")) ?: "", &position.hash);
    return position;
}
