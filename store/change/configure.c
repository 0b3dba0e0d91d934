#include "store/change/configure.h"

#include "store/change/apply_settings.h"
#include "store/db/query.h"
#include "store/table/name_index.h"

typedef struct {
    Prepared prepared;
    Settings *settings;
} Configuration;

/* A section may wait for its column, but its name may also be mistyped. */
static void draft_note_waiting(Draft *draft, const Settings *before)
{
    g_autoptr(NameIndex) names = name_index_of_schema(draft->schema);
    EACH_COLUMN_SETTINGS(section, draft->settings)
        if (draft->schema && !column_settings_find(before, section->name) &&
            !name_index_spell(names, section->name))
            notes_add(draft->notes, "there is no column \"%s\" so far", section->name);
}

bool draft_configure(Draft *draft, const Settings *before, Spill *spill, GError **error)
{
    if (!draft_follow_settings(draft, false, spill, error))
        return false;
    draft_follow_schema(draft);

    g_autofree char *changed = settings_describe_change(before, draft->settings);
    if (*changed || !draft->notes->len)
        notes_add(draft->notes, "%s", *changed ? changed : "the settings are as they were");
    draft_note_waiting(draft, before);
    return true;
}

static bool configuration_draft(Prepared *prepared, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(prepared->store, error);
    Draft *draft = txn ? prepared_begin_draft(prepared, error) : NULL;
    if (!draft)
        return false;
    settings_free(draft->settings);
    draft->settings = settings_copy(((Configuration *)prepared)->settings);
    return draft_configure(draft, draft->dataset->settings, prepared->spill, error);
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
