/*
 * A line next to the header is a level if it tells apart columns with one name, if it groups the
 * columns from above, or if pandas wrote it. Any other is a title, or a line of units.
 */
#include "store/input/layout/levels.h"

#include "store/input/layout/non_data.h"
#include "store/input/syntax/words.h"
#include "store/table/type_lists.h"

enum {
    LEVELS_MAX = 6
};

/* The rows of the sample from @top to @bottom, both included. */
typedef struct {
    const Header *header;
    size_t width, top, bottom;
} Levels;

static const SampleRow *line_at(const Levels *levels, size_t index)
{
    return sample_row(levels->header->sample, index);
}

static const char *level_cell(const Levels *levels, size_t index, size_t field)
{
    const SampleRow *row = line_at(levels, index);
    const char *cell =
        row == levels->header->row ? levels->header->names[field] : row_cell(row, field);
    if (field == 0 && row->comment)
        cell += strspn(cell, "# ");
    return g_str_has_prefix(cell, "Unnamed: ") && strstr(cell, "_level_") ? "" : cell;
}

static bool is_named_below(const Levels *levels, size_t index, size_t field)
{
    while (++index <= levels->bottom) {
        if (*level_cell(levels, index, field))
            return true;
    }
    return false;
}

/* A name that spans several columns is written above the first of them alone. */
static GStrv joined_names(const Levels *levels)
{
    const Header *header = levels->header;
    GStrv names = g_new0(char *, levels->width + 1);
    const char *spanning[LEVELS_MAX] = {0};
    for (size_t field = 0; field < levels->width; field++) {
        bool time = time_fields_has(&header->time, field), new_group = false;
        GString *name = g_string_new(time ? header->names[field] : NULL);
        const char *last = "";
        for (size_t i = levels->top; i <= levels->bottom; i++) {
            const char *label = level_cell(levels, i, field), **span = &spanning[i - levels->top];
            bool groups = !time && is_named_below(levels, i, field);
            if (*label)
                new_group |= !*span || !g_str_equal(label, *span);
            else if (groups && !new_group && *span)
                label = *span;
            *span = groups && *label ? label : NULL;
            if (*label && !g_str_equal(label, last) && !(time && name->len))
                g_string_append_printf(name, "%s%s", name->len ? " " : "", last = label);
        }
        names[field] = g_string_free(name, false);
    }
    return names;
}

static size_t count_distinct(const Levels *levels)
{
    g_auto(GStrv) names = joined_names(levels);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t field = 0; names[field]; field++) {
        if (*names[field] && !time_fields_has(&levels->header->time, field))
            g_hash_table_add(seen, names[field]);
    }
    return g_hash_table_size(seen);
}

static bool may_be_level(const Levels *levels, size_t index)
{
    const SampleRow *row = line_at(levels, index), *names = levels->header->row;
    if (!row || row->blank || row->broken || row->comment != names->comment ||
        row->width > levels->width || row->width < 2 ||
        (row->count != names->count && !levels->header->sample->cutter.dialect.generated))
        return false;
    for (size_t field = 0; field < row->width; field++) {
        if (g_str_has_suffix(row->cells[field], ":"))
            return false;
    }
    return true;
}

static const char *time_cell(const Levels *levels, size_t index)
{
    return level_cell(levels, index, levels->header->time.fields[0]);
}

/* At least two groups, and nothing of its own above the time, where a title has its label. */
static bool groups_columns(const Levels *levels, size_t index)
{
    const char *above = time_cell(levels, index), *below = time_cell(levels, index + 1),
               *group = NULL;
    bool several = false;
    for (size_t field = 0; field < levels->width; field++) {
        const char *cell = level_cell(levels, index, field);
        if (!*cell || time_fields_has(&levels->header->time, field))
            continue;
        if (cell_is_unit(cell))
            return false;
        several |= group && !g_str_equal(cell, group);
        group = cell;
    }
    return several && (!*above || !*below || g_str_equal(above, below)) &&
           !row_holds_time(line_at(levels, index));
}

static void extend(Levels *levels, const SampleRow *first_row)
{
    const TimeFields *time = &levels->header->time;
    size_t distinct = count_distinct(levels);
    for (size_t more; levels->bottom - levels->top + 1 < LEVELS_MAX; distinct = more) {
        Levels lower = *levels, upper = *levels;
        lower.bottom++;
        upper.top--;
        const char *name = time_cell(levels, levels->bottom);
        if (may_be_level(levels, lower.bottom) &&
            row_is_units(line_at(levels, lower.bottom), time, first_row) &&
            ((more = count_distinct(&lower)) > distinct ||
             (*name && g_str_equal(name, time_cell(levels, lower.bottom)))))
            *levels = lower;
        else if (levels->top && may_be_level(levels, upper.top) &&
                 ((more = count_distinct(&upper)) > distinct || groups_columns(levels, upper.top)))
            *levels = upper;
        else
            return;
    }
}

/* Below its levels, pandas writes a line with the names of the index alone, such as "Date,,,". */
static const SampleRow *find_index_names(Levels *levels, const SampleRow *first_row)
{
    size_t own = levels->top, index = own;
    while (index < own + LEVELS_MAX && line_at(levels, index + 1) != first_row)
        index++;
    const SampleRow *names = line_at(levels, index);
    const char *time = row_cell(names, levels->header->time.fields[0]);
    if (names->filled != names->width || names->width >= first_row->width || cell_is_unit(time) ||
        !name_is_calendar(time))
        return NULL;
    size_t top = index;
    while (top && index - top < LEVELS_MAX && may_be_level(levels, top - 1) &&
           *row_cell(line_at(levels, top - 1), names->width) &&
           line_at(levels, top - 1)->filled <= line_at(levels, top - 1)->width - names->width + 1)
        top--;
    if (index - top < 2 || top > own || name_time_likeness(time_cell(levels, top)) == LIKENESS_FULL)
        return NULL;
    levels->top = top;
    levels->bottom = index - 1;
    return names;
}

static size_t count_known(GStrv names, const NameIndex *known)
{
    size_t count = 0;
    for (; *names; names++)
        count += name_index_find(known, *names) != NULL;
    return count;
}

static void set_name(GStrv names, size_t field, const char *name)
{
    g_free(names[field]);
    names[field] = g_strdup(name);
}

void header_join_levels(Header *header, const Settings *settings, const NameIndex *known)
{
    size_t width = g_strv_length(header->names);
    if (!header->row || !header->time.count || settings->header_line || width != header->row->count)
        return;
    g_autoptr(GPtrArray) body = header_body(header);
    Levels levels = {header, width, header->below - 1, header->below - 1};
    if (!body->len || (!levels.top && line_at(&levels, 1) == body->pdata[0]))
        return;
    const SampleRow *first_row = body->pdata[0],
                    *index_names = find_index_names(&levels, first_row);
    if (!index_names)
        extend(&levels, first_row);
    if (levels.top == levels.bottom)
        return;

    g_auto(GStrv) names = joined_names(&levels);
    for (size_t field = 0; field < width; field++) {
        const char *plain = header->names[field];
        if (index_names && field < index_names->width)
            set_name(names, field, index_names->cells[field]);
        else if (settings_lists_column(settings, settings->keys, plain) ||
                 type_listed(settings, plain))
            set_name(names, field, plain);
    }
    if (count_known(names, known) < count_known(header->names, known))
        return;
    g_strfreev(header->names);
    header->names = g_steal_pointer(&names);
    header->below = MAX(header->below, levels.bottom + 1 + (index_names != NULL));
    header->levels = levels.bottom - levels.top + 1;
}
