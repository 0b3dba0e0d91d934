#include "fs/python/call.h"

#include "fs/job/outcome.h"
#include "fs/python/fork.h"

enum {
    SIGNALS_MICROS = 50000,
    WORK_PER_WAIT = 10, /* so that waiting for the GIL takes a tenth of a call at most */
};

static _Thread_local Call *current;

static bool signals_poll(void *data)
{
    Call *call = data;
    if (g_get_monotonic_time() < call->signals_due_at)
        return false;
    call_enter_python(call);
    PyErr_CheckSignals();
    call->signals_due_at = g_get_monotonic_time() + SIGNALS_MICROS;
    return !call_leave_python(call, NULL);
}

static void call_adopt(Call *call)
{
    current = call;
    cancel_adopt(call ? call->token : NULL);
    cancel_poll_with(call ? signals_poll : NULL, call);
}

void call_begin(Call *call, bool uses_store)
{
    *call = (Call){.state = PyEval_SaveThread(),
                   .token = cancel_new(),
                   .outer = current,
                   .uses_store = uses_store,
                   .signals_due_at = g_get_monotonic_time() + SIGNALS_MICROS};
    if (uses_store)
        fork_hold(HOLD_CALL);
    call_adopt(call);
}

static void error_raise(const GError *error)
{
    g_autoptr(json_t) failure = failure_to_json(error);
    g_autofree char *text = json_dumps(failure, JSON_COMPACT);
    g_autoptr(PyObject) errors = PyImport_ImportModule("seriesfs._errors");
    g_autoptr(PyObject) exception = errors ? PyObject_CallMethod(errors, "parse", "s", text) : NULL;
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
}

bool call_end(Call *call)
{
    call_adopt(call->outer);
    cancel_unref(call->token);
    if (call->uses_store)
        fork_allow(HOLD_CALL);
    PyEval_RestoreThread(call->state);
    if (call->error && !PyErr_Occurred())
        error_raise(call->error);
    g_clear_error(&call->error);
    return !PyErr_Occurred();
}

void call_enter_python(Call *call)
{
    int64_t before = g_get_monotonic_time();
    PyEval_RestoreThread(call->state);
    call->python_due_at = before + (g_get_monotonic_time() - before) * WORK_PER_WAIT;
}

bool call_leave_python(Call *call, GError **error)
{
    bool has_raised = PyErr_Occurred();
    call->state = PyEval_SaveThread();
    if (has_raised)
        cancel_request(call->token);
    return !has_raised || fail(error, ERROR_CANCELLED, "interrupted");
}

bool call_python_is_due(const Call *call)
{
    return g_get_monotonic_time() >= call->python_due_at;
}

int strings_convert(PyObject *list, void *strings)
{
    Py_ssize_t count = PyList_Size(list);
    GStrv copies = *(GStrv *)strings = g_new0(char *, count + 2);
    for (Py_ssize_t i = 0; i < count; i++) {
        const char *text;
        if (!PyArg_Parse(PyList_GetItem(list, i), "s", &text))
            return false;
        copies[i] = g_strdup(text);
    }
    return count >= 0;
}
