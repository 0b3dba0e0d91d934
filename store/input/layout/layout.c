/* Turns a header into a layout: where the rows start, how wide they are, and what each field is. */
#include "store/input/layout/layout.h"

#include "store/input/layout/aligned.h"
#include "store/input/layout/column_type.h"
#include "store/input/layout/declared.h"
#include "store/input/layout/levels.h"
#include "store/input/layout/non_data.h"
#include "store/input/layout/row_numbers.h"
#include "store/input/layout/time_columns.h"
#include "store/input/layout/total.h"
#include "store/input/layout/unit_line.h"
#include "store/input/split/faults.h"
#include "store/input/split/unpivot.h"
#include "store/input/syntax/words.h"

enum {
    NAMES_ADVISED_MAX = 64
};

/* What the steps of one detection share. */
typedef struct {
    const DelimitedText *table;
    const ReadContext *context;
    const NameIndex *known;
    const Header *header;
    GPtrArray *body;
} Detection;

void layout_free(Layout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        g_free(layout->columns[i].name);
    g_free(layout->columns);
    dialect_release(&layout->dialect);
    g_strfreev(layout->names);
    g_strfreev(layout->declared);
    g_strfreev(layout->missing);
    g_free(layout->time_name);
    g_free(layout->time_source);
    g_array_unref(layout->spacers);
    g_hash_table_unref(layout->preamble);
    g_free(layout);
}

static const SampleRow *body_row(const Detection *detection, size_t index)
{
    return index < detection->body->len ? detection->body->pdata[index] : NULL;
}

static void find_data_start(Layout *layout, const Detection *detection)
{
    const Header *header = detection->header;
    bool may_have_units = header->time.count && !header->own && !detection->table->names;
    const SampleRow *row;
    for (size_t i = 0; (row = sample_row(header->sample, i)); i++) {
        if (i >= header->below &&
            !(may_have_units && row_is_units(row, &header->time, body_row(detection, 0))))
            break;
        if (header->time.count || !header->own)
            g_hash_table_add(layout->preamble, sample_row_signature(row));
    }
    layout->data_offset = row ? row->offset : header->sample->cutter.offset;
    layout->data_line = row ? row->line : header->sample->cutter.line;
    layout->header_line = header->row ? header->row->line : 0;
    layout->lines_above = layout->data_line - 1 - MAX(header->levels, header->row != NULL);
}

static bool field_is_empty(const Detection *detection, size_t field)
{
    for (size_t i = 0; i < detection->body->len; i++) {
        if (*row_cell(body_row(detection, i), field))
            return false;
    }
    return true;
}

/* A surplus empty field is a habit of the producer only if all of the first rows have it. */
static void measure_rows(Layout *layout, const Detection *detection)
{
    GStrv names = detection->header->names;
    size_t count = g_strv_length(names), named = count, narrowest = SIZE_MAX;
    while (named > 1 && !*names[named - 1] && field_is_empty(detection, named - 1))
        named--;
    for (size_t i = 0; i < detection->body->len; i++) {
        const SampleRow *row = body_row(detection, i);
        narrowest = MIN(narrowest, row->width <= named ? row->count : 0);
    }
    bool generated = layout->dialect.generated;
    bool padded = detection->context->settings->pad_short_rows;
    layout->named_fields = named;
    layout->first_fields = detection->body->len ? body_row(detection, 0)->count : count;
    layout->least_fields = generated || padded ? 1 : named;
    /* Between spaces, a row that is shorter than the first may lack any of its cells. */
    if (padded && layout->dialect.separator == ' ' && !detection->header->row &&
        !detection->context->settings->separator)
        layout->least_fields = MIN(named, layout->first_fields);
    layout->most_fields = generated ? SIZE_MAX : MAX(count, detection->body->len ? narrowest : 0);
}

static void name_time(Layout *layout, const Detection *detection)
{
    const TimeFields *time = &layout->time;
    const char *sources[TIME_FIELDS_MAX + 1] = {""};
    for (size_t i = 0; i < time->count; i++)
        sources[i] = detection->header->names[time->fields[i]];
    const char *name = time->count == 1 && *sources[0] ? sources[0] : "time";
    const Schema *known = detection->context->known;
    const char *meant = name_index_spell(detection->known, name) ?: name;
    if (known && known->time_name &&
        (!detection->context->retype || names_match(meant, known->time_name)))
        name = known->time_name;
    else if (!name_index_find(detection->known, name))
        name = meant;
    layout->time_name = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    layout->time_source = settings_join(sources);
}

static FieldHint hint_for(const DelimitedText *table, size_t field)
{
    bool hinted = table->hints && field < table->hints->len;
    return hinted ? g_array_index(table->hints, FieldHint, field) : (FieldHint){.hint = HINT_NONE};
}

static void type_column(LayoutColumn *column, const Detection *detection, const char *written,
                        const Column *stored)
{
    const ReadContext *context = detection->context;
    const Settings *settings = context->settings;
    FieldHint hint = hint_for(detection->table, column->field);
    bool nrt = detection->table->nrt;
    column->native = hint.native || nrt;
    column->key = settings->keys
                      ? settings_lists(settings->keys, column->name)
                      : stored && schema_is_key(context->known, stored - context->known->columns);
    column->was_text = stored && stored->type == TYPE_TEXT;
    column->fraction = hint.fraction;
    column->sheet = detection->table->sheet;
    column->literal = detection->table->dialect.generated && !column->sheet;
    column->had_numbers =
        stored && (stored->type == TYPE_NUMBER || stored->type == TYPE_INTEGER) && !context->retype;
    column->unit = column->had_numbers ? stored->unit : NULL;
    if (nrt && g_str_has_suffix(written, "[text]"))
        hint.hint = HINT_TEXT;
    column_choose_type(column, context, &hint, stored);
}

/* @taken has the names of all fields, so that a loose match never takes another's exact one. */
static void adopt_stored_names(Layout *layout, const Detection *detection, GHashTable *taken)
{
    size_t kept = 0;
    for (size_t i = 0; i < layout->count; i++) {
        LayoutColumn column = layout->columns[i];
        const Column *stored = name_index_find(detection->known, column.name);
        const char *meant = name_index_spell(detection->known, column.name);
        if (meant && !g_str_equal(meant, column.name)) {
            if (g_hash_table_contains(taken, meant)) {
                stored = NULL;
            } else {
                g_free(column.name);
                column.name = name_make_unique(taken, meant);
            }
        }
        type_column(&column, detection, detection->header->names[column.field], stored);
        if (column.key || !detection->context->keys_only)
            layout->columns[kept++] = column;
        else
            g_free(column.name);
    }
    layout->count = kept;
}

static void read_units(Layout *layout, const Detection *detection)
{
    const SampleRow *line = unit_line_find(detection->header, layout->data_line);
    for (size_t i = 0; i < layout->count; i++) {
        LayoutColumn *column = &layout->columns[i];
        /* A sheet's 5% is stored as 0.05. */
        if (line && !column->fraction)
            column->stated_unit = unit_of_cell(row_cell(line, column->field));
        else if (detection->table->nrt)
            column->stated_unit = unit_of_name(layout->names[column->field]);
    }
}

static void list_columns(Layout *layout, const Detection *detection)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (layout->time_name)
        g_free(name_make_unique(taken, layout->time_name));
    layout->columns = g_new(LayoutColumn, layout->named_fields);
    layout->count = 0;
    for (size_t field = layout->row_numbers; field < layout->named_fields; field++) {
        const char *name = detection->header->names[field];
        if (time_fields_has(&layout->time, field))
            continue;
        if (!*name && field_is_empty(detection, field)) {
            g_array_append_val(layout->spacers, field);
            continue;
        }
        g_autofree char *numbered = *name ? NULL : g_strdup_printf("column_%zu", field + 1);
        layout->columns[layout->count++] =
            (LayoutColumn){.name = name_make_unique(taken, numbered ?: name), .field = field};
    }
    adopt_stored_names(layout, detection, taken);
}

static bool check_header(const DelimitedText *table, const Header *header, GError **error)
{
    int64_t line = header->row ? header->row->line : 0;
    if (g_strv_length(header->names) > LIMIT_COLUMNS)
        return refuse(error, table->name, line, "there are more columns than the limit of %d",
                      LIMIT_COLUMNS);
    for (GStrv name = header->names; *name; name++) {
        if (strlen(*name) > LIMIT_COLUMN_NAME_BYTES)
            return refuse(error, table->name, line,
                          "the name of column %td is longer than the limit of %d bytes",
                          name - header->names + 1, LIMIT_COLUMN_NAME_BYTES);
    }
    const TimeFields *time = &header->time;
    if (!time->rival_clocks)
        return true;
    const char *date = header->names[time->fields[0]];
    return refuse(error, table->name, line,
                  "several columns hold a time of day; choose one, as in `time = %s,%s`, or none "
                  "with `time = %s`",
                  date, header->names[time->fields[time->count - 1]], date);
}

static void list_missing(Layout *layout, const Detection *detection)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    layout->declared = header_declared_missing(detection->header);
    if (layout->declared)
        g_strv_builder_addv(all, (const char **)layout->declared);
    if (detection->context->settings->missing)
        g_strv_builder_addv(all, (const char **)detection->context->settings->missing);
    if (layout->declared || detection->context->settings->missing)
        layout->missing = g_strv_builder_end(all);
}

static Layout *layout_new(const Detection *detection)
{
    const Header *header = detection->header;
    Layout *layout = g_new(Layout, 1);
    *layout = (Layout){
        .dialect = dialect_acquire(header->sample->cutter.dialect),
        .header_levels = header->levels,
        .names = g_strdupv(header->names),
        .settings = detection->context->settings,
        .own = header->own,
        .decimal = detection->context->settings->decimal,
        .preamble = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .spacers = g_array_new(false, false, sizeof(size_t)),
        .row_numbers =
            header_has_row_numbers(header, detection->body, detection->context, detection->known),
        .time = header->time,
    };
    find_data_start(layout, detection);
    measure_rows(layout, detection);
    if (layout->time.count)
        name_time(layout, detection);
    const TimeFormat *ticks = hint_for(detection->table, layout->time.fields[0]).ticks;
    layout->zone = layout->time.count == 1 && ticks ? ticks->zone : NULL;
    list_columns(layout, detection);
    read_units(layout, detection);
    list_missing(layout, detection);
    const SampleRow *first = body_row(detection, 0), *second = body_row(detection, 1);
    if (second)
        layout->total_line = total_find(detection->table, layout, second->offset - first->offset);
    return layout;
}

/* Whether the rows that have yet to arrive could change the columns. */
static bool may_still_change(const Header *header, bool found)
{
    if (!found)
        return true;
    return header->sample->exhausted &&
           (!header->certain || g_strv_contains((const char *const *)header->names, ""));
}

/* Each later step takes the header as the one before left it, found or not. */
static bool header_detect(const DelimitedText *table, const ReadContext *context,
                          const NameIndex *known, Header *header, GError **error)
{
    if (header_find_own(table, context, header) || header_find_wide(table, context, known, header))
        return true;
    g_autoptr(GError) cause = NULL;
    if (!header_find_aligned(table, context, known, header)) {
        header_find(table, context, known, header, &cause);
        header_try_spaces(table, context, known, header, &cause);
    }
    if (header_try_unpivot(table, context, known, !cause, header))
        return true;
    if (!cause)
        header_join_levels(header, context->settings, known);
    return error_pass(error, &cause);
}

Layout *layout_detect(const DelimitedText *table, const ReadContext *context, GError **error)
{
    g_autoptr(NameIndex) known = name_index_new(context->known, context->settings, table->nrt);
    g_auto(Header) header = {0};
    g_autoptr(GError) cause = NULL;
    bool found = header_detect(table, context, known, &header, &cause);
    g_autoptr(GPtrArray) body = found ? header_body(&header) : NULL;
    if (table->partial && may_still_change(&header, found)) {
        error_set(error, ERROR_NO_ROWS, "too little of %s has arrived", table->name);
        return NULL;
    }
    if (!error_pass(error, &cause) || !found || !check_header(table, &header, error))
        return NULL;
    return layout_new(&(Detection){table, context, known, &header, body});
}

size_t layout_block_lines(const Layout *layout)
{
    const Unpivot *unpivot = layout->dialect.unpivot;
    return MAX(block_row_limit(layout->count) / (unpivot ? unpivot->count : 1), 1);
}

char *layout_advise_names(const Layout *layout, size_t count)
{
    size_t known = g_strv_length(layout->names);
    count = MAX(count, layout->named_fields);
    if (count > NAMES_ADVISED_MAX || layout->dialect.unpivot)
        return g_strdup("name all columns in the header");
    g_auto(GStrv) names = g_new0(char *, count + 1);
    /* R and pandas may leave the time in front without a name. */
    size_t shift = layout->first_fields == known + 1 && layout->time.count == 1 &&
                   layout->time.fields[0] == 0 && !name_is_calendar(layout->names[0]);
    names[0] = shift ? g_strdup("time") : NULL;
    for (size_t i = 0; i + shift < count; i++) {
        bool named = i < known && (*layout->names[i] || time_fields_has(&layout->time, i));
        names[i + shift] =
            named ? g_strdup(layout->names[i]) : g_strdup_printf("column_%zu", i + shift + 1);
    }
    g_autofree char *list = settings_join((const char *const *)names);
    return g_strdup_printf("set `names = %s`%s", list,
                           layout->first_fields < count ? " and `short_rows = pad`" : "");
}

static const char *separator_name(char separator)
{
    return separator == ','    ? "commas"
           : separator == ';'  ? "semicolons"
           : separator == '\t' ? "tabs"
           : separator == ' '  ? "spaces"
           : separator == '|'  ? "bars"
                               : "`separator`";
}

char *layout_print(const Layout *layout)
{
    GString *text = g_string_new(NULL);
    if (!layout->dialect.generated)
        g_string_append_printf(text, "separated by %s, ",
                               separator_name(layout->dialect.separator));
    if (layout->header_line)
        g_string_append_printf(text, "header on line %" G_GINT64_FORMAT ", ", layout->header_line);
    if (layout->header_levels)
        g_string_append_printf(text, "names joined from %zu lines, ", layout->header_levels);
    const Unpivot *unpivot = layout->dialect.unpivot;
    if (unpivot)
        g_string_append_printf(text, "%zu columns of times turned into rows, %s", unpivot->count,
                               unpivot->totals ? "their total dropped, " : "");
    if (layout->declared) {
        g_autofree char *markers = g_strjoinv(" and ", layout->declared);
        g_string_append_printf(text, "%s missing as the titles say, ", markers);
    }
    if (layout->row_numbers)
        g_string_append(text, "row numbers dropped, ");
    if (!layout->time.count)
        g_string_append(text, "no time column");
    else if (layout->time_source[strspn(layout->time_source, "\",")])
        g_string_append_printf(text, "time from %s", layout->time_source);
    else
        g_string_append_printf(text, "time from column %zu", layout->time.fields[0] + 1);
    const TimeSyntax *syntax = &layout->time.syntax;
    if (syntax->format)
        g_string_append_printf(text, " as %s", syntax->format);
    if (syntax->epoch_per_second)
        g_string_append_printf(text, " as %s", epoch_unit_name(syntax->epoch_per_second));
    return g_string_free(text, false);
}
