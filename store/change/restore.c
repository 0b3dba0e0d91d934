#include "store/change/restore.h"

#include <inttypes.h>

#include "store/change/accident/second_title.h"
#include "store/change/apply_settings.h"
#include "store/change/commit.h"
#include "store/change/draft/difference.h"
#include "store/change/intake/plan.h"
#include "store/change/obey_rules.h"
#include "store/change/pull_mark.h"
#include "store/change/receipt.h"
#include "store/db/identity.h"
#include "store/db/lineage.h"
#include "store/db/query.h"
#include "store/table/renames.h"

/* Writes states only for the segments of @own that @other, which may be NULL, lacks. */
static void segments_put(Draft *draft, const Snapshot *own, const Snapshot *other,
                         void (*put)(Draft *draft, const Segment *segment))
{
    g_autoptr(GPtrArray) unshared =
        segments_unshared(own->segments, other ? other->segments : NULL, INTERVAL_ALL);
    for (size_t i = 0; i < unshared->len; i++)
        put(draft, unshared->pdata[i]);
}

bool draft_become(Draft *draft, const Snapshot *model, GError **error)
{
    const Schema *old = draft->schema, *new = model->version->schema;
    g_autoptr(Snapshot) parent = NULL;
    if (draft->parent) {
        parent = snapshot_open(draft->store, draft->parent->dataset, draft->parent->number, error);
        if (!parent)
            return false;
        segments_put(draft, parent, model, draft_retire);
    } else {
        draft->counts.added = model->version->rows;
    }
    segments_put(draft, model, parent, draft_add);

    draft->restructured = !parent || !schema_same_key(old, new) || columns_differ(old, new) ||
                          old->time.zone != new->time.zone ||
                          old->time.precision != new->time.precision;
    if (draft->restructured)
        draft->touched = INTERVAL_ALL;
    if (old)
        settings_follow_renames(draft->settings, old, new);
    draft_set_schema(draft, new);
    draft_follow_schema(draft);
    return !parent || draft_count_changes(draft, error);
}

static bool draft_inherit(Draft *draft, const Dataset *model, const Version *version,
                          GError **error)
{
    int64_t number = version->number;
    g_autoptr(Version) newest = version_load(draft->store, model->id, model->head, error);
    if (!newest)
        return false;
    settings_free(draft->settings);
    draft->settings = settings_copy(model->settings);
    settings_follow_renames(draft->settings, newest->schema, version->schema);
    g_autofree char *date_orders = NULL;
    if (!memo_get(draft->store, model->id, DATE_ORDERS_MEMO, &date_orders, error))
        return false;
    draft_memo_set(draft, DATE_ORDERS_MEMO, date_orders);
    /* An earlier version may lack the rows of the files that were accepted last. */
    return titles_inherit(draft, model, number, error) &&
           (number != model->head || receipts_inherit(draft, model, error));
}

/* Makes a dataset like the version @number of the dataset @model. */
typedef struct {
    Prepared prepared;
    int64_t model, number;
    bool may_exist;
} Restoration;

static bool restoration_draft(Prepared *prepared, GError **error)
{
    const Restoration *restoration = (Restoration *)prepared;
    Store *store = prepared->store;
    const char *name = prepared->name;
    int64_t number = restoration->number;
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    g_autoptr(Dataset) from = txn ? dataset_load(store, restoration->model, error) : NULL;
    g_autoptr(Snapshot) model = from ? snapshot_open(store, from->id, number, error) : NULL;
    Draft *draft = model ? prepared_begin_draft(prepared, error) : NULL;
    if (!draft)
        return false;
    if (draft->dataset->id && !restoration->may_exist)
        return fail(error, ERROR_EXISTS, "there is already a dataset \"%s\": choose another name",
                    name);
    /* A clone must not show a private dataset's rows to more users than that does. */
    if (!draft->dataset->id)
        draft->dataset->access = from->access;

    notes_add(draft->notes, "as version %" PRId64 "%s%s", number, name ? " of " : "",
              name ? from->name : "");
    bool brings_other_rows = draft->parent && from->id != draft->dataset->id;
    return (draft->parent || draft_inherit(draft, from, model->version, error)) &&
           draft_become(draft, model, error) &&
           (!brings_other_rows || draft_obey_rules(draft, from->name, prepared->spill, error));
}

/* The draft names the model's chunks, which last only as long as a version has them. */
static bool restoration_holds(const Prepared *prepared)
{
    const Restoration *restoration = (const Restoration *)prepared;
    g_autoptr(Version) model =
        version_load(prepared->store, restoration->model, restoration->number, NULL);
    return model;
}

static bool restoration_record(const Prepared *prepared, const LogEntry *entry, GError **error)
{
    const Restoration *restoration = (const Restoration *)prepared;
    Store *store = prepared->store;
    int64_t id = prepared->draft->dataset->id;
    int64_t shared = id == restoration->model ? restoration->number : 0;
    g_autoptr(Version) model = version_load(store, restoration->model, restoration->number, error);
    if (!model || !(prepared->draft->parent ? receipts_forget(store, id, error) &&
                                                  pull_marks_forget_after(store, id, shared, error)
                                            : identity_set_origin(store, id, model, error)))
        return false;
    /* A clone is how rows are saved from a damaged dataset. */
    g_autoptr(GError) cause = NULL;
    return shared || !entry->version ||
           lineage_record(store, (VersionId){id, entry->version},
                          (VersionId){model->dataset, model->number}, &cause) ||
           error_is(cause, ERROR_DAMAGED) || error_pass(error, &cause);
}

Prepared *restore_prepare(Store *store, int64_t dataset, int64_t number, const char *name,
                          bool may_exist, GError **error)
{
    static const PreparedKind KIND = {
        .draft = restoration_draft, .holds = restoration_holds, .record = restoration_record};
    Restoration *restoration = g_new(Restoration, 1);
    *restoration = (Restoration){prepared_init(&KIND, store, name ? 0 : dataset, name), dataset,
                                 number, may_exist};
    return prepared_start(&restoration->prepared, error);
}

static LogEntry *restore(Store *store, int64_t dataset, int64_t number, const char *name,
                         bool may_exist, const Origin *origin, GError **error)
{
    g_autoptr(Prepared) prepared = restore_prepare(store, dataset, number, name, may_exist, error);
    return prepared ? prepared_publish(prepared, origin, error) : NULL;
}

LogEntry *dataset_revert(Store *store, int64_t dataset, int64_t number, const Origin *origin,
                         GError **error)
{
    return restore(store, dataset, number, NULL, true, origin, error);
}

LogEntry *dataset_clone(Store *store, int64_t dataset, int64_t number, const char *name,
                        const Origin *origin, GError **error)
{
    return restore(store, dataset, number, name, false, origin, error);
}

LogEntry *dataset_clone_again(Store *store, int64_t dataset, int64_t number, const char *name,
                              const Origin *origin, GError **error)
{
    return restore(store, dataset, number, name, true, origin, error);
}
