#include "store/db/lineage.h"

#include <inttypes.h>

#include "store/db/memo_age.h"
#include "store/db/memo_names.h"
#include "store/db/query.h"

#define IS_RECORD MEMO_IS(MERGED_MEMOS)

/* A version in any store. Its texts are the Catalog's, so equal texts have equal addresses. */
typedef struct {
    const char *uuid, *hash;
    int64_t number;
} Ancestor;

typedef struct {
    int64_t id, head;
    const char *name, *uuid;
    Ancestor origin; /* its number is 0 unless this is a clone */
    bool has_records;
} Member;

/* The store's datasets. */
typedef struct {
    Store *store;
    GStringChunk *texts;
    GPtrArray *members;
    GHashTable *by_uuid;
} Catalog;

static void catalog_clear(Catalog *catalog)
{
    g_string_chunk_free(catalog->texts);
    g_ptr_array_unref(catalog->members);
    g_hash_table_unref(catalog->by_uuid);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Catalog, catalog_clear)

static const char *catalog_text(const Catalog *catalog, const char *text)
{
    return g_string_chunk_insert_const(catalog->texts, text);
}

/* Leaves out a dataset whose identity is damaged. Call catalog_clear() in any case. */
static bool catalog_load(Catalog *catalog, Store *store, GError **error)
{
    *catalog = (Catalog){store, g_string_chunk_new(1024), g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new(NULL, NULL)};
    g_auto(Query) query = query_start(
        store,
        "SELECT id, head, name, uuid, origin, lower(hex(origin_hash)), origin_version,"
        " EXISTS (SELECT 1 FROM memos WHERE memos.dataset = id AND " IS_RECORD ")"
        " FROM datasets JOIN identities ON dataset = id WHERE uuid != '' AND"
        " identities.checksum = checksum(dataset, uuid, origin, origin_version, origin_hash)",
        NULL);
    while (query_step(&query)) {
        Member member = {query_int(&query, 0),
                         query_int(&query, 1),
                         catalog_text(catalog, query_text(&query, 2)),
                         catalog_text(catalog, query_text(&query, 3)),
                         {catalog_text(catalog, query_text(&query, 4)),
                          catalog_text(catalog, query_text(&query, 5)),
                          *query_text(&query, 4) ? query_int(&query, 6) : 0},
                         query_int(&query, 7)};
        Member *kept = g_memdup2(&member, sizeof member);
        g_ptr_array_add(catalog->members, kept);
        g_hash_table_insert(catalog->by_uuid, (char *)member.uuid, kept);
    }
    return query_check(&query, error);
}

static const Member *catalog_find(const Catalog *catalog, int64_t dataset)
{
    for (size_t i = 0; i < catalog->members->len; i++)
        if (((Member *)catalog->members->pdata[i])->id == dataset)
            return catalog->members->pdata[i];
    return NULL;
}

/* Sets @hash, which outlasts a prune, or sets it to NULL if there never was such a version. */
static bool member_hash(const Catalog *catalog, const Member *member, int64_t number,
                        const char **hash, GError **error)
{
    g_auto(Query) query =
        query_start(catalog->store,
                    "SELECT lower(hex(hash)) FROM versions WHERE dataset = ?1 AND number = ?2 UNION"
                    " ALL SELECT lower(hex(hash)) FROM pruned WHERE dataset = ?1 AND number = ?2",
                    PARAMS(INT(member->id), INT(number)));
    *hash = query_step(&query) ? catalog_text(catalog, query_text(&query, 0)) : NULL;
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

static void ancestry_add_record(Ancestry *ancestry, const Catalog *catalog, const char *record)
{
    g_auto(GStrv) lines = g_strsplit(record, "\n", -1);
    for (GStrv line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 3);
        if (g_strv_length(words) == 3)
            ancestry_add(ancestry, (Ancestor){catalog_text(catalog, words[0]),
                                              catalog_text(catalog, words[2]),
                                              g_ascii_strtoll(words[1], NULL, 10)});
    }
}

/* Of the version @number of @member, which is itself a part of it. */
static Ancestry *ancestry_load(const Catalog *catalog, const Member *member, int64_t number,
                               GError **error)
{
    g_autoptr(Ancestry) ancestry = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!member)
        return g_steal_pointer(&ancestry);
    const char *hash;
    g_autoptr(GHashTable) memos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!member_hash(catalog, member, number, &hash, error) ||
        !memos_load(catalog->store, member->id, MERGED_MEMOS, memos, error))
        return NULL;
    ancestry_add(ancestry, (Ancestor){member->uuid, hash ?: catalog_text(catalog, ""), number});
    if (member->origin.number)
        ancestry_add(ancestry, member->origin);
    GHashTableIter each;
    g_hash_table_iter_init(&each, memos);
    for (void *name, *record; g_hash_table_iter_next(&each, &name, &record);)
        if (g_ascii_strtoll((char *)name + strlen(MERGED_MEMOS), NULL, 10) <= number)
            ancestry_add_record(ancestry, catalog, record);
    return g_steal_pointer(&ancestry);
}

static Ancestry *ancestry_of(const Catalog *catalog, VersionId version, GError **error)
{
    return ancestry_load(catalog, catalog_find(catalog, version.dataset), version.number, error);
}

static int ancestor_compare(const void *a, const void *b)
{
    return strcmp(((const Ancestor *)a)->uuid, ((const Ancestor *)b)->uuid);
}

/* The UUIDs of the datasets and of their origins, as a set. No other can lead to a base. */
static GHashTable *catalog_known_uuids(const Catalog *catalog)
{
    GHashTable *known = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < catalog->members->len; i++) {
        const Member *member = catalog->members->pdata[i];
        g_hash_table_add(known, (char *)member->uuid);
        g_hash_table_add(known, (char *)member->origin.uuid);
    }
    return known;
}

bool lineage_record(Store *store, VersionId made, VersionId model, GError **error)
{
    g_auto(Catalog) catalog = {0};
    g_autoptr(Ancestry) had =
        catalog_load(&catalog, store, error) ? ancestry_of(&catalog, made, error) : NULL;
    g_autoptr(Ancestry) gained = had ? ancestry_of(&catalog, model, error) : NULL;
    if (!gained)
        return false;
    g_autoptr(GHashTable) known = catalog_known_uuids(&catalog);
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
    const Member *member; /* NULL if there is none */
    int64_t number;
} Copy;

/*
 * The member's copy of its origin: a clone's first version. A branch that a sync has set aside has
 * it under the same number and hash instead.
 */
static Copy member_copy(const Catalog *catalog, const Member *member)
{
    const char *hash;
    if (!member_hash(catalog, member, member->origin.number, &hash, NULL))
        return (Copy){0};
    return (Copy){member, hash == member->origin.hash ? member->origin.number : 1};
}

static bool member_is_from(const Member *member, const Ancestor *ancestor)
{
    const Ancestor *origin = &member->origin;
    return origin->uuid == ancestor->uuid && origin->number == ancestor->number &&
           origin->hash == ancestor->hash;
}

static bool copy_exists(const Catalog *catalog, Copy copy)
{
    return copy.member && !version_is_pruned(catalog->store, copy.member->id, copy.number);
}

/* If possible, one that is not pruned. */
static Copy catalog_find_copy(const Catalog *catalog, const Ancestor *ancestor)
{
    Copy found = {0};
    for (size_t i = 0; i < catalog->members->len && !copy_exists(catalog, found); i++) {
        const Member *member = catalog->members->pdata[i];
        if (member_is_from(member, ancestor))
            found = member_copy(catalog, member);
    }
    return found;
}

/* Takes out of @common, which holds Ancestors, the others that the one at @index includes. */
static bool common_drop_older(const Catalog *catalog, GPtrArray *common, size_t index,
                              GError **error)
{
    const Ancestor *newer = common->pdata[index];
    const Member *own = g_hash_table_lookup(catalog->by_uuid, newer->uuid);
    Copy copy = own ? (Copy){own, newer->number} : catalog_find_copy(catalog, newer);
    g_autoptr(Ancestry) ancestry = ancestry_load(catalog, copy.member, copy.number, error);
    for (size_t i = 0; ancestry && i < common->len; i++) {
        const Ancestor *other = common->pdata[i];
        if (other && other != newer && other->uuid != (copy.member ? copy.member->uuid : NULL) &&
            ancestry_includes(ancestry, other))
            common->pdata[i] = NULL;
    }
    return ancestry;
}

/* One of the two versions whose base is sought. */
typedef struct {
    const Member *member;
    Ancestry *ancestry;
} Side;

/* The Ancestors that both include, and that no other of those includes. They are lent. */
static GPtrArray *sides_last_common(const Catalog *catalog, Side a, Side b, GError **error)
{
    g_autoptr(GPtrArray) common = g_ptr_array_new();
    g_autoptr(GList) ancestors = g_list_sort(g_hash_table_get_values(a.ancestry), ancestor_compare);
    for (const GList *at = ancestors; at; at = at->next) {
        Ancestor *one = at->data, *other = g_hash_table_lookup(b.ancestry, one->uuid);
        if (!other)
            continue;
        /* Their own come first, since those mostly include all the rest. */
        bool is_own = one->uuid == a.member->uuid || one->uuid == b.member->uuid;
        g_ptr_array_insert(common, is_own ? 0 : -1, one->number <= other->number ? one : other);
    }
    for (size_t i = 0; i < common->len; i++)
        if (common->pdata[i] && !common_drop_older(catalog, common, i, error))
            return NULL;
    GPtrArray *last = g_ptr_array_new();
    for (size_t i = 0; i < common->len; i++)
        if (common->pdata[i])
            g_ptr_array_add(last, common->pdata[i]);
    return last;
}

/* A number counts only with its hash: another store's version may have taken it since. */
static bool side_check(const Catalog *catalog, Side side, const Member *member, GError **error)
{
    const Ancestor *ancestor = g_hash_table_lookup(side.ancestry, member->uuid);
    const char *hash;
    return member_hash(catalog, member, ancestor->number, &hash, error) &&
           (!ancestor->number || hash == ancestor->hash ||
            fail(error, ERROR_REFUSED,
                 "\"%s\" comes from a version %" PRId64 " of \"%s\" that this store does not have",
                 side.member->name, ancestor->number, member->name));
}

static bool ancestor_locate(const Catalog *catalog, const Ancestor *ancestor, Side a, Side b,
                            VersionId *found, GError **error)
{
    const Member *member = g_hash_table_lookup(catalog->by_uuid, ancestor->uuid);
    if (member && !(side_check(catalog, a, member, error) && side_check(catalog, b, member, error)))
        return false;
    /* What @b has comes first, so that a prune of @a keeps a version only as the last copy. */
    Copy copy = member_is_from(b.member, ancestor) ? member_copy(catalog, b.member) : (Copy){0};
    if (!copy_exists(catalog, copy))
        copy = (Copy){member, ancestor->number};
    if (!copy_exists(catalog, copy) && member_is_from(a.member, ancestor))
        copy = member_copy(catalog, a.member);
    if (!copy_exists(catalog, copy))
        copy = catalog_find_copy(catalog, ancestor);
    if (!copy_exists(catalog, copy))
        return fail(error, ERROR_REFUSED,
                    "the last version that \"%s\" and \"%s\" have in common was %s", a.member->name,
                    b.member->name, member ? "pruned" : "removed with its dataset");
    *found = (VersionId){copy.member->id, copy.number};
    return true;
}

/* Appends a VersionId to @bases for each last common version. */
static bool sides_find_bases(const Catalog *catalog, Side a, Side b, GArray *bases, GError **error)
{
    g_autoptr(GPtrArray) last = sides_last_common(catalog, a, b, error);
    for (size_t i = 0; last && i < last->len; i++) {
        VersionId base;
        if (!ancestor_locate(catalog, last->pdata[i], a, b, &base, error))
            return false;
        g_array_append_val(bases, base);
    }
    return last;
}

bool lineage_find_base(Store *store, VersionId a, VersionId b, VersionId *base, GError **error)
{
    g_auto(Catalog) catalog = {0};
    g_autoptr(Ancestry) of_a =
        catalog_load(&catalog, store, error) ? ancestry_of(&catalog, a, error) : NULL;
    g_autoptr(Ancestry) of_b = of_a ? ancestry_of(&catalog, b, error) : NULL;
    Side one = {catalog_find(&catalog, a.dataset), of_a};
    Side other = {catalog_find(&catalog, b.dataset), of_b};
    g_autoptr(GArray) bases = g_array_new(false, false, sizeof(VersionId));
    if (!of_b ||
        (one.member && other.member && !sides_find_bases(&catalog, one, other, bases, error)))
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
                                   catalog_find(&catalog, found[0].dataset)->name, found[0].number,
                                   catalog_find(&catalog, found[1].dataset)->name, found[1].number);
}

/* Appends to @bases those of @own and the newest version of @member, as far as they are known. */
static bool member_add_bases(const Catalog *catalog, Side own, const Member *member, GArray *bases,
                             GError **error)
{
    if (member == own.member || !(member->origin.number || member->has_records ||
                                  g_hash_table_contains(own.ancestry, member->uuid)))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Ancestry) ancestry = ancestry_load(catalog, member, member->head, &cause);
    if (ancestry)
        sides_find_bases(catalog, own, (Side){member, ancestry}, bases, &cause);
    return error_is(cause, ERROR_REFUSED) || error_is(cause, ERROR_DAMAGED) ||
           error_pass(error, &cause);
}

GHashTable *lineage_list_bases(Store *store, int64_t dataset, GError **error)
{
    g_auto(Catalog) catalog = {0};
    if (!catalog_load(&catalog, store, error))
        return NULL;
    const Member *own = catalog_find(&catalog, dataset);
    g_autoptr(Ancestry) ancestry = ancestry_load(&catalog, own, own ? own->head : 0, error);
    if (!ancestry)
        return NULL;
    g_autoptr(GArray) bases = g_array_new(false, false, sizeof(VersionId));
    for (size_t i = 0; own && i < catalog.members->len; i++)
        if (!member_add_bases(&catalog, (Side){own, ancestry}, catalog.members->pdata[i], bases,
                              error))
            return NULL;
    GHashTable *numbers = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < bases->len; i++) {
        VersionId base = g_array_index(bases, VersionId, i);
        if (base.dataset == dataset)
            g_hash_table_add(numbers, GSIZE_TO_POINTER(base.number));
    }
    return numbers;
}
