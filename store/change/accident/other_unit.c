#include "store/base/problems.h"
#include "store/change/accident/checks.h"
#include "store/input/syntax/unit.h"
#include "store/table/column_settings.h"
#include "store/table/unit.h"

/* 1.2M may be so many dollars or shares, but among kW it may be MW. */
static bool takes_multiples(const char *unit)
{
    Text text = {unit, strlen(unit)};
    return text_is_currency(text) || !text_is_unit(text);
}

static bool units_mix(const char *kept, const char *sent)
{
    if (!kept || !sent || unit_is_none(kept) || units_match(kept, sent))
        return false;
    return g_str_equal(sent, UNIT_MULTIPLES)   ? !takes_multiples(kept)
           : g_str_equal(kept, UNIT_MULTIPLES) ? !takes_multiples(sent)
                                               : true;
}

static void input_check(Inspection *inspection, const SentInput *input)
{
    const Schema *schema = inspection->intake->schema;
    g_autofree int *written = schema_map(input->read, input->schema);
    g_autofree int *places = schema_map(input->read, schema);
    for (size_t i = 0; i < input->read->count; i++) {
        const Column *sent = &input->read->columns[i];
        if (!sent->unit || written[i] < 0 || places[i] < 0)
            continue;
        const char *kept = column_setting(inspection->settings, sent->name, COLUMN_UNIT)
                               ?: schema->columns[places[i]].unit;
        if (units_mix(kept, sent->unit))
            inspection_report(
                inspection, input, sent->name,
                "column \"%s\" is in \"%s\", but this file has it in \"%s\", and nothing is "
                "converted. Convert the values, or send them under another column's name. If the "
                "column's unit is what is wrong, change its `unit` in dataset.ini",
                sent->name, kept, sent->unit);
    }
}

bool check_other_unit(Inspection *inspection, G_GNUC_UNUSED GError **error)
{
    const SentInput *input;
    for (size_t i = 0; inspection->mode != MODE_DELETE && (input = inspection_input(inspection, i));
         i++)
        input_check(inspection, input);
    return true;
}
