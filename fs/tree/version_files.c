/* Prints data.csv, a section for the header and one for each segment, and info.json. */
#include "fs/tree/version_files.h"

#include "fs/tree/printed.h"
#include "store/db/log.h"
#include "store/output/csv.h"
#include "store/select/snapshot.h"

static bool data_print(void *data, size_t index, GString *out, GError **error)
{
    const Snapshot *snapshot = data;
    const Schema *schema = snapshot->version->schema;
    if (index == 0) {
        csv_print_header(out, schema);
        return true;
    }
    const Segment *segment = snapshot->segments->pdata[index - 1];
    g_autoptr(Block) block = segment_read(snapshot->store, segment, schema, NULL, error);
    if (block)
        csv_print_rows(out, schema, block);
    return block != NULL;
}

Content *data_csv_open(Store *store, int64_t dataset, int64_t number, GError **error)
{
    Snapshot *snapshot = snapshot_open(store, dataset, number, error);
    if (!snapshot)
        return NULL;
    const Schema *schema = snapshot->version->schema;
    GArray *ends = g_array_new(false, false, sizeof(int64_t));
    int64_t end = schema_header_bytes(schema);
    g_array_append_val(ends, end);
    for (guint i = 0; i < snapshot->segments->len; i++) {
        const Segment *segment = snapshot->segments->pdata[i];
        end += schema_rows_bytes(schema, segment->rows, segment->cell_bytes);
        g_array_append_val(ends, end);
    }
    return content_of_sections(ends, data_print, snapshot, (GDestroyNotify)snapshot_unref);
}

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
        json_array_append_new(columns, json_pack("{ss ss}", "name", column->name, "type",
                                                 column_type_name(column->type)));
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

char *info_json_print(Store *store, const Version *version, GError **error)
{
    g_autoptr(LogEntry) entry = log_load(store, version->dataset, version->log, error);
    if (!entry)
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
    };
    g_autoptr(json_t) info = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(info, fields[i].name, fields[i].value);
    g_autofree char *text = json_dumps(info, JSON_INDENT(2));
    return g_strconcat(text, "\n", NULL);
}
