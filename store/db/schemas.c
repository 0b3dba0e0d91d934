#include "store/db/schemas.h"

#include <pthread.h>
#include <xxhash.h>

#include "store/db/query.h"

/* A schema's id is the hash of its text, so a parsed one serves any version of any store. */
enum {
    SCHEMAS_KEPT = 32
};
static struct {
    int64_t id;
    Schema *schema;
} kept[SCHEMAS_KEPT];
static pthread_mutex_t kept_lock = PTHREAD_MUTEX_INITIALIZER;

static int64_t schema_id(const char *json)
{
    return (int64_t)XXH3_64bits(json, strlen(json));
}

char *schema_load_json(Store *store, int64_t id, GError **error)
{
    g_auto(Query) query =
        query_start(store, "SELECT json FROM schemas WHERE id = ?", PARAMS(INT(id)));
    if (query_step(&query) && schema_id(query_text(&query, 0)) == id)
        return g_strdup(query_text(&query, 0));
    if (query_check(&query, error))
        error_set(error, ERROR_DAMAGED, "a stored schema is missing or damaged");
    return NULL;
}

static Schema *schema_read(Store *store, int64_t id, GError **error)
{
    g_autofree char *json = schema_load_json(store, id, error);
    return json ? schema_from_json(json, error) : NULL;
}

Schema *schema_load(Store *store, int64_t id, GError **error)
{
    size_t slot = (uint64_t)id % SCHEMAS_KEPT;
    pthread_mutex_lock(&kept_lock);
    Schema *schema =
        kept[slot].schema && kept[slot].id == id ? schema_ref(kept[slot].schema) : NULL;
    pthread_mutex_unlock(&kept_lock);
    if (schema || !(schema = schema_read(store, id, error)))
        return schema;

    pthread_mutex_lock(&kept_lock);
    schema_unref(kept[slot].schema);
    kept[slot].schema = schema_ref(schema);
    kept[slot].id = id;
    pthread_mutex_unlock(&kept_lock);
    return schema;
}

static bool json_store(Store *store, const char *json, int64_t *id, GError **error)
{
    *id = schema_id(json);
    return query_write(store,
                       "INSERT INTO schemas (id, json) VALUES (?1, ?2)"
                       " ON CONFLICT DO UPDATE SET json = ?2 WHERE json != ?2",
                       PARAMS(INT(*id), TEXT(json)), error);
}

bool schema_store(Store *store, const Schema *schema, int64_t *id, GError **error)
{
    g_autofree char *json = schema_to_json(schema);
    return json_store(store, json, id, error);
}

bool schema_adopt(Store *store, const char *json, int64_t *id, GError **error)
{
    g_autofree char *stored = schema_load_json(store, schema_id(json), NULL);
    if (stored && !g_str_equal(stored, json))
        return fail(error, ERROR_DAMAGED, "a schema has the hash of another");
    return json_store(store, json, id, error);
}
