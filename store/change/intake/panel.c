/*
 * Where most rows share their time, the keys are the fewest columns that tell those apart.
 * Otherwise the rows prove nothing, and only a name such as sensor_id makes a key.
 */
#include "store/change/intake/panel.h"

#include "store/change/intake/key_roles.h"
#include "store/change/intake/row_groups.h"
#include "store/table/sort.h"

enum {
    KEYS_FOUND_MAX = 3,
    CHOICES_MAX = 8,
    NUMBERS_WEIGHED = 64, /* further right, a number column is no id */
    FEW_REPEATS = 4,      /* as a divisor of the repeats that there are without keys */
};

typedef struct {
    SortedRows rows;
    GroupCounts times;
    Choice candidates;
    KeyRole *roles; /* by column */
    int64_t most_repeats;
    Choice found[CHOICES_MAX];
    size_t found_count;
} Search;

static void search_clear(Search *search)
{
    g_free(search->roles);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static KeyRole role_of(const SortedRows *rows, size_t column)
{
    g_autoptr(Source) source = sorted_rows_open(rows, &(Choice){{column}, 1});
    g_autoptr(Block) block = NULL;
    if (!source_next(source, &block, NULL) || !block)
        return ROLE_NEVER;
    return key_role(&rows->schema->columns[column], block->columns, block->rows);
}

/* Leaves out the columns below @least, and those whose values seldom come again. */
static void list_candidates(Search *search, KeyRole least)
{
    const Schema *schema = search->rows.schema;
    Choice *candidates = &search->candidates;
    search->roles = g_new0(KeyRole, schema->count);
    for (size_t i = 0; i < schema->count && candidates->count < CHOICE_MAX; i++) {
        if ((i >= NUMBERS_WEIGHED && type_is_numeric(schema->columns[i].type)) ||
            key_role_by_name(&schema->columns[i]) < least)
            continue;
        KeyRole role = search->roles[i] = role_of(&search->rows, i);
        /* With one time, each series has one row, and so has each event. */
        bool may_be_single = (search->times.groups == 1 && role >= ROLE_ID &&
                              g_ascii_strcasecmp(schema->columns[i].name, "id") != 0) ||
                             (least == ROLE_POSSIBLE && !type_is_numeric(schema->columns[i].type));
        if (role >= least && (may_be_single || least == ROLE_SERIES ||
                              groups_mostly_recur(rows_group(&search->rows, &(Choice){{i}, 1}))))
            candidates->columns[candidates->count++] = i;
    }
}

static bool separates(const Search *search, const Choice *choice)
{
    return rows_count_repeats(&search->rows, choice, search->most_repeats) <= search->most_repeats;
}

/* Extends @choice in every way by @more of the candidates from @first on. */
static void try_choices(Search *search, size_t first, size_t more, Choice choice)
{
    if (!more && separates(search, &choice))
        search->found[search->found_count++] = choice;
    choice.count++;
    for (size_t i = first;
         more && i < search->candidates.count && search->found_count < CHOICES_MAX; i++) {
        choice.columns[choice.count - 1] = search->candidates.columns[i];
        try_choices(search, i + 1, more - 1, choice);
    }
}

static void find_smallest(Search *search)
{
    size_t count = search->candidates.count;
    if (count > KEYS_FOUND_MAX && !separates(search, &search->candidates))
        return;
    for (size_t size = 1; size <= MIN(count, KEYS_FOUND_MAX) && !search->found_count; size++)
        try_choices(search, 0, size, (Choice){0});
}

static Choice choices_join(Choice a, const Choice *b)
{
    memcpy(a.columns + a.count, b->columns, b->count * sizeof *b->columns);
    a.count += b->count;
    return a;
}

/* As a country's name and its code do. */
static bool give_same_series(const Search *search, const Choice *a, const Choice *b)
{
    Choice both = choices_join(*a, b);
    int64_t groups = rows_group(&search->rows, &both).groups;
    return rows_group(&search->rows, a).groups == groups &&
           rows_group(&search->rows, b).groups == groups;
}

static KeyRole weakest_role(const Search *search, const Choice *choice)
{
    KeyRole role = ROLE_ID;
    for (size_t i = 0; i < choice->count; i++)
        role = MIN(role, search->roles[choice->columns[i]]);
    return role;
}

static size_t count_numbers(const Search *search, const Choice *choice)
{
    size_t count = 0;
    for (size_t i = 0; i < choice->count; i++)
        count += type_is_numeric(search->rows.schema->columns[choice->columns[i]].type);
    return count;
}

/* Of the choices that were found, ids beat other labels. The rest must all mean the same. */
static const Choice *clear_choice(const Search *search)
{
    const Choice *best = search->found, *end = search->found + search->found_count;
    for (const Choice *other = best; other < end; other++) {
        if (weakest_role(search, other) > weakest_role(search, best))
            best = other;
    }
    const Choice *plainest = best;
    for (const Choice *other = search->found; other < end; other++) {
        if (other == best)
            continue;
        if (!give_same_series(search, best, other)) {
            if (weakest_role(search, other) == weakest_role(search, best))
                return NULL;
        } else if (count_numbers(search, other) < count_numbers(search, plainest)) {
            plainest = other;
        }
    }
    return search->found_count ? plainest : NULL;
}

static char *choice_print(const Search *search, const Choice *choice)
{
    const char *names[CHOICE_MAX + 1] = {0};
    for (size_t i = 0; i < choice->count; i++)
        names[i] = search->rows.schema->columns[choice->columns[i]].name;
    return choice->count ? settings_join(names) : NULL;
}

/* Each candidate that splits the series of those before it. */
static char *keys_by_name(const Search *search)
{
    Choice choice = {0};
    int64_t groups = 1;
    for (size_t i = 0; i < search->candidates.count && choice.count < KEYS_FOUND_MAX; i++) {
        Choice wider = choices_join(choice, &(Choice){{search->candidates.columns[i]}, 1});
        GroupCounts split = rows_group(&search->rows, &wider);
        if (split.groups > groups && groups_mostly_recur(split))
            choice = wider, groups = split.groups;
    }
    return choice.count && separates(search, &choice) ? choice_print(search, &choice) : NULL;
}

static char *keys_find(SortedRows rows, bool has_repeats)
{
    g_auto(Search) search = {.rows = rows};
    if (has_repeats)
        search.times = rows_group(&rows, &(Choice){0});
    bool shared = groups_mostly_recur(search.times);
    list_candidates(&search, shared ? ROLE_LABEL : ROLE_SERIES);
    if (!shared)
        return keys_by_name(&search);
    find_smallest(&search);
    const Choice *choice = clear_choice(&search);
    /* Enough labels tell a list of events apart too, but then most of its series have one row. */
    bool are_series =
        choice && (search.times.groups == 1 || groups_mostly_recur(rows_group(&rows, choice)));
    return are_series ? choice_print(&search, choice) : NULL;
}

char *panel_keys_guess(const Schema *schema, const Block *block)
{
    if (block_is_ascending(schema, block))
        return keys_find((SortedRows){schema, NULL, block}, false);
    g_autofree Pick *order = block_sort(schema, block);
    g_autoptr(Block) sorted = block_gather(&block, 1, order, block->rows);
    return keys_find((SortedRows){schema, NULL, sorted}, true);
}

char *panel_keys_find(const Batch *batch, const Schema *schema)
{
    return keys_find((SortedRows){schema, batch, NULL}, batch->repeats.refused.count);
}

GStrv panel_keys_suggest(const Batch *batch, const Schema *schema, bool *complete)
{
    g_auto(Search) search = {.rows = {schema, batch, NULL}};
    search.times = rows_group(&search.rows, &(Choice){0});
    /* Any column tells a few rows apart, so it then takes at least a label. */
    bool shared = groups_mostly_recur(search.times);
    list_candidates(&search, shared ? ROLE_POSSIBLE : ROLE_LABEL);
    find_smallest(&search);
    *complete = search.found_count || !shared;
    if (!*complete) {
        search.most_repeats = batch->repeats.refused.count / FEW_REPEATS;
        find_smallest(&search);
    }
    g_autoptr(GStrvBuilder) choices = g_strv_builder_new();
    KeyRole best = ROLE_NEVER;
    for (size_t i = 0; i < search.found_count; i++)
        best = MAX(best, MIN(weakest_role(&search, &search.found[i]), ROLE_LABEL));
    for (size_t i = 0; i < search.found_count; i++) {
        g_autofree char *keys = choice_print(&search, &search.found[i]);
        if (weakest_role(&search, &search.found[i]) >= best)
            g_strv_builder_add(choices, keys);
    }
    return g_strv_builder_end(choices);
}
