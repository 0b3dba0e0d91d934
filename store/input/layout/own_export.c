/* Recognises a dataset's own output, which the settings for other files must not distort. */
#include "store/input/layout/header.h"
#include "store/value/stamp.h"

static bool time_is_own(const char *cell)
{
    Stamp stamp;
    return stamp_parse_iso(cell, strlen(cell), &stamp) &&
           (stamp.last_component == STAMP_DAY || stamp.last_component == STAMP_SECOND);
}

/* Before a rename, the dataset wrote what is now an alias. */
static bool name_is_own(const char *written, const char *name, const Settings *settings)
{
    const ColumnSettings *section = column_settings_find(settings, name);
    return g_str_equal(written, name) ||
           (section && section->aliases &&
            g_strv_contains((const char *const *)section->aliases, written));
}

static bool names_are_own(const SampleRow *row, const Schema *known, const Settings *settings)
{
    if (known->time_name && !name_is_own(row->cells[0], known->time_name, settings))
        return false;
    g_autoptr(NameIndex) index = name_index_new(known, settings, false);
    for (size_t i = known->time_name != NULL; i < row->count; i++) {
        const Column *column = name_index_find(index, row->cells[i]);
        if (!column || !name_is_own(row->cells[i], column->name, settings))
            return false;
    }
    return true;
}

bool header_find_own(const DelimitedText *table, const ReadContext *context, Header *header)
{
    const Schema *known = context->known;
    if (!known || table->names || table->nrt)
        return false;
    g_autoptr(Sample) sample = sample_new(table, ',', 0);
    const SampleRow *names = sample_row(sample, 0), *first = sample_row(sample, 1);
    if (!first || names->broken || !names_are_own(names, known, context->settings) ||
        (first->count != names->count && !table->dialect.generated) ||
        (known->time_name && !time_is_own(first->cells[0])))
        return false;
    *header = (Header){.sample = g_steal_pointer(&sample),
                       .row = names,
                       .names = g_strdupv(names->cells),
                       .below = 1,
                       .time.count = known->time_name != NULL,
                       .certain = true,
                       .own = true};
    return true;
}
