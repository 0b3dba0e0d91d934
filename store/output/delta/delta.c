/*
 * An export writes its data files under new names, syncs them, and then adds one commit to the log.
 * Until that commit exists no reader looks at them, and if it fails they are removed.
 */
#include "store/output/delta/delta.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/progress.h"
#include "store/output/delta/columns.h"
#include "store/output/delta/plan.h"
#include "store/output/delta/stats.h"
#include "store/output/parquet/writer.h"

typedef struct {
    const Snapshot *snapshot;
    DeltaTable *table;
    DeltaMethod method;
    DeltaPlan *plan;
    json_t *actions;
    GPtrArray *written; /* the paths of the new files */
    DeltaResult *result;
} Export;

static bool extends_table(const Export *export)
{
    return export->method == DELTA_APPEND && export->table->version >= 0;
}

static void add_action(Export *export, const char *kind, json_t *action)
{
    json_array_append_new(export->actions, json_pack("{so}", kind, action));
}

static void describe_commit(Export *export, const char *dataset_name)
{
    bool append = export->method == DELTA_APPEND;
    json_t *origin = json_sprintf("%s@%" PRId64, dataset_name, export->snapshot->version->number);
    add_action(export, "commitInfo",
               json_pack("{sI ss s{ss} sb ss so*}", "timestamp", delta_now(), "operation", "WRITE",
                         "operationParameters", "mode", append ? "Append" : "Overwrite",
                         "isBlindAppend", append, "engineInfo", "seriesfs/" SERIESFS_VERSION,
                         "userMetadata", origin));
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
    if (fsync(fd) < 0 || fstat(fd, &status) < 0)
        return fail_errno(error, "cannot write %s/%s", export->table->directory, name);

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
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *name = g_strdup_printf("part-%05u-%s.zstd.parquet", export->written->len, id);
    g_autofree char *path = g_build_filename(export->table->directory, name, NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno(error, "cannot create %s", path);
    g_ptr_array_add(export->written, g_steal_pointer(&path));
    bool filled = fill_file(export, planned, fields, name, fd, error);
    close(fd);
    return filled;
}

/* Adding a file again only renews its statistics. */
static void keep_planned(Export *export, const PlannedFile *planned)
{
    if (!export->plan->empty->len)
        return;
    json_t *add = json_copy(json_object_get(export->table->files, planned->kept));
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
    g_autoptr(json_t) others = json_copy(export->table->files);
    for (size_t i = 0; i < plan->planned_files->len; i++) {
        const char *kept = g_array_index(plan->planned_files, PlannedFile, i).kept;
        if (kept)
            json_object_del(others, kept);
    }
    if (json_object_size(others) && delta_table_is_append_only(export->table))
        return fail(error, ERROR_REFUSED, "%s: the table is set to delta.appendOnly",
                    export->table->directory);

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

bool delta_export(const Snapshot *snapshot, const char *dataset_name, const char *directory,
                  DeltaMethod method, DeltaResult *result, GError **error)
{
    if (!columns_check_names(snapshot->version->schema, error))
        return false;
    g_autoptr(DeltaTable) table = delta_table_open(directory, error);
    if (!table)
        return false;

    g_autoptr(json_t) actions = json_array();
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    g_auto(DeltaPlan) plan = {0};
    Export export = {snapshot, table, method, &plan, actions, written, result};
    *result = (DeltaResult){.version = table->version + 1};
    describe_commit(&export, dataset_name);
    bool done = prepare_commit(&export, error) && delta_table_commit(table, actions, error);

    for (size_t i = 0; table->version < result->version && i < written->len; i++)
        unlink(written->pdata[i]);
    result->files_kept = (int64_t)json_object_size(table->files) - result->files_removed;
    return done;
}
