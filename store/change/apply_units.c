#include "store/change/apply_units.h"

#include "store/table/column_settings.h"
#include "store/table/unit.h"

void draft_take_units(Draft *draft)
{
    if (!column_settings_after(draft->settings, NULL))
        return;
    g_autoptr(Schema) schema = schema_copy(draft->schema);
    for (size_t i = 0; i < schema->count; i++) {
        Column *column = &schema->columns[i];
        const char *set = column_setting(draft->settings, column->name, COLUMN_UNIT);
        if (!set || !type_is_numeric(column->type))
            continue;
        const char *unit = unit_is_none(set) ? NULL : g_intern_string(set);
        if (unit != column_unit(column)) {
            column->unit = unit;
            if (unit)
                notes_add(draft->notes, "set %s.unit = %s", column->name, unit);
        }
        if (unit)
            column_setting_set(draft->settings, column->name, COLUMN_UNIT, NULL, NULL);
    }
    draft->restructured |= units_differ(draft->schema, schema);
    draft_set_schema(draft, schema);
}

Settings *settings_with_units(Store *store, const Dataset *dataset, GError **error)
{
    g_autoptr(Version) newest =
        dataset->head ? version_load(store, dataset->id, dataset->head, error) : NULL;
    if (dataset->head && !newest)
        return NULL;
    Settings *settings = settings_copy(dataset->settings);
    for (size_t i = 0; newest && i < newest->schema->count; i++) {
        const Column *column = &newest->schema->columns[i];
        if (column_unit(column))
            column_setting_set(settings, column->name, COLUMN_UNIT, column->unit, NULL);
    }
    return settings;
}
