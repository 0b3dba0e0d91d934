#include "fs/job/tag.h"

#include <inttypes.h>

#include "fs/job/target.h"
#include "store/db/query.h"
#include "store/db/tag.h"

typedef struct {
    Store *store;
    const char *name;
    bool deletes;
    json_t *versions; /* by dataset, of those that are done */
} Tagging;

static bool tagging_apply(const Tagging *tagging, const Dataset *dataset, int64_t version,
                          GError **error)
{
    const char *user = g_get_user_name();
    if (tagging->deletes
            ? tag_remove(tagging->store, dataset->id, tagging->name, user, error)
            : tag_create(tagging->store, dataset->id, tagging->name, version, user, error))
        return !json_object_set_new(tagging->versions, dataset->name, json_integer(version));
    g_prefix_error(error, "%s: ", dataset->name);
    return false;
}

static bool tag_one(const Tagging *tagging, const char *target, GError **error)
{
    int64_t version = 0;
    g_autoptr(Dataset) dataset = target_find_version(tagging->store, target, &version, error);
    if (!dataset)
        return false;
    int64_t tagged =
        tagging->deletes ? tag_find(tagging->store, dataset->id, tagging->name, error) : version;
    if (tagged && tagged != version && !g_str_equal(target, dataset->name))
        return fail(error, ERROR_REFUSED, "the tag \"%s\" is on version %" PRId64 ", not %" PRId64,
                    tagging->name, tagged, version);
    return tagged && tagging_apply(tagging, dataset, tagged, error);
}

static bool tag_all(const Tagging *tagging, GError **error)
{
    g_auto(GStrv) names = dataset_list(tagging->store, error);
    if (!names)
        return false;
    for (GStrv name = names; *name; name++) {
        g_autoptr(Dataset) dataset = dataset_find(tagging->store, *name, error);
        if (!dataset)
            return false;
        g_autoptr(GError) cause = NULL;
        int64_t version = tagging->deletes
                              ? tag_find(tagging->store, dataset->id, tagging->name, &cause)
                              : dataset->head;
        if ((!error_is(cause, ERROR_NOT_FOUND) && !error_pass(error, &cause)) ||
            (version && !tagging_apply(tagging, dataset, version, error)))
            return false;
    }
    if (json_object_size(tagging->versions))
        return true;
    return tagging->deletes
               ? fail(error, ERROR_NOT_FOUND, "no dataset has a tag \"%s\"", tagging->name)
               : fail(error, ERROR_NOT_FOUND, "no dataset has a version yet");
}

static Outcome *tagging_outcome(const Tagging *tagging)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s \"%s\" %s", tagging->deletes ? "removed the tag" : "put the tag",
                    tagging->name, tagging->deletes ? "from" : "on");
    const char *dataset, *separator = " ";
    json_t *version;
    json_object_foreach(tagging->versions, dataset, version) {
        g_string_append_printf(text, "%s%s@%" JSON_INTEGER_FORMAT, separator, dataset,
                               json_integer_value(version));
        separator = ", ";
    }
    return outcome_new(json_pack("{ss ss sO}", "result", tagging->deletes ? "removed" : "tagged",
                                 "tag", tagging->name, "versions", tagging->versions),
                       g_string_free(text, false));
}

Outcome *job_tag(Store *store, const char *target, const char *name, bool deletes, GError **error)
{
    g_autoptr(json_t) versions = json_object();
    const Tagging tagging = {store, name, deletes, versions};
    /* The versions are chosen under the lock, so no commit comes between two datasets. */
    g_autoptr(Txn) txn = txn_begin(store, error);
    if (!txn || !(target ? tag_one(&tagging, target, error) : tag_all(&tagging, error)) ||
        !txn_commit(txn, error))
        return NULL;
    g_clear_pointer(&txn, txn_end);
    store_checkpoint(store);
    return tagging_outcome(&tagging);
}
