/* Finds the version that a table was last made equal to, and what has changed since. */
#include <inttypes.h>

#include "fs/job/export.h"
#include "store/select/diff.h"

char *export_name_version(const Version *version)
{
    g_autofree char *hash = sha256_print(version->hash);
    return g_strdup_printf("%" PRId64 " %s", version->number, hash);
}

/* Whether a row that the diff leaves out would be sent just as it was. */
static bool rows_are_sent_alike(const Schema *old, const Schema *new)
{
    if (old->count != new->count || !schema_same_key(old, new) ||
        g_strcmp0(old->time_name, new->time_name) != 0 || old->time.zone != new->time.zone ||
        old->time.precision != new->time.precision ||
        (new->time.precision == PRECISION_DATE && old->time.offsets != new->time.offsets))
        return false;
    g_autofree int *found = schema_pair(new, old);
    for (size_t i = 0; i < new->count; i++)
        if (found[i] < 0 || !g_str_equal(old->columns[found[i]].name, new->columns[i].name) ||
            !column_same_cells(&old->columns[found[i]], &new->columns[i]))
            return false;
    return true;
}

Source *export_open_changes(void *data, const char *earlier, GError **error)
{
    const Snapshot *snapshot = data;
    const Version *new = snapshot->version;
    int64_t number = g_ascii_strtoll(earlier, NULL, 10);
    g_autoptr(Version) old = version_load(snapshot->store, new->dataset, number, NULL);
    g_autofree char *name = old && sha256_is_set(old->hash) ? export_name_version(old) : NULL;
    if (!name || !g_str_equal(name, earlier)) {
        error_set(error, ERROR_NOT_FOUND,
                  "the table holds a version that was pruned, or is not of this dataset");
        return NULL;
    }
    if (!rows_are_sent_alike(old->schema, new->schema)) {
        error_set(error, ERROR_REFUSED, "the columns, keys or kind of time have changed");
        return NULL;
    }
    g_auto(DiffSides) sides = {0};
    if (!diff_sides_open(&sides, snapshot->store, new->dataset, number, new->number, error))
        return NULL;
    return diff_open(sides.before, sides.after, INTERVAL_ALL, new->schema);
}
