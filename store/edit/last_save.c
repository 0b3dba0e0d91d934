/*
 * The memo is a JSON list of saves with the rows as chunks in Base64, and then "@" and the time.
 * A forgotten save keeps only its saver, and a forgotten copy an empty memo. The oldest of those
 * go too, and the horizon is the newest version that any of them was made from.
 */
#include "store/edit/last_save.h"

#include <inttypes.h>
#include <xxhash.h>

#include "store/chunk/chunk.h"
#include "store/db/memo_age.h"
#include "store/db/memo_names.h"

#define HORIZON_MEMO "save_horizon"

enum {
    COPIES_KEPT = 256,
    SAVERS_KEPT = 8,     /* of each copy */
    MARKERS_KEPT = 1024, /* of forgotten copies, and of each copy's savers */
};

Signature signature_of(const Properties *properties, const char *user, const char *file_name,
                       int64_t window)
{
    g_autofree char *saver = g_strjoin("\n", user, file_name, properties->saved_by, NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) at = g_date_time_new_from_iso8601(properties->saved_at ?: "", utc);
    /* LibreOffice may be set to leave the time as it was, or to leave it out and count nothing. */
    return (Signature){
        (int64_t)(XXH3_64bits(saver, strlen(saver)) >> 1), window, at ? properties->revision : 0,
        at && g_date_time_to_unix(at) == SHEET_CREATED_SECONDS && !properties->saved_by};
}

void succession_clear(Succession *succession)
{
    edits_clear(&succession->edits);
    g_clear_pointer(&succession->memo, g_free);
    g_clear_pointer(&succession->doubt, g_free);
}

/* A user can change the path in the comment, and saves with other columns cannot be compared. */
char *last_save_name(const Imprint *imprint)
{
    return *imprint->copy ? g_strdup_printf(SAVE_MEMOS "%" PRId64 "/%s/%s", imprint->version,
                                            imprint->copy, imprint->selectors)
                          : NULL;
}

static json_t *bytes_to_json(const void *bytes, size_t size)
{
    g_autofree char *text = g_base64_encode(bytes, size);
    return json_string(text);
}

static GBytes *bytes_from_json(const json_t *text)
{
    size_t size;
    void *bytes = g_base64_decode(json_string_value(text) ?: "", &size);
    return g_bytes_new_take(bytes, size);
}

static json_t *rows_to_json(const Schema *schema, const Block *rows)
{
    json_t *chunks = json_array();
    size_t limit = block_row_limit(rows->count);
    for (size_t first = 0; first < rows->rows; first += limit) {
        g_autoptr(Block) slice = block_slice(rows, first, MIN(limit, rows->rows - first));
        g_autoptr(GBytes) chunk = chunk_encode(schema, slice);
        json_array_append_new(
            chunks, bytes_to_json(g_bytes_get_data(chunk, NULL), g_bytes_get_size(chunk)));
    }
    return chunks;
}

static Block *rows_from_json(const Schema *schema, const json_t *chunks, GError **error)
{
    g_autoptr(Block) rows = block_new(schema->count, 0);
    for (size_t i = 0; i < json_array_size(chunks); i++) {
        g_autoptr(GBytes) chunk = bytes_from_json(json_array_get(chunks, i));
        g_autoptr(Block) slice = chunk_decode(chunk, schema, NULL, error);
        if (!slice)
            return NULL;
        block_append(rows, slice, 0, slice->rows);
    }
    return g_steal_pointer(&rows);
}

static json_t *save_to_json(const Edits *edits, Signature signature)
{
    g_autofree char *schema = schema_to_json(edits->schema);
    return json_pack("{sI sI sI so so so}", "saver", (json_int_t)signature.saver, "window",
                     (json_int_t)signature.window, "revision", (json_int_t)signature.revision,
                     "schema", bytes_to_json(schema, strlen(schema)), "before",
                     rows_to_json(edits->schema, edits->before), "after",
                     rows_to_json(edits->schema, edits->after));
}

static int64_t save_get(const json_t *save, const char *key)
{
    return json_integer_value(json_object_get(save, key));
}

/* The new save comes first, in place of its saver's last one. Too many savers forget the copy. */
static char *memo_with_save(const json_t *saves, const Edits *edits, Signature signature)
{
    g_autoptr(json_t) kept = json_pack("[o]", save_to_json(edits, signature));
    for (size_t i = 0; i < json_array_size(saves); i++) {
        json_t *save = json_array_get(saves, i);
        json_int_t saver = save_get(save, "saver");
        if (saver != signature.saver)
            json_array_append_new(kept, json_array_size(kept) < SAVERS_KEPT
                                            ? json_incref(save)
                                            : json_pack("{sI}", "saver", saver));
    }
    if (json_array_size(kept) > MARKERS_KEPT)
        return g_strdup("");
    g_autofree char *text = json_dumps(kept, JSON_COMPACT);
    return g_strdup_printf("%s@%" PRId64, text, g_get_real_time());
}

static bool edits_from_json(const json_t *save, Edits *edits, GError **error)
{
    g_autoptr(GBytes) bytes = bytes_from_json(json_object_get(save, "schema"));
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    const Schema *schema = edits->schema = schema_from_json(text, error);
    return schema &&
           (edits->before = rows_from_json(schema, json_object_get(save, "before"), error)) &&
           (edits->after = rows_from_json(schema, json_object_get(save, "after"), error));
}

static bool is_next_of_window(const json_t *last, Signature next)
{
    int64_t revision = save_get(last, "revision");
    return next.window && next.window == save_get(last, "window") &&
           (!revision || next.revision > revision);
}

static Edits edits_ref(const Edits *edits)
{
    return (Edits){schema_ref(edits->schema), block_ref(edits->before), block_ref(edits->after)};
}

/* Holds @edits against the save @last, and sets the doubt if they take any of that back. */
static bool hold_against(const json_t *last, const Edits *edits, Succession *succession,
                         GError **error)
{
    g_auto(Edits) earlier = {0};
    if (!edits_from_json(last, &earlier, error))
        return false;
    succession->edits = edits_between(&earlier, edits);
    succession->doubt = edits_describe_undone(&earlier, &succession->edits);
    return true;
}

static const json_t *save_by(const json_t *saves, int64_t saver)
{
    for (size_t i = 0; i < json_array_size(saves); i++)
        if (save_get(json_array_get(saves, i), "saver") == saver)
            return json_array_get(saves, i);
    return NULL;
}

bool last_save_follow(const char *last, const Edits *edits, Signature signature,
                      Succession *succession, GError **error)
{
    g_autoptr(json_t) saves = last ? json_loads(last, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const json_t *own = save_by(saves, signature.saver), *newest = json_array_get(saves, 0);
    bool is_forgotten = (last && !*last) || (own && !json_object_get(own, "schema"));
    if (edits_are_none(edits) && (signature.is_as_made || (!own && !is_forgotten))) {
        succession->edits = edits_ref(edits);
        succession->is_rival = newest != NULL;
        return true;
    }
    if (is_forgotten)
        return fail(error, ERROR_REFUSED,
                    "this workbook was saved before, but that save is no longer remembered, so its "
                    "edits cannot be told: open edit/data.xlsx anew, and repeat the newest ones");
    if (newest && !hold_against(own ?: newest, edits, succession, error))
        return false;
    if (own && is_next_of_window(own, signature))
        g_clear_pointer(&succession->doubt, g_free);
    /* A new saver goes on from the newest save only if it has all of that one's edits. */
    if (!own && (!newest || succession->doubt)) {
        succession_clear(succession);
        *succession = (Succession){edits_ref(edits), .is_rival = newest != NULL};
    }
    succession->memo = memo_with_save(saves, edits, signature);
    return true;
}

bool last_saves_horizon(Store *store, int64_t dataset, int64_t *version, GError **error)
{
    g_autofree char *text = NULL;
    bool is_read = memo_get(store, dataset, HORIZON_MEMO, &text, error);
    *version = g_ascii_strtoll(text ?: "0", NULL, 10);
    return is_read;
}

static int64_t name_version(const char *name)
{
    return g_ascii_strtoll(name + strlen(SAVE_MEMOS), NULL, 10);
}

static int name_compare(const void *a, const void *b)
{
    int64_t first = name_version(*(char *const *)a), second = name_version(*(char *const *)b);
    return (first > second) - (first < second);
}

static bool markers_trim(Store *store, int64_t dataset, GError **error)
{
    g_autoptr(GHashTable) markers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!memos_load_lacking(store, dataset, SAVE_MEMOS, "@", markers, error))
        return false;
    guint count;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(markers, &count);
    if (count <= MARKERS_KEPT)
        return true;
    qsort(names, count, sizeof *names, name_compare);
    int64_t horizon;
    if (!last_saves_horizon(store, dataset, &horizon, error))
        return false;
    for (guint i = 0; i < count - MARKERS_KEPT; i++) {
        horizon = MAX(horizon, name_version(names[i]));
        if (!memo_set(store, dataset, names[i], NULL, error))
            return false;
    }
    g_autofree char *text = g_strdup_printf("%" PRId64, horizon);
    return memo_set(store, dataset, HORIZON_MEMO, text, error);
}

bool last_saves_trim(Store *store, int64_t dataset, GError **error)
{
    return memos_empty_oldest(store, dataset, SAVE_MEMOS, COPIES_KEPT, error) &&
           markers_trim(store, dataset, error);
}
