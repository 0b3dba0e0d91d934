/* The memo is JSON with the rows as chunks in Base64, and then "@" and the time. */
#include "store/edit/last_save.h"

#include <inttypes.h>
#include <xxhash.h>

#include "store/chunk/chunk.h"
#include "store/db/memo_age.h"
#include "store/db/upkeep.h"

enum {
    COPIES_KEPT = 256
};

Signature signature_of(const Properties *properties, const char *user, const char *file_name)
{
    g_autofree char *saver = g_strjoin("\n", user, file_name, properties->saved_by, NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) at = g_date_time_new_from_iso8601(properties->saved_at ?: "", utc);
    return (Signature){(int64_t)(XXH3_64bits(saver, strlen(saver)) >> 1),
                       at ? g_date_time_to_unix(at) : 0, properties->revision};
}

void succession_clear(Succession *succession)
{
    edits_clear(&succession->edits);
    g_clear_pointer(&succession->memo, g_free);
}

char *last_save_name(const Imprint *imprint)
{
    return *imprint->copy
               ? g_strdup_printf(SAVE_MEMOS "%" PRId64 "/%s", imprint->version, imprint->copy)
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

static char *memo_of(const json_t *object)
{
    g_autofree char *text = json_dumps(object, JSON_COMPACT);
    return g_strdup_printf("%s@%" PRId64, text, g_get_real_time());
}

static char *memo_of_save(const Edits *edits, Signature signature)
{
    g_autofree char *schema = schema_to_json(edits->schema);
    g_autoptr(json_t) save = json_pack(
        "{sI sI sI so so so}", "saver", (json_int_t)signature.saver, "at",
        (json_int_t)signature.at_seconds, "revision", (json_int_t)signature.revision, "schema",
        bytes_to_json(schema, strlen(schema)), "before", rows_to_json(edits->schema, edits->before),
        "after", rows_to_json(edits->schema, edits->after));
    return memo_of(save);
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

static bool may_follow(const json_t *last, Signature next, const Edits *edits)
{
    int64_t revision = json_integer_value(json_object_get(last, "revision"));
    bool is_as_made = edits_are_none(edits) && next.at_seconds == SHEET_CREATED_SECONDS;
    return next.saver == json_integer_value(json_object_get(last, "saver")) &&
           next.at_seconds >= json_integer_value(json_object_get(last, "at")) &&
           (!revision || next.revision > revision) && !is_as_made;
}

static bool edits_change_nothing(const Edits *edits)
{
    g_autoptr(Source) changes = edits_open_changes(edits);
    g_autoptr(Block) first = NULL;
    return source_next(changes, &first, NULL) && !first;
}

static Edits edits_ref(const Edits *edits)
{
    return (Edits){schema_ref(edits->schema), block_ref(edits->before), block_ref(edits->after)};
}

bool last_save_follow(const char *last, const Edits *edits, Signature signature,
                      Succession *succession, GError **error)
{
    g_autoptr(json_t) save = last ? json_loads(last, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (json_object_size(save)) {
        g_auto(Edits) earlier = {0};
        if (!edits_from_json(save, &earlier, error))
            return false;
        succession->edits = edits_between(&earlier, edits);
        bool follows = may_follow(save, signature, edits);
        if (follows)
            succession->memo = memo_of_save(edits, signature);
        if (follows || edits_change_nothing(&succession->edits))
            return true;
        edits_clear(&succession->edits);
    }
    succession->edits = edits_ref(edits);
    if (edits_are_none(edits))
        return true;
    /* An empty object marks a copy that has rivals. */
    g_autoptr(json_t) rivals = json_object();
    succession->is_rival = last != NULL;
    succession->memo = last ? memo_of(rivals) : memo_of_save(edits, signature);
    return true;
}

bool last_saves_trim(Store *store, int64_t dataset, GError **error)
{
    return memos_keep_newest(store, dataset, SAVE_MEMOS, COPIES_KEPT, error);
}
