#include "store/db/lineage.h"

#include <inttypes.h>

#include "store/db/memo_age.h"
#include "store/db/memo_names.h"
#include "store/db/query.h"

#define IS_RECORD MEMO_IS(MERGED_MEMOS)

/* A version in any store. Its texts are the Kin's, so equal texts have equal addresses. */
typedef struct {
    const char *uuid, *hash;
    int64_t number;
} Ancestor;

typedef struct {
    int64_t id, head;
    const char *name, *uuid;
    Ancestor origin; /* its number is 0 unless this is a clone */
    bool has_records;
} Relative;

/* The store's datasets. */
typedef struct {
    Store *store;
    GStringChunk *texts;
    GPtrArray *relatives;
    GHashTable *by_uuid;
} Kin;

static void kin_clear(Kin *kin)
{
    g_string_chunk_free(kin->texts);
    g_ptr_array_unref(kin->relatives);
    g_hash_table_unref(kin->by_uuid);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Kin, kin_clear)

static const char *kin_text(const Kin *kin, const char *text)
{
    return g_string_chunk_insert_const(kin->texts, text);
}

/* Leaves out a dataset whose identity is damaged. Call kin_clear() in any case. */
static bool kin_load(Kin *kin, Store *store, GError **error)
{
    *kin = (Kin){store, g_string_chunk_new(1024), g_ptr_array_new_with_free_func(g_free),
                 g_hash_table_new(NULL, NULL)};
    g_auto(Query) query = query_start(
        store,
        "SELECT id, head, name, uuid, origin, lower(hex(origin_hash)), origin_version,"
        " EXISTS (SELECT 1 FROM memos WHERE memos.dataset = id AND " IS_RECORD ")"
        " FROM datasets JOIN identities ON dataset = id WHERE uuid != '' AND"
        " identities.checksum = checksum(dataset, uuid, origin, origin_version, origin_hash)",
        NULL);
    while (query_step(&query)) {
        Relative relative = {query_int(&query, 0),
                             query_int(&query, 1),
                             kin_text(kin, query_text(&query, 2)),
                             kin_text(kin, query_text(&query, 3)),
                             {kin_text(kin, query_text(&query, 4)),
                              kin_text(kin, query_text(&query, 5)),
                              *query_text(&query, 4) ? query_int(&query, 6) : 0},
                             query_int(&query, 7)};
        Relative *kept = g_memdup2(&relative, sizeof relative);
        g_ptr_array_add(kin->relatives, kept);
        g_hash_table_insert(kin->by_uuid, (char *)relative.uuid, kept);
    }
    return query_check(&query, error);
}

static const Relative *kin_find(const Kin *kin, int64_t dataset)
{
    for (size_t i = 0; i < kin->relatives->len; i++)
        if (((Relative *)kin->relatives->pdata[i])->id == dataset)
            return kin->relatives->pdata[i];
    return NULL;
}

/* Sets @hash, which outlasts a prune, or sets it to NULL if there never was such a version. */
static bool relative_hash(const Kin *kin, const Relative *relative, int64_t number,
                          const char **hash, GError **error)
{
    g_auto(Query) query =
        query_start(kin->store,
                    "SELECT lower(hex(hash)) FROM versions WHERE dataset = ?1 AND number = ?2 UNION"
                    " ALL SELECT lower(hex(hash)) FROM pruned WHERE dataset = ?1 AND number = ?2",
                    PARAMS(INT(relative->id), INT(number)));
    *hash = query_step(&query) ? kin_text(kin, query_text(&query, 0)) : NULL;
    return query_check(&query, error);
}

/* By UUID, the newest Ancestor that a version includes. */
typedef GHashTable Ancestry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ancestry, g_hash_table_unref)

static bool ancestry_includes(Ancestry *ancestry, const Ancestor *ancestor)
{
    const Ancestor *newest = g_hash_table_lookup(ancestry, ancestor->uuid);
    return newest && newest->number >= ancestor->number;
}

static void ancestry_add(Ancestry *ancestry, Ancestor ancestor)
{
    if (!ancestry_includes(ancestry, &ancestor))
        g_hash_table_insert(ancestry, (char *)ancestor.uuid, g_memdup2(&ancestor, sizeof ancestor));
}

static void ancestry_add_record(Ancestry *ancestry, const Kin *kin, const char *record)
{
    g_auto(GStrv) lines = g_strsplit(record, "\n", -1);
    for (GStrv line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 3);
        if (g_strv_length(words) == 3)
            ancestry_add(ancestry, (Ancestor){kin_text(kin, words[0]), kin_text(kin, words[2]),
                                              g_ascii_strtoll(words[1], NULL, 10)});
    }
}

/* Of the version @number of @relative, which is itself a part of it. */
static Ancestry *ancestry_load(const Kin *kin, const Relative *relative, int64_t number,
                               GError **error)
{
    g_autoptr(Ancestry) ancestry = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!relative)
        return g_steal_pointer(&ancestry);
    const char *hash;
    g_autoptr(GHashTable) memos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!relative_hash(kin, relative, number, &hash, error) ||
        !memos_load(kin->store, relative->id, MERGED_MEMOS, memos, error))
        return NULL;
    ancestry_add(ancestry, (Ancestor){relative->uuid, hash ?: kin_text(kin, ""), number});
    if (relative->origin.number)
        ancestry_add(ancestry, relative->origin);
    GHashTableIter each;
    g_hash_table_iter_init(&each, memos);
    for (void *name, *record; g_hash_table_iter_next(&each, &name, &record);)
        if (g_ascii_strtoll((char *)name + strlen(MERGED_MEMOS), NULL, 10) <= number)
            ancestry_add_record(ancestry, kin, record);
    return g_steal_pointer(&ancestry);
}

static Ancestry *ancestry_of(const Kin *kin, VersionId version, GError **error)
{
    return ancestry_load(kin, kin_find(kin, version.dataset), version.number, error);
}

static int ancestor_compare(const void *a, const void *b)
{
    return strcmp(((const Ancestor *)a)->uuid, ((const Ancestor *)b)->uuid);
}

/* The UUIDs of the datasets and of their origins, as a set. No other can lead to a base. */
static GHashTable *kin_known_uuids(const Kin *kin)
{
    GHashTable *known = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < kin->relatives->len; i++) {
        const Relative *relative = kin->relatives->pdata[i];
        g_hash_table_add(known, (char *)relative->uuid);
        g_hash_table_add(known, (char *)relative->origin.uuid);
    }
    return known;
}

bool lineage_record(Store *store, VersionId made, VersionId model, GError **error)
{
    g_auto(Kin) kin = {0};
    g_autoptr(Ancestry) had = kin_load(&kin, store, error) ? ancestry_of(&kin, made, error) : NULL;
    g_autoptr(Ancestry) gained = had ? ancestry_of(&kin, model, error) : NULL;
    if (!gained)
        return false;
    g_autoptr(GHashTable) known = kin_known_uuids(&kin);
    g_autoptr(GList) ancestors = g_list_sort(g_hash_table_get_values(gained), ancestor_compare);
    g_autoptr(GString) record = g_string_new(NULL);
    for (const GList *at = ancestors; at; at = at->next) {
        const Ancestor *ancestor = at->data;
        if (!ancestry_includes(had, ancestor) && g_hash_table_contains(known, ancestor->uuid))
            g_string_append_printf(record, "%s %" PRId64 " %s\n", ancestor->uuid, ancestor->number,
                                   ancestor->hash);
    }
    g_autofree char *name = memo_name_of(MERGED_MEMOS, made.number);
    return !record->len || memo_set(store, made.dataset, name, record->str, error);
}

int64_t lineage_count(Store *store, int64_t dataset)
{
    int64_t count;
    return query_value(store, "SELECT count(*) FROM memos WHERE dataset = ? AND " IS_RECORD,
                       PARAMS(INT(dataset)), &count, NULL)
               ? count
               : -1;
}

/* A version that has the rows of an Ancestor. */
typedef struct {
    const Relative *relative; /* NULL if there is none */
    int64_t number;
} Holder;

/*
 * The relative's copy of its origin: a clone's first version. A branch that a sync has set aside
 * has it under the same number and hash instead.
 */
static Holder relative_as_holder(const Kin *kin, const Relative *relative)
{
    const char *hash;
    if (!relative_hash(kin, relative, relative->origin.number, &hash, NULL))
        return (Holder){0};
    return (Holder){relative, hash == relative->origin.hash ? relative->origin.number : 1};
}

static bool relative_is_from(const Relative *relative, const Ancestor *ancestor)
{
    const Ancestor *origin = &relative->origin;
    return origin->uuid == ancestor->uuid && origin->number == ancestor->number &&
           origin->hash == ancestor->hash;
}

static bool holder_exists(const Kin *kin, Holder holder)
{
    return holder.relative && !version_is_pruned(kin->store, holder.relative->id, holder.number);
}

/* If possible, one that is not pruned. */
static Holder kin_find_holder(const Kin *kin, const Ancestor *ancestor)
{
    Holder found = {0};
    for (size_t i = 0; i < kin->relatives->len && !holder_exists(kin, found); i++) {
        const Relative *relative = kin->relatives->pdata[i];
        if (relative_is_from(relative, ancestor))
            found = relative_as_holder(kin, relative);
    }
    return found;
}

/* Takes out of @common, which holds Ancestors, the others that the one at @index includes. */
static bool common_drop_older(const Kin *kin, GPtrArray *common, size_t index, GError **error)
{
    const Ancestor *newer = common->pdata[index];
    const Relative *own = g_hash_table_lookup(kin->by_uuid, newer->uuid);
    Holder holder = own ? (Holder){own, newer->number} : kin_find_holder(kin, newer);
    g_autoptr(Ancestry) ancestry = ancestry_load(kin, holder.relative, holder.number, error);
    for (size_t i = 0; ancestry && i < common->len; i++) {
        const Ancestor *other = common->pdata[i];
        if (other && other != newer &&
            other->uuid != (holder.relative ? holder.relative->uuid : NULL) &&
            ancestry_includes(ancestry, other))
            common->pdata[i] = NULL;
    }
    return ancestry;
}

/* One of the two versions whose base is sought. */
typedef struct {
    const Relative *relative;
    Ancestry *ancestry;
} Side;

/* The Ancestors that both include, and that no other of those includes. They are lent. */
static GPtrArray *sides_last_common(const Kin *kin, Side a, Side b, GError **error)
{
    g_autoptr(GPtrArray) common = g_ptr_array_new();
    g_autoptr(GList) ancestors = g_list_sort(g_hash_table_get_values(a.ancestry), ancestor_compare);
    for (const GList *at = ancestors; at; at = at->next) {
        Ancestor *one = at->data, *other = g_hash_table_lookup(b.ancestry, one->uuid);
        if (!other)
            continue;
        /* Their own come first, since those mostly include all the rest. */
        bool is_own = one->uuid == a.relative->uuid || one->uuid == b.relative->uuid;
        g_ptr_array_insert(common, is_own ? 0 : -1, one->number <= other->number ? one : other);
    }
    for (size_t i = 0; i < common->len; i++)
        if (common->pdata[i] && !common_drop_older(kin, common, i, error))
            return NULL;
    GPtrArray *last = g_ptr_array_new();
    for (size_t i = 0; i < common->len; i++)
        if (common->pdata[i])
            g_ptr_array_add(last, common->pdata[i]);
    return last;
}

/* A number counts only with its hash: another store's version may have taken it since. */
static bool side_check(const Kin *kin, Side side, const Relative *relative, GError **error)
{
    const Ancestor *ancestor = g_hash_table_lookup(side.ancestry, relative->uuid);
    const char *hash;
    return relative_hash(kin, relative, ancestor->number, &hash, error) &&
           (!ancestor->number || hash == ancestor->hash ||
            fail(error, ERROR_REFUSED,
                 "\"%s\" comes from a version %" PRId64 " of \"%s\" that this store does not have",
                 side.relative->name, ancestor->number, relative->name));
}

static bool ancestor_locate(const Kin *kin, const Ancestor *ancestor, Side a, Side b,
                            VersionId *found, GError **error)
{
    const Relative *relative = g_hash_table_lookup(kin->by_uuid, ancestor->uuid);
    if (relative && !(side_check(kin, a, relative, error) && side_check(kin, b, relative, error)))
        return false;
    /* What @b has comes first, so that a prune of @a keeps a version only as the last copy. */
    Holder holder =
        relative_is_from(b.relative, ancestor) ? relative_as_holder(kin, b.relative) : (Holder){0};
    if (!holder_exists(kin, holder))
        holder = (Holder){relative, ancestor->number};
    if (!holder_exists(kin, holder) && relative_is_from(a.relative, ancestor))
        holder = relative_as_holder(kin, a.relative);
    if (!holder_exists(kin, holder))
        holder = kin_find_holder(kin, ancestor);
    if (!holder_exists(kin, holder))
        return fail(
            error, ERROR_REFUSED, "the last version that \"%s\" and \"%s\" have in common was %s",
            a.relative->name, b.relative->name, relative ? "pruned" : "removed with its dataset");
    *found = (VersionId){holder.relative->id, holder.number};
    return true;
}

/* Appends a VersionId to @bases for each last common version. */
static bool sides_find_bases(const Kin *kin, Side a, Side b, GArray *bases, GError **error)
{
    g_autoptr(GPtrArray) last = sides_last_common(kin, a, b, error);
    for (size_t i = 0; last && i < last->len; i++) {
        VersionId base;
        if (!ancestor_locate(kin, last->pdata[i], a, b, &base, error))
            return false;
        g_array_append_val(bases, base);
    }
    return last;
}

bool lineage_find_base(Store *store, VersionId a, VersionId b, VersionId *base, GError **error)
{
    g_auto(Kin) kin = {0};
    g_autoptr(Ancestry) of_a = kin_load(&kin, store, error) ? ancestry_of(&kin, a, error) : NULL;
    g_autoptr(Ancestry) of_b = of_a ? ancestry_of(&kin, b, error) : NULL;
    Side one = {kin_find(&kin, a.dataset), of_a};
    Side other = {kin_find(&kin, b.dataset), of_b};
    g_autoptr(GArray) bases = g_array_new(false, false, sizeof(VersionId));
    if (!of_b ||
        (one.relative && other.relative && !sides_find_bases(&kin, one, other, bases, error)))
        return false;
    if (!bases->len)
        return fail(error, ERROR_REFUSED,
                    "the two are not known to have a version in common, as a clone and its origin "
                    "do");
    const VersionId *found = (VersionId *)bases->data;
    *base = found[0];
    return bases->len == 1 || fail(error, ERROR_REFUSED,
                                   "merges have crossed, so %s@%" PRId64 " and %s@%" PRId64
                                   " are both last versions that the two have in common",
                                   kin_find(&kin, found[0].dataset)->name, found[0].number,
                                   kin_find(&kin, found[1].dataset)->name, found[1].number);
}

/* Appends to @bases those of @own and the newest version of @relative, as far as they are known. */
static bool relative_add_bases(const Kin *kin, Side own, const Relative *relative, GArray *bases,
                               GError **error)
{
    if (relative == own.relative || !(relative->origin.number || relative->has_records ||
                                      g_hash_table_contains(own.ancestry, relative->uuid)))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Ancestry) ancestry = ancestry_load(kin, relative, relative->head, &cause);
    if (ancestry)
        sides_find_bases(kin, own, (Side){relative, ancestry}, bases, &cause);
    return error_is(cause, ERROR_REFUSED) || error_is(cause, ERROR_DAMAGED) ||
           error_pass(error, &cause);
}

GHashTable *lineage_list_bases(Store *store, int64_t dataset, GError **error)
{
    g_auto(Kin) kin = {0};
    if (!kin_load(&kin, store, error))
        return NULL;
    const Relative *own = kin_find(&kin, dataset);
    g_autoptr(Ancestry) ancestry = ancestry_load(&kin, own, own ? own->head : 0, error);
    if (!ancestry)
        return NULL;
    g_autoptr(GArray) bases = g_array_new(false, false, sizeof(VersionId));
    for (size_t i = 0; own && i < kin.relatives->len; i++)
        if (!relative_add_bases(&kin, (Side){own, ancestry}, kin.relatives->pdata[i], bases, error))
            return NULL;
    GHashTable *numbers = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < bases->len; i++) {
        VersionId base = g_array_index(bases, VersionId, i);
        if (base.dataset == dataset)
            g_hash_table_add(numbers, GSIZE_TO_POINTER(base.number));
    }
    return numbers;
}
