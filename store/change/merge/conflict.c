#include "store/change/merge/conflict.h"

enum {
    JSON_CHARACTERS_MAX = 1000
};

/* Null for NULL, and cut if it is long. */
static json_t *value_to_json(const char *value)
{
    if (!value)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    if (g_utf8_strlen(valid, -1) <= JSON_CHARACTERS_MAX)
        return json_string(valid);
    *g_utf8_offset_to_pointer(valid, JSON_CHARACTERS_MAX) = '\0';
    return json_sprintf("%s...", valid);
}

/* @values are the base's, ours and theirs. @absent stands for one that is NULL. */
static json_t *conflicts_add(Problems *conflicts, int64_t line, const char *column,
                             const char *subject, const char *const values[3], const char *absent,
                             const char *reason)
{
    static const char *const SIDES[] = {"base", "ours", "theirs"};
    g_autoptr(GString) message = g_string_new(subject);
    g_autoptr(json_t) fields = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++) {
        g_autofree char *shown = values[i] ? text_excerpt(values[i], strlen(values[i])) : NULL;
        g_string_append_printf(message, shown ? "%s%s \"%s\"" : "%s%s %s", i ? ", " : ": ",
                               SIDES[i], shown ?: absent);
        json_object_set_new(fields, SIDES[i], value_to_json(values[i]));
    }
    json_t *problem = problems_add(conflicts, line, column, "%s%s%s", message->str,
                                   reason ? ": " : "", reason ?: "");
    json_object_update(problem, fields);
    return problem;
}

void conflicts_add_cell(Problems *conflicts, const CellConflict *conflict)
{
    if (conflicts->count >= PROBLEMS_LISTED) {
        conflicts->count++;
        return;
    }
    /* The other side's times may be finer. */
    g_autoptr(Schema) schema = schema_copy(conflict->schema);
    int64_t at = conflict->block->times[conflict->row];
    schema->time.precision = MAX(schema->time.precision, time_precision_of(&schema->time, at));
    g_autofree char *key = key_describe(schema, conflict->block, conflict->row);
    g_autofree char *subject = g_strconcat("conflict at ", key, NULL);
    g_autofree char *base = conflict->base ? cell_dup(*conflict->base) : NULL;
    g_autofree char *ours = conflict->ours ? cell_dup(*conflict->ours) : NULL;
    g_autofree char *theirs = conflict->theirs ? cell_dup(*conflict->theirs) : NULL;
    json_t *problem =
        conflicts_add(conflicts, conflict->line, conflict->column, subject,
                      (const char *[]){base, ours, theirs}, "has no such row", conflict->reason);

    json_t *keys = json_object();
    for (size_t i = 0; i < schema->key_count; i++) {
        size_t column = schema->keys[i];
        g_autofree char *value =
            cell_dup(vector_get(&conflict->block->columns[column], conflict->row));
        json_object_set_new(keys, schema->columns[column].name, value_to_json(value));
    }
    g_autofree char *time = schema->time_name ? time_dup(&schema->time, at) : NULL;
    json_object_update_new(problem, json_pack("{ss ss? so}", "conflict",
                                              base && !(ours && theirs) ? "row" : "cell", "time",
                                              time, "keys", keys));
}

void conflicts_add_column(Problems *conflicts, const char *column, const char *aspect,
                          const char *base, const char *ours, const char *theirs,
                          const char *advice)
{
    g_autofree char *subject = g_strconcat("conflict in the ", aspect, NULL);
    json_t *problem = conflicts_add(conflicts, 0, column, subject,
                                    (const char *[]){base, ours, theirs}, "has none", advice);
    json_object_set_new(problem, "conflict", json_string(aspect));
}
