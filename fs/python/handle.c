#include "fs/python/handle.h"

#include "fs/job/mount_lock.h"
#include "fs/job/target.h"
#include "fs/python/fork.h"
#include "store/db/version.h"
#include "store/table/column_settings.h"

static const char CAPSULE[] = "seriesfs.store";

Handle *handle_ref(Handle *handle)
{
    return g_atomic_rc_box_acquire(handle);
}

static void handle_clear(void *data)
{
    const Handle *handle = data;
    fork_unwatch(handle->store);
    store_close(handle->store);
}

void handle_unref(Handle *handle)
{
    g_atomic_rc_box_release_full(handle, handle_clear);
}

int handle_convert(PyObject *capsule, void *handle)
{
    return !!(*(Handle **)handle = PyCapsule_GetPointer(capsule, CAPSULE));
}

Store *handle_settle(const Handle *handle)
{
    g_free(mount_find_point(store_directory(handle->store)));
    return handle->store;
}

static void capsule_free(PyObject *capsule)
{
    fork_hold(HOLD_NATIVE);
    handle_unref(PyCapsule_GetPointer(capsule, CAPSULE));
    fork_allow(HOLD_NATIVE);
}

PyObject *python_open_store(G_GNUC_UNUSED PyObject *module, PyObject *arguments)
{
    const char *path;
    int create;
    if (!PyArg_ParseTuple(arguments, "yp", &path, &create))
        return NULL;
    Call call;
    call_begin(&call, true);
    Handle opened = {target_open_store(path, create, &call.error)};
    if (opened.store)
        fork_watch(opened.store);
    bool is_open = call_end(&call);
    if (!opened.store)
        return NULL;
    g_autoptr(PyObject) capsule =
        PyCapsule_New(g_atomic_rc_box_dup(sizeof opened, &opened), CAPSULE, capsule_free);
    return is_open ? g_steal_pointer(&capsule) : NULL;
}

char *frame_memo_names(const Schema *schema, const Settings *settings)
{
    g_autoptr(json_t) names = json_object();
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].identity)
            json_object_set_new(names, schema->columns[i].name,
                                json_pack("[s]", schema->columns[i].identity));
    const char *time = schema->time_name;
    EACH_COLUMN_SETTINGS(section, settings) {
        if (!time || (!g_str_equal(section->name, time) && !settings_lists(section->aliases, time)))
            continue;
        json_t *candidates = json_pack("[s s]", time, section->name);
        for (GStrv alias = section->aliases; alias && *alias; alias++)
            json_array_append_new(candidates, json_string(*alias));
        json_object_set_new(names, time, candidates);
    }
    return json_dumps(names, 0);
}

PyObject *python_describe(G_GNUC_UNUSED PyObject *module, PyObject *arguments)
{
    Handle *handle;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", handle_convert, &handle, &name))
        return NULL;
    Call call;
    call_begin(&call, true);
    g_autofree char *memo = NULL;
    g_autoptr(Dataset) dataset = dataset_find(handle_settle(handle), name, &call.error);
    g_autoptr(Version) newest = NULL;
    if (dataset && memo_get(handle->store, dataset->id, FRAME_MEMO, &memo, &call.error) &&
        dataset->head)
        newest = version_load(handle->store, dataset->id, dataset->head, &call.error);
    if (error_is(call.error, ERROR_NOT_FOUND))
        g_clear_error(&call.error);
    if (!call_end(&call))
        return NULL;
    bool is_blank =
        !dataset || !(dataset->head || dataset->settings->time || dataset->settings->keys);
    g_autofree char *names = newest ? frame_memo_names(newest->schema, dataset->settings) : NULL;
    return Py_BuildValue("Nzz", PyBool_FromLong(is_blank), memo, names);
}
