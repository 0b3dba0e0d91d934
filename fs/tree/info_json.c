#include "fs/tree/info_json.h"

#include "store/db/identity.h"
#include "store/db/log.h"
#include "store/table/unit.h"

static json_t *time_to_json(const TimeFormat *format, int64_t time)
{
    g_autofree char *text = time_dup(format, time);
    return json_string(text);
}

/* Null where the version has no times. */
static json_t *row_time_to_json(const Version *version, int64_t time)
{
    const Schema *schema = version->schema;
    return schema->time_name && version->rows ? time_to_json(&schema->time, time) : json_null();
}

static json_t *columns_to_json(const Schema *schema)
{
    json_t *columns = json_array();
    if (schema->time_name)
        json_array_append_new(columns,
                              json_pack("{ss ss}", "name", schema->time_name, "type", "time"));
    for (size_t i = 0; i < schema->count; i++) {
        const Column *column = &schema->columns[i];
        json_array_append_new(columns,
                              json_pack("{ss ss ss*}", "name", column->name, "type",
                                        type_name(column->type), "unit", column_unit(column)));
    }
    return columns;
}

static json_t *keys_to_json(const Schema *schema)
{
    json_t *keys = json_array();
    for (size_t i = 0; i < schema->key_count; i++)
        json_array_append_new(keys, json_string(schema->columns[schema->keys[i]].name));
    return keys;
}

static json_t *uuid_to_json(const Uuid *uuid)
{
    return *uuid->text ? json_string(uuid->text) : json_null();
}

static json_t *hash_to_json(Sha256 hash)
{
    g_autofree char *text = sha256_print(hash);
    return sha256_is_set(hash) ? json_string(text) : json_null();
}

static json_t *origin_to_json(const Identity *identity)
{
    if (!identity->origin.version)
        return json_null();
    return json_pack("{so sI so}", "uuid", uuid_to_json(&identity->origin.uuid), "version",
                     (json_int_t)identity->origin.version, "hash",
                     hash_to_json(identity->origin.hash));
}

char *info_json_print(Store *store, const Version *version, GError **error)
{
    g_autoptr(LogEntry) entry = log_load(store, version->dataset, version->log, error);
    Identity identity;
    if (!entry || !identity_load(store, version->dataset, &identity, error))
        return NULL;
    const Zone *zone = version->schema->time.zone;
    const struct {
        const char *name;
        json_t *value;
    } fields[] = {
        {"version", json_integer(version->number)},
        {"committed_at", time_to_json(&CLOCK_FORMAT, version->committed_at)},
        {"user", json_string(entry->user)},
        {"action", json_string(entry->action)},
        {"source", json_string(entry->source)},
        {"message", json_string(entry->message)},
        {"notes", json_string(entry->notes)},
        {"rows", json_integer(version->rows)},
        {"added", json_integer(entry->counts.added)},
        {"changed", json_integer(entry->counts.changed)},
        {"removed", json_integer(entry->counts.removed)},
        {"first_time", row_time_to_json(version, version->times.from)},
        {"last_time", row_time_to_json(version, version->rows ? version->times.to - 1 : 0)},
        {"timezone", zone ? json_string(zone_name(zone)) : json_null()},
        {"keys", keys_to_json(version->schema)},
        {"columns", columns_to_json(version->schema)},
        {"uuid", uuid_to_json(&identity.uuid)},
        {"hash", hash_to_json(version->hash)},
        {"cloned_from", origin_to_json(&identity)},
    };
    g_autoptr(json_t) info = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(info, fields[i].name, fields[i].value);
    g_autofree char *text = json_dumps(info, JSON_INDENT(2));
    return g_strconcat(text, "\n", NULL);
}
