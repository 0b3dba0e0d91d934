/* Other actions and members belong to table features, which are refused. */
#include "store/output/delta/checkpoint.h"

#include <unistd.h>

#include "store/base/file.h"
#include "store/input/parquet/records.h"
#include "store/output/parquet/records.h"

static const Shape TRANSACTION[] = {
    {"appId", SHAPE_TEXT, .required = true},
    {"version", SHAPE_INT64, .required = true},
    {"lastUpdated", SHAPE_INT64, .required = false},
    {0},
};

static const Shape ADD[] = {
    {"path", SHAPE_TEXT, .required = true},
    {"partitionValues", SHAPE_MAP, .required = true},
    {"size", SHAPE_INT64, .required = true},
    {"modificationTime", SHAPE_INT64, .required = true},
    {"dataChange", SHAPE_BOOLEAN, .required = true},
    {"stats", SHAPE_TEXT, .required = false},
    {"tags", SHAPE_MAP, .required = false},
    {0},
};

static const Shape REMOVE[] = {
    {"path", SHAPE_TEXT, .required = true},
    {"deletionTimestamp", SHAPE_INT64, .required = false},
    {"dataChange", SHAPE_BOOLEAN, .required = true},
    {"extendedFileMetadata", SHAPE_BOOLEAN, .required = false},
    {"partitionValues", SHAPE_MAP, .required = false},
    {"size", SHAPE_INT64, .required = false},
    {0},
};

static const Shape FORMAT[] = {
    {"provider", SHAPE_TEXT, .required = true},
    {"options", SHAPE_MAP, .required = true},
    {0},
};

static const Shape METADATA[] = {
    {"id", SHAPE_TEXT, .required = true},
    {"name", SHAPE_TEXT, .required = false},
    {"description", SHAPE_TEXT, .required = false},
    {"format", SHAPE_STRUCT, .required = true, .members = FORMAT},
    {"schemaString", SHAPE_TEXT, .required = true},
    {"partitionColumns", SHAPE_LIST, .required = true},
    {"configuration", SHAPE_MAP, .required = true},
    {"createdTime", SHAPE_INT64, .required = false},
    {0},
};

static const Shape PROTOCOL[] = {
    {"minReaderVersion", SHAPE_INT32, .required = true},
    {"minWriterVersion", SHAPE_INT32, .required = true},
    {"readerFeatures", SHAPE_LIST, .required = false},
    {"writerFeatures", SHAPE_LIST, .required = false},
    {0},
};

static const Shape ACTION[] = {
    {"txn", SHAPE_STRUCT, .members = TRANSACTION},
    {"add", SHAPE_STRUCT, .members = ADD},
    {"remove", SHAPE_STRUCT, .members = REMOVE},
    {"metaData", SHAPE_STRUCT, .members = METADATA},
    {"protocol", SHAPE_STRUCT, .members = PROTOCOL},
    {0},
};

json_t *checkpoint_parse(GBytes *file, const char *scratch_directory, GError **error)
{
    size_t size;
    const void *bytes = g_bytes_get_data(file, &size);
    int fd = file_open_scratch(scratch_directory, error);
    if (fd < 0)
        return NULL;
    json_t *actions = file_write(fd, bytes, size, error)
                          ? parquet_records_read(fd, (int64_t)size, ACTION, error)
                          : NULL;
    close(fd);
    return actions;
}

GBytes *checkpoint_print(json_t *actions, GError **error)
{
    return parquet_records_print(actions, ACTION, error);
}
