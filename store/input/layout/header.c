/*
 * The header is found from below: the first row that holds a time under some line above it decides.
 * Each separator is tried in that way, the most frequent first.
 */
#include "store/input/layout/header.h"

#include "store/input/layout/candidate.h"
#include "store/input/layout/non_data.h"
#include "store/input/layout/separator.h"
#include "store/input/split/faults.h"
#include "store/input/syntax/numeral.h"
#include "store/input/syntax/words.h"

enum {
    BODY_ROWS = 48,

    DATED_TITLES_MAX = 6,
    NAMES_INVENTED_MAX = 64,
    SHALLOW_ROWS = 32,
    EFFORT_MAX = 100000, /* see HeaderSearch */
};

void header_clear(Header *header)
{
    g_clear_pointer(&header->sample, sample_free);
    g_strfreev(header->names);
    *header = (Header){0};
}

GPtrArray *header_body(const Header *header)
{
    GPtrArray *body = g_ptr_array_new();
    const SampleRow *row;
    for (size_t i = header->below; body->len < BODY_ROWS && (row = sample_row(header->sample, i));
         i++) {
        if (header->time.count ? row_is_timed(row, &header->time) &&
                                     !(body->len == 0 && row_is_units(row, &header->time, NULL))
                               : row->filled > 0)
            g_ptr_array_add(body, (void *)row);
    }
    return body;
}

/* Lines such as "Created,2024-03-01" can pass for a little table above the real one. */
static bool may_be_dated_title(const HeaderSearch *search, const Candidate *candidate)
{
    const SampleRow *data = sample_row(search->sample, candidate->data_index);
    const SampleRow *next = sample_row(search->sample, candidate->data_index + 1);
    return !search->context->settings->header_line &&
           (candidate->time.fields[0] > 0 || data->filled == 1) &&
           (!candidate_is_strong(candidate) || (next && next->blank));
}

static bool supersedes(const Candidate *later, const Candidate *earlier)
{
    if (!later->row)
        return later->fits && !earlier->fits;
    return later->fits && later->index > earlier->data_index &&
           (candidate_is_strong(later) || later->named > earlier->named ||
            later->time.fields[0] != earlier->time.fields[0]);
}

static bool has_number(const SampleRow *row)
{
    for (size_t i = 0; i < row->width; i++) {
        if (text_is_numeral(text_of(row->cells[i])))
            return true;
    }
    return false;
}

static void look_past_dated_titles(HeaderSearch *search, Candidate *found)
{
    size_t index = found->data_index, end = index + BODY_ROWS, dated = 1;
    while (may_be_dated_title(search, found) && dated <= DATED_TITLES_MAX && ++index < end) {
        const SampleRow *row = sample_row(search->sample, index);
        if (!row || search->effort > EFFORT_MAX)
            return;
        Candidate later;
        if (candidate_for_row(search, index, &later) && supersedes(&later, found))
            *found = later;
        dated += time_fields_fit(&found->time, row);
    }
}

static bool find_timed(HeaderSearch *search, Candidate *found)
{
    for (size_t index = 0; index < search->row_limit && search->effort <= EFFORT_MAX &&
                           sample_row(search->sample, index);
         index++) {
        if (candidate_for_row(search, index, found)) {
            look_past_dated_titles(search, found);
            return true;
        }
    }
    return false;
}

static bool names_have_keys(GStrv names, const ReadContext *context)
{
    for (GStrv key = context->settings->keys; key && *key; key++) {
        if (names_find_column(names, context->settings, *key) < 0)
            return false;
    }
    return true;
}

/* With no time to go by: the widest line that names the time or, in a reference table, the keys. */
static bool find_named(HeaderSearch *search, Candidate *found)
{
    const Settings *settings = search->context->settings;
    const SampleRow *row;
    size_t best_width = 0;
    for (size_t i = 0; (row = sample_row(search->sample, i)) && !(i && settings->header_line);
         i++) {
        Candidate line = {.row = search->given ? NULL : row, .index = i, .fits = true};
        line.data_index = i + !search->given;
        if (row->blank || row->broken || row->filled <= best_width)
            continue;
        g_auto(GStrv) names = candidate_names(search, &line);
        TimeSearch times = {search->context, search->known, search->table, names, NULL, 0};
        bool timeless = settings_is_timeless(settings);
        if (timeless ? !names_have_keys(names, search->context)
                     : (line.row && row_holds_time(row)) || !time_fields_named(&times, &line.time))
            continue;
        line.named = best_width = row->filled;
        *found = line;
        if (timeless || search->given)
            break;
    }
    return best_width > 0;
}

static bool is_better_split(const Candidate *a, const Candidate *b)
{
    return a->fits != b->fits ? a->fits : a->named > b->named;
}

/* Leaves the sample of the best separator in @search, or else that of the most frequent. */
static bool try_separators(HeaderSearch *search, const char *separators,
                           bool (*find)(HeaderSearch *, Candidate *), Candidate *best)
{
    int64_t header_line = search->table->names ? 0 : search->context->settings->header_line;
    bool found = false;
    g_clear_pointer(&search->sample, sample_free);
    for (; *separators && !(found && candidate_is_strong(best) && best->named > 1); separators++) {
        g_autoptr(Sample) sample = sample_new(search->table, *separators, header_line);
        HeaderSearch attempt = *search;
        attempt.sample = sample;
        Candidate candidate;
        bool better = find(&attempt, &candidate) && (!found || is_better_split(&candidate, best));
        if (better)
            *best = candidate;
        found |= better;
        if (better || !search->sample) {
            g_clear_pointer(&search->sample, sample_free);
            search->sample = g_steal_pointer(&sample);
        }
    }
    return found;
}

/* A wrong separator fails only after every row, so each gets a short try first. */
static bool search_timed(HeaderSearch *search, const char *separators, Candidate *best)
{
    search->row_limit = SHALLOW_ROWS;
    if (try_separators(search, separators, find_timed, best) && best->named > 1 &&
        (best->time_named || (best->fits && (best->known_names || best->time.fields[0] == 0))))
        return true;
    search->row_limit = SAMPLE_ROWS;
    return try_separators(search, separators, find_timed, best);
}

/* As a value for `names`, for a table whose rows are like @row. */
static char *invent_names(const SampleRow *row)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) names = g_new0(char *, row->width + 1);
    bool timed = false;
    for (size_t i = 0; i < row->width; i++) {
        Text cell = text_of(row->cells[i]);
        bool time = !timed && time_syntax_fits(&(TimeSyntax){0}, cell);
        bool date = time && text_is_clock(text_of(row_cell(row, i + 1)));
        timed |= time;
        const char *name = date                                               ? "date"
                           : time || (i && g_str_equal(names[i - 1], "date")) ? "time"
                           : text_is_numeral(cell)                            ? "value"
                                                                              : "label";
        names[i] = name_make_unique(taken, name);
    }
    return settings_join((const char *const *)names);
}

static bool refuse_timed_header(const HeaderSearch *search, const SampleRow *row, GError **error)
{
    g_autofree char *names = row->width <= NAMES_INVENTED_MAX ? invent_names(row) : NULL;
    return refuse(
        error, search->table->name, row->line,
        "the header holds a time; if the file has no header, %s `names = %s`, in your own "
        "words if you like; or else give the header's line with `header_line`",
        names ? "set" : "name each column, as in", names ?: "time,a,b");
}

/* The first name of @names under which no cell comes twice, as a value for `keys`. */
static char *suggest_key(Sample *sample, const SampleRow *names)
{
    for (size_t field = 0; field < MIN(names->width, NAMES_INVENTED_MAX); field++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        bool unique = *names->cells[field] && !text_is_numeral(text_of(names->cells[field]));
        const SampleRow *row;
        for (size_t i = 0; unique && (row = sample_row(sample, i)); i++)
            unique = row->line <= names->line || !row->filled ||
                     g_hash_table_add(seen, (char *)row_cell(row, field));
        if (unique)
            return settings_join((const char *[]){names->cells[field], NULL});
    }
    return NULL;
}

/* Further right, a month or a quarter may well be a name. */
static bool looks_like_row(const SampleRow *row)
{
    Text first = text_of(row->cells[0]);
    return row_holds_time(row) ||
           (!text_is_numeral(first) && time_syntax_fits(&(TimeSyntax){0}, first));
}

/* The widest of the first rows, if the table starts with one. */
static const SampleRow *find_headless_row(Sample *sample)
{
    const SampleRow *widest = NULL, *row;
    for (size_t i = 0; i < SHALLOW_ROWS && (row = sample_row(sample, i)); i++) {
        if (row->blank || row->comment)
            continue;
        if (row->count > 1 && looks_like_row(row))
            widest = !widest || row->width > widest->width ? row : widest;
        else if (!widest)
            return NULL;
    }
    return widest;
}

/* Commas and spaces come last, since dates and numbers have them too. */
static bool check_headless(const HeaderSearch *search, const char *separators, GError **error)
{
    const Settings *settings = search->context->settings;
    bool open = !search->table->dialect.separator && !settings->separator;
    const char *all = open ? "\t;|, " : separators;
    for (const char *separator = all; *separator && !search->given; separator++) {
        g_autoptr(Sample) sample = sample_new(search->table, *separator, settings->header_line);
        sample->cutter.dialect.spacing = SPACING_CLOCK;
        const SampleRow *row = find_headless_row(sample);
        if (row)
            return refuse_timed_header(search, row, error);
    }
    return true;
}

static bool explain_no_header(const HeaderSearch *search, GError **error)
{
    const Settings *settings = search->context->settings;
    const SampleRow *widest = NULL, *last = NULL, *row;
    for (size_t i = 0; (row = sample_row(search->sample, i)); i++) {
        if (row->blank || row->comment)
            continue;
        last = row;
        widest = !widest || row->count > widest->count ? row : widest;
    }
    const char *name = search->table->name;
    if (!error_pass(error, &search->sample->error))
        return false;
    if (widest && widest->broken)
        return refuse(error, name, widest->line, "a quote is not closed, or text follows it");
    if (widest && !search->given && looks_like_row(widest))
        return refuse_timed_header(search, widest, error);
    if (!widest || (widest == last && !search->given && !has_number(last)))
        return fail(error, ERROR_NO_ROWS, "%s has no rows", name);
    if (settings->time) {
        const char *key = settings_is_timeless(settings) ? "keys" : "time";
        return refuse(error, name, widest->line, "the header lacks a column that `%s` lists: %s",
                      key, settings_get(settings, key));
    }
    g_autofree char *key = widest->count > 1 ? suggest_key(search->sample, widest) : NULL;
    return refuse(
        error, name, widest->line,
        "no column holds times in a known spelling; name one with `time` and its spelling "
        "with `time_format`, or check `separator` and `names`; if the table has no times, "
        "%s `time = none` and `keys = %s`",
        key ? "set" : "say so and name its keys, as in", key ?: "id");
}

/* Rows above the header would be dropped as titles, so there must be none. */
static bool check_choice(const HeaderSearch *search, const Candidate *chosen, GError **error)
{
    for (size_t i = 0; chosen->row && chosen->time.count && i < chosen->index; i++) {
        const SampleRow *row = sample_row(search->sample, i);
        if (row->filled > 1 && row->count >= chosen->named && !row->comment &&
            time_fields_fit(&chosen->time, row) && (chosen->time.fields[0] == 0 || row->filled > 2))
            return refuse_timed_header(search, row, error);
    }
    const SampleRow *data = sample_row(search->sample, chosen->data_index);
    if (chosen->row && !chosen->fits && data && data->filled > 1 && chosen->row->filled == 1 &&
        !chosen->time_named)
        return refuse_timed_header(search, data, error);
    if (chosen->row && chosen->rival)
        return refuse(error, search->table->name, chosen->rival->line,
                      "this line or line %" G_GINT64_FORMAT
                      " could be the header; set `header_line = %" G_GINT64_FORMAT
                      "` or `header_line = %" G_GINT64_FORMAT "`",
                      chosen->row->line, chosen->row->line, chosen->rival->line);
    return true;
}

/* Where rows may start under given names: after the header that they replace, if there is one. */
static size_t below_given_names(const HeaderSearch *search, const Candidate *chosen)
{
    const SampleRow *first = sample_row(search->sample, chosen->data_index);
    if (search->table->names)
        return 0;
    if (search->context->settings->header_line)
        return 1;
    if (!chosen->time.count)
        return chosen->data_index + names_have_keys(first->cells, search->context);
    size_t below = 0;
    for (size_t i = 0; i <= chosen->data_index; i++) {
        const SampleRow *row = sample_row(search->sample, i);
        const SampleRow *next = sample_row(search->sample, i + 1);
        if (row_is_timed(row, &chosen->time) &&
            (row->filled > 1 || (row->count > 1 && next && row_is_timed(next, &chosen->time))))
            break;
        const char *label = row_cell(row, chosen->time.fields[0]);
        if (row->comment || name_time_likeness(label) ||
            (!has_number(row) && (*label || row->filled > 1)))
            below = i + 1;
    }
    return below;
}

/* One row chose the time; the first few dozen know better. */
static void refine_time(const HeaderSearch *search, Header *header)
{
    g_autoptr(GPtrArray) body = header_body(header);
    TimeSearch times = {search->context,
                        search->known,
                        search->table,
                        header->names,
                        (const SampleRow *const *)body->pdata,
                        body->len};
    TimeFields time;
    if (time_fields_find(&times, &time))
        header->time = time;
}

bool header_find(const DelimitedText *table, const ReadContext *context, const NameIndex *known,
                 Header *header, GError **error)
{
    const Settings *settings = context->settings;
    char separators[SEPARATORS_SIZE];
    separators_list(table, settings, separators);

    HeaderSearch search = {table, context, known, .given = table->names};
    if (!search.given && !table->nrt)
        search.given = settings->names;
    Candidate chosen = {0};
    bool timed = !settings_is_timeless(settings) && search_timed(&search, separators, &chosen);
    bool found = timed || try_separators(&search, separators, find_named, &chosen);
    g_assert(search.sample);
    header->sample = search.sample;
    if (!found)
        return check_headless(&search, separators, error) && explain_no_header(&search, error);
    if (!check_choice(&search, &chosen, error))
        return false;

    header->row = chosen.row;
    header->names = candidate_names(&search, &chosen);
    header->time = chosen.time;
    header->below = chosen.row ? chosen.index + 1 : below_given_names(&search, &chosen);
    header->certain = timed && candidate_is_strong(&chosen) && chosen.time.count == 1 &&
                      chosen.time.fields[0] == 0;
    if (timed)
        refine_time(&search, header);
    return true;
}
