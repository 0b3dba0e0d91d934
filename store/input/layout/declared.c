/* "Missing values: 3" is a count, so a marker must look like no measurement. */
#include "store/input/layout/declared.h"

#include "store/input/syntax/words.h"

enum {
    MARKERS_MAX = 8
};

/* Each is in lower case. */
static const char *const TOPICS[] = {"missing",     "nodata",     "no data",   "no_data",
                                     "no-data",     "novalue",    "no value",  "fill value",
                                     "fillvalue",   "fill_value", "fehlwert",  "fehlend",
                                     "fehlkennung", "manquant",   "ontbrekend"};

/*
 * Nines and the like anywhere, such as -9999, 999.9 or -32768; or a short word that ends the line.
 */
static const char MARKER[] =
    "(?<![\\w.+-])(?:-9[9.]*9\\d*(?:\\.\\d+)?|99[9.]*9(?:\\.0+)?|-([6-8])\\1{2,}(?:\\.\\d+)?|"
    "-3276[78])(?![\\w%-]|\\.\\d)|"
    "(?i:values?|data|wert) ?[:=] ?\\K(?:[A-Z*?-]{1,3}|-[\\d.]+)$";

static bool speaks_of_missing(const char *line)
{
    g_autofree char *lower = g_ascii_strdown(line, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(TOPICS); i++) {
        if (strstr(lower, TOPICS[i]))
            return !strstr(lower, "number of") && !name_has_word(line, " count anzahl ");
    }
    return false;
}

static void add_markers(GPtrArray *markers, const char *line)
{
    g_autoptr(GRegex) pattern = g_regex_new(MARKER, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, line, 0, &match);
         g_match_info_matches(match) && markers->len < MARKERS_MAX;
         g_match_info_next(match, NULL)) {
        g_autofree char *marker = g_match_info_fetch(match, 0);
        if (!g_ptr_array_find_with_equal_func(markers, marker, g_str_equal, NULL))
            g_ptr_array_add(markers, g_steal_pointer(&marker));
    }
}

GStrv header_declared_missing(const Header *header)
{
    g_autoptr(GPtrArray) markers = g_ptr_array_new_null_terminated(0, g_free, true);
    /* `header_line` makes the sample start below the titles. */
    const Sample *own = header->sample;
    g_autoptr(Sample) top =
        own->start ? sample_new(own->table, own->cutter.dialect.separator, 0) : NULL;
    const SampleRow *row, *end = header->row ?: sample_row(header->sample, header->below);
    for (size_t i = 0; end && (row = sample_row(top ?: header->sample, i)) && row->line < end->line;
         i++) {
        g_autofree char *line = g_strchomp(g_strjoinv(" ", row->cells));
        if (speaks_of_missing(line))
            add_markers(markers, line);
    }
    return markers->len ? g_strdupv((GStrv)markers->pdata) : NULL;
}
