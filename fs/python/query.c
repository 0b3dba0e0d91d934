#include "fs/python/query.h"

#include "fs/job/target.h"
#include "fs/python/capsules.h"
#include "fs/python/fork.h"
#include "store/output/arrow/stream.h"

static const char CAPSULE[] = "seriesfs.query";

static void query_clear(void *data)
{
    PathQuery *query = data;
    g_clear_pointer(&query->computed, computed_free);
    handle_unref(query->handle);
}

static void capsule_free(PyObject *capsule)
{
    fork_hold(HOLD_NATIVE);
    g_atomic_rc_box_release_full(PyCapsule_GetPointer(capsule, CAPSULE), query_clear);
    fork_allow(HOLD_NATIVE);
}

int query_convert(PyObject *capsule, void *query)
{
    return !!(*(PathQuery **)query = PyCapsule_GetPointer(capsule, CAPSULE));
}

/* Sets @names as frame_memo_names() does. */
static Version *version_find(Store *store, const char *name, const char *at, char **names,
                             GError **error)
{
    int64_t number, moment;
    g_autoptr(Dataset) dataset = target_find_version(store, name, &number, error);
    if (!dataset || (at && !(moment_parse(at, &moment, error) &&
                             (number = version_at(store, dataset->id, moment, error)))))
        return NULL;
    Version *version = version_load(store, dataset->id, number, error);
    *names = version ? frame_memo_names(version->schema, dataset->settings) : NULL;
    return version;
}

static PyObject *durations_list(const Schema *schema)
{
    g_autoptr(PyObject) list = PyList_New(0);
    for (size_t i = 0; list && i < schema->count; i++) {
        if (g_strcmp0(schema->columns[i].origin, "duration") != 0)
            continue;
        g_autoptr(PyObject) name = PyUnicode_FromString(schema->columns[i].name);
        if (!name || PyList_Append(list, name) < 0)
            return NULL;
    }
    return g_steal_pointer(&list);
}

PyObject *python_query(G_GNUC_UNUSED PyObject *module, PyObject *arguments)
{
    Handle *handle;
    const char *name, *at;
    g_auto(GStrv) path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&szO&", handle_convert, &handle, &name, &at, strings_convert,
                          &path))
        return NULL;
    PathQuery *query =
        g_atomic_rc_box_dup(sizeof(PathQuery), &(PathQuery){.handle = handle_ref(handle)});
    g_autoptr(PyObject) capsule = PyCapsule_New(query, CAPSULE, capsule_free);
    g_autofree char *memo = NULL;
    g_autofree char *names = NULL;

    Call call;
    call_begin(&call, true);
    Store *store = handle_settle(handle);
    g_autoptr(Version) version = version_find(store, name, at, &names, &call.error);
    if (version && memo_get(store, version->dataset, FRAME_MEMO, &memo, &call.error))
        query->computed = computed_find(store, version, (const char *const *)path, &call.error);
    return call_end(&call) && version ? Py_BuildValue("OLzzN", capsule, (long long)version->number,
                                                      memo, names, durations_list(version->schema))
                                      : NULL;
}

/* Another library reads it, on any thread and perhaps after the store is gone from Python. */
typedef struct {
    ArrowArrayStream rows;
    PathQuery *query;
} Stream;

static ArrowArrayStream *stream_rows(const ArrowArrayStream *outer)
{
    return &((Stream *)outer->private_data)->rows;
}

static int stream_get_schema(ArrowArrayStream *outer, ArrowSchema *schema)
{
    return stream_rows(outer)->get_schema(stream_rows(outer), schema);
}

/* Without a token, even within a call, it looks for no signals and so never needs the GIL. */
static int stream_get_next(ArrowArrayStream *outer, ArrowArray *batch)
{
    Cancel *token = cancel_adopt(NULL);
    fork_hold(HOLD_NATIVE);
    int failure = stream_rows(outer)->get_next(stream_rows(outer), batch);
    fork_allow(HOLD_NATIVE);
    cancel_adopt(token);
    return failure;
}

static const char *stream_get_last_error(ArrowArrayStream *outer)
{
    return stream_rows(outer)->get_last_error(stream_rows(outer));
}

static void stream_release(ArrowArrayStream *outer)
{
    g_autofree Stream *stream = outer->private_data;
    Cancel *token = cancel_adopt(NULL);
    fork_hold(HOLD_NATIVE);
    arrow_stream_clear(&stream->rows);
    g_atomic_rc_box_release_full(stream->query, query_clear);
    fork_allow(HOLD_NATIVE);
    cancel_adopt(token);
    outer->release = NULL;
}

PyObject *python_stream(G_GNUC_UNUSED PyObject *module, PyObject *capsule)
{
    PathQuery *query;
    if (!query_convert(capsule, &query))
        return NULL;
    Stream *stream = g_new0(Stream, 1);
    stream->query = g_atomic_rc_box_acquire(query);
    g_auto(ArrowArrayStream)
        outer = {stream_get_schema, stream_get_next, stream_get_last_error, stream_release, stream};
    Call call;
    call_begin(&call, true);
    arrow_stream_open(computed_open_rows, query->computed, &stream->rows, &call.error);
    return call_end(&call) ? stream_to_capsule(&outer) : NULL;
}
