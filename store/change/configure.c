#include "store/change/configure.h"

#include "store/change/apply_settings.h"
#include "store/db/query.h"

typedef struct {
    Prepared prepared;
    Settings *settings;
} Configuration;

static bool configuration_draft(Prepared *prepared, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(prepared->store, error);
    Draft *draft = txn ? prepared_begin_draft(prepared, error) : NULL;
    if (!draft)
        return false;
    settings_free(draft->settings);
    draft->settings = settings_copy(((Configuration *)prepared)->settings);
    if (!draft_follow_settings(draft, false, prepared->spill, error))
        return false;
    draft_follow_schema(draft);

    g_autofree char *changed = settings_describe_change(draft->dataset->settings, draft->settings);
    notes_add(draft->notes, "%s", *changed ? changed : "the settings are as they were");
    return true;
}

static void configuration_clear(Prepared *prepared)
{
    settings_free(((Configuration *)prepared)->settings);
}

Prepared *configure_prepare(Store *store, int64_t dataset, const Settings *settings, GError **error)
{
    static const PreparedKind KIND = {.draft = configuration_draft, .clear = configuration_clear};
    Configuration *configuration = g_new(Configuration, 1);
    *configuration =
        (Configuration){prepared_init(&KIND, store, dataset, NULL), settings_copy(settings)};
    return prepared_start(&configuration->prepared, error);
}
