#include "store/input/typing/units.h"

/* Where a cell in @unit is still wanted as an example, or NULL. */
static UnitSeen *place_for(UnitEvidence *evidence, const char *unit)
{
    if (!*unit || *evidence->other.name)
        return NULL;
    if (!*evidence->first.name)
        return &evidence->first;
    return units_match(evidence->first.name, unit) ? NULL : &evidence->other;
}

void unit_evidence_add(UnitEvidence *evidence, const Amount *amount, int64_t line, Text cell)
{
    evidence->traits |= amount->traits;
    UnitSeen *place = place_for(evidence, amount->unit);
    if (place) {
        g_strlcpy(place->name, amount->unit, UNIT_SIZE);
        example_set(&place->example, line, cell);
    }
    evidence->bare |= !*amount->unit && !amount->exponent;
    if (amount->traits & AMOUNT_FOOTNOTE)
        example_set(&evidence->footnote, line, cell);
    if (amount->traits & AMOUNT_LABEL && !evidence->labels_vary) {
        example_set(&evidence->label, line, cell);
        const char *first = evidence->label.cell;
        evidence->labels_vary =
            strlen(first) != cell.length || memcmp(first, cell.bytes, cell.length) != 0;
    }
}

void unit_evidence_clear(UnitEvidence *evidence)
{
    g_free(evidence->first.example.cell);
    g_free(evidence->other.example.cell);
    g_free(evidence->label.cell);
    g_free(evidence->footnote.cell);
    *evidence = (UnitEvidence){0};
}

static void take_unit(UnitEvidence *evidence, UnitSeen *seen)
{
    UnitSeen *place = place_for(evidence, seen->name);
    if (place) {
        *place = *seen;
        seen->example.cell = NULL;
    }
}

void unit_evidence_move(UnitEvidence *evidence, UnitEvidence *later)
{
    evidence->bare |= later->bare;
    later->bare = false;
    if (!later->traits && !*later->first.name)
        return;
    evidence->traits |= later->traits;
    evidence->labels_vary |=
        later->labels_vary || (evidence->label.cell && later->label.cell &&
                               !g_str_equal(evidence->label.cell, later->label.cell));
    example_move(&evidence->label, &later->label);
    example_move(&evidence->footnote, &later->footnote);
    take_unit(evidence, &later->first);
    take_unit(evidence, &later->other);
    unit_evidence_clear(later);
}

static bool has_several_units(const UnitEvidence *evidence)
{
    return *evidence->other.name ||
           (*evidence->first.name && evidence->traits & (AMOUNT_MULTIPLE | AMOUNT_KELVIN));
}

bool units_are_labels(const UnitEvidence *evidence)
{
    unsigned traits = evidence->traits;
    if (!(traits & AMOUNT_LABEL))
        return false;
    /* 1.5m is measured, but "1.6 TDI" and "2.0 TSI" are not. */
    if (traits & AMOUNT_LABEL_FRACTION && !(traits & AMOUNT_LABEL_UNKNOWN))
        return false;
    /* 230V and 231V are measured, but not 12, 14A and 16A, or 3M and 6M, or 5m in every row. */
    return has_several_units(evidence) || evidence->bare || !evidence->labels_vary ||
           (traits & AMOUNT_LABEL_NAME && !(traits & AMOUNT_LABEL_FRACTION));
}

bool units_multiply(const UnitEvidence *evidence, const char *stored)
{
    return evidence->traits & AMOUNT_MULTIPLE ||
           (evidence->traits & AMOUNT_KELVIN && !g_strcmp0(stored, UNIT_MULTIPLES));
}

const char *units_name(const UnitEvidence *evidence, const char *stored)
{
    if (*evidence->first.name)
        return g_intern_string(evidence->first.name);
    if (units_multiply(evidence, stored))
        return g_intern_static_string(UNIT_MULTIPLES);
    return evidence->traits & AMOUNT_KELVIN ? g_intern_static_string("K") : NULL;
}

char *units_describe(const UnitEvidence *evidence, const char *stored)
{
    const char *unit = units_name(evidence, stored), *deeds[7] = {0};
    g_autofree char *taken = unit ? g_strdup_printf("took off \"%s\"", unit) : NULL;
    size_t count = 0;
    if (unit && !g_str_equal(unit, UNIT_MULTIPLES))
        deeds[count++] = taken;
    if (units_multiply(evidence, stored))
        deeds[count++] = "multiplied out " UNIT_MULTIPLES;
    if (evidence->traits & AMOUNT_PARENTHESES)
        deeds[count++] = "read parentheses as a minus";
    if (evidence->traits & AMOUNT_TRAILING_MINUS)
        deeds[count++] = "moved a trailing minus";
    if (evidence->traits & AMOUNT_TYPOGRAPHIC)
        deeds[count++] = "made signs and digits plain";
    if (evidence->traits & AMOUNT_FOOTNOTE)
        deeds[count++] = "took off footnote marks";
    return count ? g_strjoinv(", ", (GStrv)deeds) : NULL;
}
