/*
 * An export writes its data files under new names, and then adds one commit to the log. Until that
 * commit exists no reader looks at them, and they are removed once it is sure that it never will.
 */
#include "store/output/delta/delta.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/cancel.h"
#include "store/base/file.h"
#include "store/base/progress.h"
#include "store/output/delta/columns.h"
#include "store/output/delta/plan.h"
#include "store/output/delta/stats.h"
#include "store/output/parquet/writer.h"

enum {
    /* Each that fails means that another export has succeeded. */
    ATTEMPTS_MAX = 100
};

typedef struct {
    const Snapshot *snapshot;
    DeltaTable *table;
    DeltaMethod method;
    DeltaPlan *plan;
    json_t *actions;
    GPtrArray *written; /* the names of the new files */
    DeltaResult *result;
} Export;

static bool extends_table(const Export *export)
{
    return export->method == DELTA_APPEND && export->table->log.version >= 0;
}

static void add_action(Export *export, const char *kind, json_t *action)
{
    json_array_append_new(export->actions, json_pack("{so}", kind, action));
}

static void describe_commit(Export *export, const char *dataset_name)
{
    bool append = export->method == DELTA_APPEND;
    json_t *origin = json_sprintf("%s@%" PRId64, dataset_name, export->snapshot->version->number);
    /* Without an id, two exports at once could write the same bytes, and both seem to have won. */
    g_autofree char *id = g_uuid_string_random();
    add_action(export, "commitInfo",
               json_pack("{sI ss s{ss} sb ss ss so*}", "timestamp", delta_now(), "operation",
                         "WRITE", "operationParameters", "mode", append ? "Append" : "Overwrite",
                         "isBlindAppend", append, "engineInfo",
                         DELTA_ENGINE_PREFIX SERIESFS_VERSION, "txnId", id, "userMetadata",
                         origin));
}

static bool fill_file(Export *export, const PlannedFile *planned, const GArray *fields,
                      const char *name, int fd, GError **error)
{
    g_autoptr(Source) source = planned_open(export->snapshot, planned);
    g_autoptr(ParquetWriter) writer =
        parquet_writer_new(fields, &source->schema->time, CODEC_ZSTD, fd);
    struct stat status;
    if (!parquet_writer_add_source(writer, source, error) || !parquet_writer_finish(writer, error))
        return false;
    if (fstat(fd, &status) < 0)
        return fail_errno(error, "cannot measure a scratch file");
    if (!remote_put_file(export->table->log.remote, name, fd, status.st_size, error))
        return false;
    g_ptr_array_add(export->written, g_strdup(name));

    g_autofree char *stats =
        delta_stats_print(fields, parquet_writer_bounds(writer), planned->rows);
    json_t *add = json_pack("{ss s{} sI sI sb ss}", "path", name, "partitionValues", "size",
                            (json_int_t)status.st_size, "modificationTime", delta_now(),
                            "dataChange", true, "stats", stats);
    /* Appended rows are bent to the table's columns, so no later overwrite may keep them. */
    if (extends_table(export))
        delta_stats_add_empty(add, export->plan->empty);
    else
        json_object_set_new(add, "tags", planned_tags(export->snapshot, planned));
    add_action(export, "add", add);
    return true;
}

static bool write_planned(Export *export, const PlannedFile *planned, const GArray *fields,
                          GError **error)
{
    g_autofree char *name = delta_name_data_file(export->written->len);
    int fd = file_open_scratch(store_scratch_directory(export->snapshot->store), error);
    if (fd < 0)
        return false;
    bool filled = fill_file(export, planned, fields, name, fd, error);
    close(fd);
    return filled;
}

/* Adding a file again only renews its statistics. */
static void keep_planned(Export *export, const PlannedFile *planned)
{
    if (!export->plan->empty->len)
        return;
    json_t *add = json_copy(json_object_get(export->table->log.files, planned->kept));
    json_object_set_new(add, "dataChange", json_false());
    delta_stats_add_empty(add, export->plan->empty);
    add_action(export, "add", add);
}

static bool write_planned_files(Export *export, GError **error)
{
    const DeltaPlan *plan = export->plan;
    const Version *version = export->snapshot->version;
    g_autoptr(GArray) fields = columns_to_fields(plan->columns, version->schema, error);
    if (!fields)
        return false;
    int64_t done = 0;
    for (size_t i = 0; i < plan->planned_files->len; i++) {
        const PlannedFile *planned = &g_array_index(plan->planned_files, PlannedFile, i);
        if (planned->kept)
            keep_planned(export, planned);
        else if (!write_planned(export, planned, fields, error))
            return false;
        done += planned->rows;
        progress_report("exporting", done, version->rows);
    }
    export->result->files_written = export->written->len;
    return true;
}

static bool remove_others(Export *export, GError **error)
{
    const DeltaPlan *plan = export->plan;
    g_autoptr(json_t) others = json_copy(export->table->log.files);
    for (size_t i = 0; i < plan->planned_files->len; i++) {
        const char *kept = g_array_index(plan->planned_files, PlannedFile, i).kept;
        if (kept)
            json_object_del(others, kept);
    }
    if (json_object_size(others) && delta_table_is_append_only(export->table))
        return fail(error, ERROR_REFUSED, "%s: the table is set to delta.appendOnly",
                    export->table->location);

    const char *path;
    json_t *add;
    json_object_foreach(others, path, add)
        add_action(export, "remove",
                   json_pack("{sO sI sb sb s{} sO*}", "path", json_object_get(add, "path"),
                             "deletionTimestamp", delta_now(), "dataChange", true,
                             "extendedFileMetadata", true, "partitionValues", "size",
                             json_object_get(add, "size")));
    export->result->files_removed = (int64_t)json_object_size(others);
    return true;
}

static bool prepare_commit(Export *export, GError **error)
{
    DeltaPlan *plan = export->plan;
    if (extends_table(export)) {
        delta_plan_append(plan, export->snapshot, export->table);
        return write_planned_files(export, error);
    }
    if (!delta_plan_overwrite(plan, export->snapshot, export->table, error))
        return false;
    delta_table_set_columns(export->table, plan->columns, export->actions);
    return remove_others(export, error) && write_planned_files(export, error);
}

/* Also when the export was interrupted. Gives up once the remote fails. */
static void remove_written(const Export *export)
{
    Cancel *token = cancel_adopt(NULL);
    for (size_t i = 0; i < export->written->len; i++)
        if (!remote_remove(export->table->log.remote, export->written->pdata[i], NULL))
            break;
    cancel_adopt(token);
}

static bool export_once(const Snapshot *snapshot, const char *dataset_name, Remote *remote,
                        DeltaMethod method, DeltaResult *result, GError **error)
{
    g_autoptr(DeltaTable) table =
        delta_table_open(remote, store_scratch_directory(snapshot->store), error);
    if (!table)
        return false;

    g_autoptr(json_t) actions = json_array();
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    g_auto(DeltaPlan) plan = {0};
    Export export = {snapshot, table, method, &plan, actions, written, result};
    *result = (DeltaResult){.version = table->log.version + 1};
    describe_commit(&export, dataset_name);
    bool prepared = prepare_commit(&export, error) && cancel_check(error);
    result->files_kept = (int64_t)json_object_size(table->log.files) - result->files_removed;
    if (prepared && delta_log_commit(&table->log, actions, error)) {
        delta_log_checkpoint(&table->log, &result->checkpoint_error);
        return true;
    }
    if (!prepared || error_is(*error, ERROR_EXISTS) || error_is(*error, ERROR_BUSY))
        remove_written(&export);
    return false;
}

bool delta_export(const Snapshot *snapshot, const char *dataset_name, const char *location,
                  DeltaMethod method, DeltaResult *result, GError **error)
{
    if (!columns_check_names(snapshot->version->schema, error))
        return false;
    g_autoptr(Remote) remote = remote_open(location, error);
    for (int attempt = 1; remote; attempt++) {
        g_autoptr(GError) cause = NULL;
        if (export_once(snapshot, dataset_name, remote, method, result, &cause) ||
            !error_is(cause, ERROR_EXISTS) || attempt == ATTEMPTS_MAX)
            return error_pass(error, &cause);
    }
    return false;
}
