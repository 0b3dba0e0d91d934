/*
 * The state of a table is found by replaying every commit from the first. Checkpoints only shorten
 * that for readers, so they are neither read nor written.
 */
#include "store/output/delta/table.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/file.h"

enum {
    VERSION_DIGITS = 20,
    /* The protocol's first versions, and those from which it lists features by name. */
    READER_BASIC = 1,
    WRITER_BASIC = 2,
    READER_LISTING = 3,
    WRITER_LISTING = 7,
};

static const char LOG_NAME[] = "_delta_log";
static const char WALL_TIME_FEATURE[] = "timestampNtz";
static const char *const KNOWN_FEATURES[] = {"appendOnly", "invariants", WALL_TIME_FEATURE, NULL};

json_int_t delta_now(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

static char *commit_path(const DeltaTable *table, int64_t version)
{
    return g_strdup_printf("%s/%0*" PRId64 ".json", table->log_directory, VERSION_DIGITS, version);
}

static bool make_directory(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *parent = g_path_get_dirname(path);
    if (!make_directory(parent, error))
        return false;
    if (mkdir(path, 0777) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot create %s", path);
    return file_sync_path(parent, error);
}

static bool lock_directory(DeltaTable *table, GError **error)
{
    table->lock = open(table->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (table->lock < 0)
        return fail_errno(error, "cannot open %s", table->directory);
    /* Where this fails, as on some network drives, a clash is still caught by the commit. */
    flock(table->lock, LOCK_EX);
    return true;
}

/* An engine's VACUUM deletes every file that the log does not name. */
static bool check_unused(const DeltaTable *table, GError **error)
{
    if (g_file_test(table->log_directory, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GDir) listing = g_dir_open(table->directory, 0, error);
    if (!listing)
        return false;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (name[0] != '.' && !g_str_equal(name, "lost+found"))
            return fail(error, ERROR_NOT_EMPTY, "%s is neither empty nor a Delta table",
                        table->directory);
    return true;
}

/* Goes by every file of the log, as a checkpoint may outlast the commit that it was made from. */
static bool find_version(DeltaTable *table, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(table->log_directory, 0, error);
    if (!listing)
        return false;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (strspn(name, "0123456789") == VERSION_DIGITS && name[VERSION_DIGITS] == '.')
            table->version = MAX(table->version, g_ascii_strtoll(name, NULL, 10));
    return true;
}

/* Writers differ in which characters of a path they escape. NULL if @action has no valid path. */
static char *file_key(json_t *action)
{
    return g_uri_unescape_string(json_string_value(json_object_get(action, "path")), NULL);
}

static void keep_newest(json_t **kept, json_t *action)
{
    if (!json_is_object(action))
        return;
    json_decref(*kept);
    *kept = json_incref(action);
}

static bool replay_action(DeltaTable *table, const char *line)
{
    g_autoptr(json_t) action = json_loads(line, JSON_ALLOW_NUL, NULL);
    keep_newest(&table->protocol, json_object_get(action, "protocol"));
    keep_newest(&table->metadata, json_object_get(action, "metaData"));

    json_t *add = json_object_get(action, "add"), *remove = json_object_get(action, "remove");
    if (!json_is_object(add) && !json_is_object(remove))
        return json_is_object(action);
    g_autofree char *key = file_key(json_is_object(add) ? add : remove);
    if (!key)
        return false;
    if (json_is_object(add)) {
        if (!json_object_size(json_object_get(add, "tags")))
            json_object_del(add, "stats");
        return json_object_set(table->files, key, add) == 0;
    }
    json_object_del(table->files, key);
    return true;
}

static bool replay_commit(DeltaTable *table, int64_t version, GError **error)
{
    g_autofree char *path = commit_path(table, version);
    g_autoptr(FILE) file = fopen(path, "re");
    if (!file && errno == ENOENT)
        return fail(error, ERROR_REFUSED,
                    "%s: commit %" PRId64 " is gone from the log, and seriesfs does not read "
                    "checkpoints; export to a new directory",
                    table->directory, version);
    if (!file)
        return fail_errno(error, "cannot read %s", path);

    g_autofree char *line = NULL;
    size_t room = 0;
    for (int64_t number = 1; getline(&line, &room, file) > 0; number++)
        if (*g_strstrip(line) && !replay_action(table, line))
            return fail(error, ERROR_DAMAGED, "%s:%" PRId64 ": not a Delta action", path, number);
    return !ferror(file) || fail_errno(error, "cannot read %s", path);
}

static bool replay_log(DeltaTable *table, GError **error)
{
    for (int64_t version = 0; version <= table->version; version++)
        if (!replay_commit(table, version, error))
            return false;

    const char *text = json_string_value(json_object_get(table->metadata, "schemaString"));
    g_autoptr(json_t) schema = text ? json_loads(text, 0, NULL) : NULL;
    table->columns = json_incref(json_object_get(schema, "fields"));
    bool whole = table->protocol && json_is_array(table->columns);
    for (size_t i = 0; i < json_array_size(table->columns); i++)
        whole &= json_is_string(json_object_get(json_array_get(table->columns, i), "name"));
    return whole ||
           fail(error, ERROR_DAMAGED, "%s: the log has no protocol or no schema", table->directory);
}

static bool refuse_use(const DeltaTable *table, const char *what, GError **error)
{
    return fail(error, ERROR_REFUSED,
                "%s: the table uses %s, which seriesfs cannot write; export to a new directory",
                table->directory, what);
}

static json_int_t protocol_version(const DeltaTable *table, const char *name)
{
    return json_integer_value(json_object_get(table->protocol, name));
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
    json_t *features = json_object_get(table->protocol, "writerFeatures");
    for (size_t i = 0; i < json_array_size(features); i++) {
        const char *feature = json_string_value(json_array_get(features, i));
        if (feature && !g_strv_contains(KNOWN_FEATURES, feature))
            return refuse_use(table, feature, error);
    }
    return true;
}

static bool check_metadata(const DeltaTable *table, GError **error)
{
    if (json_array_size(json_object_get(table->metadata, "partitionColumns")))
        return refuse_use(table, "partitions", error);
    for (size_t i = 0; i < json_array_size(table->columns); i++) {
        json_t *notes = json_object_get(json_array_get(table->columns, i), "metadata");
        if (json_object_get(notes, "delta.invariants") ||
            json_object_get(notes, "__CHAR_VARCHAR_TYPE_STRING"))
            return refuse_use(table, "constraints on its columns", error);
    }
    return true;
}

DeltaTable *delta_table_open(const char *directory, GError **error)
{
    g_autoptr(DeltaTable) table = g_new(DeltaTable, 1);
    *table = (DeltaTable){.directory = g_strdup(directory),
                          .log_directory = g_build_filename(directory, LOG_NAME, NULL),
                          .lock = -1,
                          .version = -1,
                          .files = json_object()};
    if (!make_directory(directory, error) || !lock_directory(table, error) ||
        !check_unused(table, error) || !make_directory(table->log_directory, error) ||
        !find_version(table, error))
        return NULL;
    if (table->version >= 0 &&
        !(replay_log(table, error) && check_protocol(table, error) && check_metadata(table, error)))
        return NULL;
    return g_steal_pointer(&table);
}

void delta_table_free(DeltaTable *table)
{
    /* A first export that failed leaves nothing that looks like a table. */
    if (table->lock >= 0 && table->version < 0)
        rmdir(table->log_directory);
    if (table->lock >= 0)
        close(table->lock);
    json_decref(table->protocol);
    json_decref(table->metadata);
    json_decref(table->columns);
    json_decref(table->files);
    g_free(table->directory);
    g_free(table->log_directory);
    g_free(table);
}

bool delta_table_is_append_only(const DeltaTable *table)
{
    json_t *settings = json_object_get(table->metadata, "configuration");
    const char *value = json_string_value(json_object_get(settings, "delta.appendOnly"));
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
    json_t *listed = json_object_get(table->protocol, "writerFeatures");
    if (array_has(listed, NULL, WALL_TIME_FEATURE))
        return NULL;
    if (!array_has(columns, "type", "timestamp_ntz"))
        return table->protocol ? NULL
                               : json_pack("{si si}", "minReaderVersion", READER_BASIC,
                                           "minWriterVersion", WRITER_BASIC);

    /* Writer version 2 implies two features, which an upgrade must keep. */
    json_t *features = json_is_array(listed) ? json_copy(listed)
                       : table->protocol     ? json_pack("[ss]", "appendOnly", "invariants")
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
        table->metadata
            ? json_copy(table->metadata)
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

static bool write_actions(const char *path, json_t *actions, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "wxe");
    bool written = file != NULL;
    for (size_t i = 0; written && i < json_array_size(actions); i++)
        written = json_dumpf(json_array_get(actions, i), file, JSON_COMPACT) == 0 &&
                  fputc('\n', file) != EOF;
    if (!written || fflush(file) != 0 || fsync(fileno(file)) < 0)
        return fail_errno(error, "cannot write %s", path);
    return true;
}

/* Network drives that cannot rename without replacing can link, which never replaces. */
static bool publish(DeltaTable *table, const char *draft, GError **error)
{
    g_autofree char *path = commit_path(table, table->version + 1);
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0 ||
        (errno == EINVAL && link(draft, path) == 0)) {
        table->version++;
        return true;
    }
    if (errno == EEXIST)
        return fail(error, ERROR_BUSY,
                    "%s: another writer changed the table meanwhile; export again",
                    table->directory);
    return fail_errno(error, "cannot create %s", path);
}

bool delta_table_commit(DeltaTable *table, json_t *actions, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *draft = g_strdup_printf("%s/.%s.tmp", table->log_directory, id);

    /* The names of the data files must be on disk before a commit that needs them. */
    bool published = file_sync_path(table->directory, error) &&
                     write_actions(draft, actions, error) && publish(table, draft, error);
    unlink(draft);
    return published && file_sync_path(table->log_directory, error);
}
