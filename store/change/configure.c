#include "store/change/configure.h"

#include "store/change/apply_settings.h"
#include "store/db/query.h"

LogEntry *dataset_configure(Store *store, int64_t dataset, const Settings *settings,
                            const Origin *origin, bool dry_run, GError **error)
{
    g_autoptr(Txn) txn = dry_run ? txn_begin_read(store, error) : txn_begin(store, error);
    g_autoptr(Spill) spill = spill_new(store_scratch_directory(store));
    g_autoptr(Draft) draft = txn ? draft_begin(store, dataset, NULL, error) : NULL;
    if (!draft)
        return NULL;
    settings_free(draft->settings);
    draft->settings = settings_copy(settings);
    if (!draft_follow_settings(draft, false, spill, error))
        return NULL;
    draft_follow_schema(draft);

    g_autofree char *changed = settings_describe_change(draft->dataset->settings, draft->settings);
    notes_add(draft->notes, "%s", *changed ? changed : "the settings are as they were");
    if (dry_run)
        return draft_entry(draft, origin);
    g_autoptr(LogEntry) entry = draft_publish(draft, origin, error);
    return entry && txn_commit(txn, error) ? g_steal_pointer(&entry) : NULL;
}
