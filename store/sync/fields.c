#include "store/sync/fields.h"

#include <inttypes.h>

#include "store/change/apply_settings.h"
#include "store/db/identity.h"
#include "store/db/memo_age.h"
#include "store/db/retraction.h"
#include "store/db/tag.h"
#include "store/table/settings_ini.h"

#define SETTING "setting/" /* then KEY/SECTION */
#define TAG "tag/"
#define RETRACTION "retraction/"
#define MEMO "memo/"
#define ORIGIN "origin"

/*
 * By how their names begin. The others are about one machine's files and servers. Above all, no
 * remote may choose what the next `pull` reads.
 */
static const char *const SHARED_MEMOS[] = {"spellings", "frame", "sources/"};

static const char *after_prefix(const char *name, const char *prefix)
{
    return g_str_has_prefix(name, prefix) ? name + strlen(prefix) : NULL;
}

/* Takes @name and @value. */
static void field_put(json_t *fields, char *name, char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    json_object_set_new(fields, name, json_string(valid));
    g_free(name);
    g_free(value);
}

static void settings_put(json_t *fields, const Settings *settings)
{
    g_autofree char *text = settings_print(settings, false);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *section = "";
    for (char **line = lines; *line; line++) {
        const char *equals = strstr(*line, " = ");
        if (**line == '[') {
            (*line)[strlen(*line) - 1] = '\0';
            section = *line + 1;
        } else if (equals) {
            field_put(fields,
                      g_strdup_printf(SETTING "%.*s/%s", (int)(equals - *line), *line, section),
                      g_strdup(equals + strlen(" = ")));
        }
    }
}

static Settings *settings_get_all(json_t *fields, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *name;
    json_t *value;
    json_object_foreach(fields, name, value) {
        const char *key = after_prefix(name, SETTING), *slash = key ? strchr(key, '/') : NULL;
        if (slash)
            g_string_append_printf(text, "[%s]\n%.*s = %s\n", slash + 1, (int)(slash - key), key,
                                   json_string_value(value) ?: "");
    }
    return settings_parse_stored(text->str, error);
}

static bool memos_put(json_t *fields, Store *store, int64_t dataset, GError **error)
{
    g_autoptr(GHashTable) memos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(SHARED_MEMOS); i++)
        if (!memos_load(store, dataset, SHARED_MEMOS[i], memos, error))
            return false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, memos);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);)
        field_put(fields, g_strconcat(MEMO, name, NULL), g_strdup(value));
    return true;
}

json_t *fields_load(Store *store, const Dataset *dataset, GError **error)
{
    g_autoptr(json_t) fields = json_object();
    Identity identity;
    g_autoptr(GPtrArray) tags = tag_list(store, dataset->id, error);
    g_autoptr(GArray) retractions = tags ? retraction_records(store, dataset->id, error) : NULL;
    if (!retractions || !identity_load(store, dataset->id, &identity, error) ||
        !memos_put(fields, store, dataset->id, error))
        return NULL;
    settings_put(fields, dataset->settings);
    for (size_t i = 0; i < tags->len; i++) {
        const Tag *tag = tags->pdata[i];
        field_put(fields, g_strconcat(TAG, tag->name, NULL),
                  g_strdup_printf("%" PRId64, tag->version));
    }
    for (size_t i = 0; i < retractions->len; i++) {
        RetractionRecord record = g_array_index(retractions, RetractionRecord, i);
        field_put(fields, g_strdup_printf(RETRACTION "%" PRId64, record.version),
                  g_strdup_printf("%" PRId64 " %" PRId64, record.made, record.head));
    }
    g_autofree char *hash = sha256_print(identity.origin.hash);
    if (identity.origin.version && *identity.origin.uuid.text)
        field_put(fields, g_strdup(ORIGIN),
                  g_strdup_printf("%s %" PRId64 " %s", identity.origin.uuid.text,
                                  identity.origin.version, hash));
    return g_steal_pointer(&fields);
}

bool field_fail_malformed(const char *name, GError **error)
{
    return fail(error, ERROR_DAMAGED, "the remote's \"%s\" is malformed", name);
}

static bool number_parse(const char *text, int64_t least, int64_t most, int64_t *number)
{
    return least <= most && g_ascii_string_to_signed(text, 10, least, most, number, NULL);
}

static bool origin_store(Store *store, int64_t dataset, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 3);
    Identity identity;
    if (!identity_load(store, dataset, &identity, error))
        return false;
    if (g_strv_length(words) != 3 || !g_uuid_string_is_valid(words[0]) ||
        !number_parse(words[1], 1, INT64_MAX, &identity.origin.version) ||
        !sha256_parse(words[2], &identity.origin.hash))
        return field_fail_malformed(ORIGIN, error);
    g_strlcpy(identity.origin.uuid.text, words[0], sizeof identity.origin.uuid.text);
    return identity_store(store, dataset, &identity, error);
}

static bool retraction_store(Store *store, const Dataset *dataset, const char *name,
                             const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 2);
    RetractionRecord record;
    if (g_strv_length(words) != 2 || !number_parse(words[1], 1, dataset->head, &record.head) ||
        !number_parse(words[0], 0, record.head, &record.made) ||
        !number_parse(after_prefix(name, RETRACTION), 1, record.head, &record.version))
        return field_fail_malformed(name, error);
    return retraction_adopt(store, dataset->id, record, error);
}

/* @text is NULL if the field is gone. One that this release does not know is refused. */
static bool field_store(Store *store, const Dataset *dataset, const char *name, const char *text,
                        GError **error)
{
    const char *tag = after_prefix(name, TAG), *memo = after_prefix(name, MEMO);
    int64_t version = 0;
    if (tag && (!text || number_parse(text, 1, dataset->head, &version)))
        return tag_adopt(store, dataset->id, tag, version, error);
    for (size_t i = 0; memo && i < G_N_ELEMENTS(SHARED_MEMOS); i++)
        if (g_str_has_prefix(memo, SHARED_MEMOS[i]))
            return memo_set(store, dataset->id, memo, text, error);
    if (text && g_str_has_prefix(name, RETRACTION))
        return retraction_store(store, dataset, name, text, error);
    if (text && g_str_equal(name, ORIGIN))
        return origin_store(store, dataset->id, text, error);
    return g_str_has_prefix(name, SETTING) || field_fail_malformed(name, error);
}

bool fields_store(Store *store, int64_t id, json_t *before, json_t *after, GError **error)
{
    g_autoptr(Dataset) dataset = dataset_load(store, id, error);
    if (!dataset)
        return false;
    g_autoptr(json_t) changes = fields_diff(before, after);
    const char *name;
    json_t *value;
    json_object_foreach(changes, name, value)
        if (!field_store(store, dataset, name, json_string_value(value), error))
            return false;
    if (fields_have_same_settings(before, after))
        return true;
    g_autoptr(Settings) settings = settings_get_all(after, error);
    if (!settings)
        g_prefix_error(error, "the remote's settings: ");
    return settings && dataset_set_settings(store, id, settings, error);
}

bool field_equal(const json_t *a, const json_t *b)
{
    return g_strcmp0(json_string_value(a), json_string_value(b)) == 0;
}

json_t *fields_diff(json_t *before, json_t *after)
{
    json_t *changes = json_object(), *value;
    const char *name;
    json_object_foreach(after, name, value)
        if (!field_equal(json_object_get(before, name), value))
            json_object_set(changes, name, value);
    json_object_foreach(before, name, value)
        if (!json_object_get(after, name))
            json_object_set_new(changes, name, json_null());
    return changes;
}

void fields_set(json_t *fields, const char *name, json_t *value)
{
    if (json_is_string(value))
        json_object_set(fields, name, value);
    else
        json_object_del(fields, name);
}

int64_t field_version(const char *name, const json_t *value)
{
    const char *text = json_string_value(value) ?: "", *space = strchr(text, ' ');
    int64_t version;
    return (g_str_has_prefix(name, TAG) || g_str_has_prefix(name, RETRACTION)) &&
                   number_parse(space ? space + 1 : text, 1, INT64_MAX, &version)
               ? version
               : 0;
}

bool field_needs_pruned(Store *store, int64_t dataset, const char *name, const json_t *value)
{
    int64_t version = g_str_has_prefix(name, TAG) ? field_version(name, value) : 0;
    return version && version_is_pruned(store, dataset, version);
}

char *field_title(const char *name)
{
    const char *tag = after_prefix(name, TAG), *key = after_prefix(name, SETTING);
    if (key)
        return g_strdup_printf("the setting %.*s", (int)strcspn(key, "/"), key);
    return tag ? g_strconcat("the tag ", tag, NULL) : NULL;
}

bool fields_take_settings(json_t *fields, json_t *model, Schema *schema)
{
    g_autoptr(Settings) settings = settings_get_all(model, NULL);
    if (!settings)
        return false;
    g_autoptr(GString) notes = g_string_new(NULL);
    /* A draft owns its schema, and may exchange it. */
    Draft draft = {
        .schema = schema ? schema_ref(schema) : NULL, .settings = settings, .notes = notes};
    draft_follow_schema(&draft);
    schema_unref(draft.schema);
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(fields, next, name, value) if (g_str_has_prefix(name, SETTING))
        json_object_del(fields, name);
    settings_put(fields, settings);
    return true;
}

bool fields_have_origin(const json_t *fields)
{
    return json_object_get(fields, ORIGIN);
}

bool fields_have_same_settings(json_t *a, json_t *b)
{
    g_autoptr(json_t) changes = fields_diff(a, b);
    for (void *at = json_object_iter(changes); at; at = json_object_iter_next(changes, at))
        if (g_str_has_prefix(json_object_iter_key(at), SETTING))
            return false;
    return true;
}
