#include "fs/python/write.h"

#include "fs/job/import.h"
#include "fs/python/capsules.h"
#include "fs/python/handle.h"
#include "store/arrow/build.h"
#include "store/input/arrow/table.h"

static const char CAPSULE[] = "seriesfs.rows";
static const char SOURCE[] = "frame"; /* in messages and in the log */

typedef struct {
    ArrowTable *table;
    /* For a pandas frame, whose arrays have no names, and whose plain texts have a dictionary. */
    GStrv names;
    bool *are_categories;
} Rows;

static void rows_free(Rows *rows)
{
    g_clear_pointer(&rows->table, arrow_table_free);
    g_strfreev(rows->names);
    g_free(rows->are_categories);
    g_free(rows);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

static void capsule_free(PyObject *capsule)
{
    rows_free(PyCapsule_GetPointer(capsule, CAPSULE));
}

static int rows_convert(PyObject *capsule, void *rows)
{
    return capsule == Py_None || (*(Rows **)rows = PyCapsule_GetPointer(capsule, CAPSULE));
}

PyObject *python_rows_of_stream(G_GNUC_UNUSED PyObject *module, PyObject *capsule)
{
    g_auto(ArrowArrayStream) stream = {0};
    if (!stream_from_capsule(capsule, &stream))
        return NULL;
    g_autoptr(Rows) rows = g_new0(Rows, 1);
    Call call;
    call_begin(&call, false); /* the stream may be a generator that forks */
    rows->table = arrow_table_read(SOURCE, "Arrow", &stream, &call.error);
    arrow_stream_clear(&stream);
    return call_end(&call) ? PyCapsule_New(g_steal_pointer(&rows), CAPSULE, capsule_free) : NULL;
}

PyObject *python_rows_of_columns(G_GNUC_UNUSED PyObject *module, PyObject *arguments)
{
    Py_ssize_t length;
    PyObject *columns;
    if (!PyArg_ParseTuple(arguments, "nO!", &length, &PyList_Type, &columns))
        return NULL;
    Py_ssize_t count = PyList_Size(columns);
    g_autoptr(Rows) rows = g_new(Rows, 1);
    *rows = (Rows){NULL, g_new0(char *, count + 1), g_new(bool, count)};
    g_auto(ArrowSchema) schema;
    g_auto(ArrowArray) batch;
    arrow_schema_init(&schema, "+s", "", count);
    arrow_array_init(&batch, length, 1, count);
    for (Py_ssize_t i = 0; i < count; i++) {
        const char *name;
        PyObject *pair;
        int is_category;
        if (!PyArg_Parse(PyList_GetItem(columns, i), "(sOp)", &name, &pair, &is_category) ||
            !column_from_capsules(pair, schema.children[i], batch.children[i]))
            return NULL;
        rows->names[i] = g_strdup(name);
        rows->are_categories[i] = is_category;
    }
    rows->table = arrow_table_new(SOURCE, "pandas", &schema, &batch);
    return PyCapsule_New(g_steal_pointer(&rows), CAPSULE, capsule_free);
}

static Source *rows_open(void *data, const ReadContext *context, GError **error)
{
    const Rows *rows = data;
    Frame *frame = arrow_table_frame(rows->table, error);
    for (size_t i = 0; frame && rows->names && rows->names[i]; i++) {
        FrameColumn *column = frame_column(frame, i);
        g_free(column->name);
        column->name = g_strdup(rows->names[i]);
        column->is_category = rows->are_categories[i];
    }
    return frame ? frame_open(frame, context, error) : NULL;
}

static char *request_commit(const ImportRequest *request, const Handle *handle, const char *dataset,
                            GError **error)
{
    g_autoptr(Import) import = import_new(request, error);
    g_autoptr(Outcome) outcome =
        import ? import_commit(import, handle_settle(handle), dataset, error) : NULL;
    return outcome ? json_dumps(outcome->json, JSON_COMPACT) : NULL;
}

PyObject *python_write(G_GNUC_UNUSED PyObject *module, PyObject *arguments, PyObject *keywords)
{
    static char *NAMES[] = {"store", "dataset",    "rows",      "mode",    "interval",
                            "where", "columns",    "overrides", "message", "dry_run",
                            "force", "if_version", "at",        "memo",    NULL};
    Handle *handle;
    const char *dataset;
    g_auto(GStrv) where = NULL;
    g_auto(GStrv) overrides = NULL;
    ImportRequest request = {.paths = (char *const[]){NULL}, .rows_name = SOURCE};
    if (!PyArg_ParseTupleAndKeywords(
            arguments, keywords, "O&sO&szO&zO&zppzzz", NAMES, handle_convert, &handle, &dataset,
            rows_convert, &request.rows, &request.mode, &request.interval, strings_convert, &where,
            &request.columns, strings_convert, &overrides, &request.message, &request.dry_run,
            &request.force, &request.if_version, &request.at, &request.memo_value))
        return NULL;
    request.where = *where ? where : NULL;
    request.overrides = *overrides ? overrides : NULL;
    request.open_rows = request.rows ? rows_open : NULL;
    request.memo_name = request.memo_value ? FRAME_MEMO : NULL;

    Call call;
    call_begin(&call, true);
    g_autofree char *outcome = request_commit(&request, handle, dataset, &call.error);
    return call_end(&call) ? PyUnicode_FromString(outcome) : NULL;
}

PyObject *python_join_names(G_GNUC_UNUSED PyObject *module, PyObject *list)
{
    g_auto(GStrv) names = NULL;
    g_autofree char *joined =
        strings_convert(list, &names) ? settings_join((const char *const *)names) : NULL;
    return joined ? PyUnicode_FromString(joined) : NULL;
}
