#include "store/output/delta/table.h"

enum {
    /* The protocol's first versions, and those from which it lists features by name. */
    READER_BASIC = 1,
    WRITER_BASIC = 2,
    READER_LISTING = 3,
    WRITER_LISTING = 7,
};

static const char WALL_TIME_FEATURE[] = "timestampNtz";
static const char *const KNOWN_FEATURES[] = {"appendOnly", "invariants", WALL_TIME_FEATURE, NULL};

char *delta_name_data_file(unsigned number)
{
    g_autofree char *id = g_uuid_string_random();
    return g_strdup_printf("part-%05u-%s.zstd.parquet", number, id);
}

/* Another first export may be under way, or may have been killed. */
static bool is_expected_name(const char *name)
{
    return name[0] == '.' || g_str_equal(name, "lost+found/") ||
           g_regex_match_simple("^part-\\d+-[0-9a-f-]{36}\\.zstd\\.parquet$", name, G_REGEX_RAW, 0);
}

/* An engine's VACUUM deletes every file that the log does not name. */
static bool check_unused(const DeltaTable *table, GError **error)
{
    g_auto(GStrv) names = remote_list(table->log.remote, "", NULL, error);
    if (!names || g_strv_contains((const char *const *)names, DELTA_LOG_FOLDER "/"))
        return names;
    for (char **name = names; *name; name++)
        if (!is_expected_name(*name))
            return fail(error, ERROR_NOT_EMPTY, "%s is neither empty nor a Delta table",
                        table->location);
    return true;
}

static bool find_columns(DeltaTable *table, GError **error)
{
    const char *text = json_string_value(json_object_get(table->log.metadata, "schemaString"));
    g_autoptr(json_t) schema = text ? json_loads(text, 0, NULL) : NULL;
    table->columns = json_incref(json_object_get(schema, "fields"));
    bool whole = table->log.protocol && json_is_array(table->columns);
    for (size_t i = 0; i < json_array_size(table->columns); i++)
        whole &= json_is_string(json_object_get(json_array_get(table->columns, i), "name"));
    return whole ||
           fail(error, ERROR_DAMAGED, "%s: the log has no protocol or no schema", table->location);
}

static bool refuse_use(const DeltaTable *table, const char *what, GError **error)
{
    return fail(error, ERROR_REFUSED,
                "%s: the table uses %s, which seriesfs cannot write; export to a new directory",
                table->location, what);
}

static json_int_t protocol_version(const DeltaTable *table, const char *name)
{
    return json_integer_value(json_object_get(table->log.protocol, name));
}

static bool check_protocol(const DeltaTable *table, GError **error)
{
    json_int_t reader = protocol_version(table, "minReaderVersion");
    json_int_t writer = protocol_version(table, "minWriterVersion");
    if ((reader > READER_BASIC && reader != READER_LISTING) ||
        (writer > WRITER_BASIC && writer != WRITER_LISTING)) {
        g_autofree char *what =
            g_strdup_printf("reader version %lld and writer version %lld", reader, writer);
        return refuse_use(table, what, error);
    }

    /* A reader's feature is always listed for writers too. */
    json_t *features = json_object_get(table->log.protocol, "writerFeatures");
    for (size_t i = 0; i < json_array_size(features); i++) {
        const char *feature = json_string_value(json_array_get(features, i));
        if (feature && !g_strv_contains(KNOWN_FEATURES, feature))
            return refuse_use(table, feature, error);
    }
    return true;
}

static bool check_metadata(const DeltaTable *table, GError **error)
{
    if (json_array_size(json_object_get(table->log.metadata, "partitionColumns")))
        return refuse_use(table, "partitions", error);
    for (size_t i = 0; i < json_array_size(table->columns); i++) {
        json_t *notes = json_object_get(json_array_get(table->columns, i), "metadata");
        if (json_object_get(notes, "delta.invariants") ||
            json_object_get(notes, "__CHAR_VARCHAR_TYPE_STRING"))
            return refuse_use(table, "constraints on its columns", error);
    }
    return true;
}

DeltaTable *delta_table_open(Remote *remote, const char *scratch_directory, GError **error)
{
    g_autoptr(DeltaTable) table = g_new0(DeltaTable, 1);
    table->location = remote_location(remote);
    if (!delta_log_read(&table->log, remote, scratch_directory, error))
        return NULL;
    bool usable = table->log.version < 0
                      ? check_unused(table, error)
                      : find_columns(table, error) && check_protocol(table, error) &&
                            check_metadata(table, error);
    return usable ? g_steal_pointer(&table) : NULL;
}

void delta_table_free(DeltaTable *table)
{
    delta_log_clear(&table->log);
    json_decref(table->columns);
    g_free(table);
}

bool delta_table_is_append_only(const DeltaTable *table)
{
    const char *value = delta_log_setting(&table->log, "delta.appendOnly");
    return value && g_ascii_strcasecmp(value, "true") == 0;
}

/* Whether an element of @array, or its @member if that is given, is @text. */
static bool array_has(json_t *array, const char *member, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *element = json_array_get(array, i);
        if (!g_strcmp0(json_string_value(member ? json_object_get(element, member) : element),
                       text))
            return true;
    }
    return false;
}

/* The least that @columns need, so that the most engines can read them. NULL if it is in place. */
static json_t *protocol_for(const DeltaTable *table, json_t *columns)
{
    json_t *listed = json_object_get(table->log.protocol, "writerFeatures");
    if (array_has(listed, NULL, WALL_TIME_FEATURE))
        return NULL;
    if (!array_has(columns, "type", "timestamp_ntz"))
        return table->log.protocol ? NULL
                                   : json_pack("{si si}", "minReaderVersion", READER_BASIC,
                                               "minWriterVersion", WRITER_BASIC);

    /* Writer version 2 implies two features, which an upgrade must keep. */
    json_t *features = json_is_array(listed) ? json_copy(listed)
                       : table->log.protocol ? json_pack("[ss]", "appendOnly", "invariants")
                                             : json_array();
    json_array_append_new(features, json_string(WALL_TIME_FEATURE));
    return json_pack("{si si s[s] so}", "minReaderVersion", READER_LISTING, "minWriterVersion",
                     WRITER_LISTING, "readerFeatures", WALL_TIME_FEATURE, "writerFeatures",
                     features);
}

static json_t *metadata_for(const DeltaTable *table, json_t *columns)
{
    g_autofree char *id = g_uuid_string_random();
    json_t *metadata =
        table->log.metadata
            ? json_copy(table->log.metadata)
            : json_pack("{ss s{ss s{}} s[] s{} sI}", "id", id, "format", "provider", "parquet",
                        "options", "partitionColumns", "configuration", "createdTime", delta_now());
    g_autoptr(json_t) schema = json_pack("{ss sO}", "type", "struct", "fields", columns);
    g_autofree char *text = json_dumps(schema, JSON_COMPACT);
    json_object_set_new(metadata, "schemaString", json_string(text));
    return metadata;
}

void delta_table_set_columns(const DeltaTable *table, json_t *columns, json_t *actions)
{
    if (json_equal(table->columns, columns))
        return;
    json_t *protocol = protocol_for(table, columns);
    if (protocol)
        json_array_append_new(actions, json_pack("{so}", "protocol", protocol));
    json_array_append_new(actions, json_pack("{so}", "metaData", metadata_for(table, columns)));
}
