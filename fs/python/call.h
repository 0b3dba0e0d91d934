/*
 * The way from Python into the store's code and back: the GIL, Ctrl-C, exceptions and fork().
 *
 * Only the stable ABI is used, so one build serves every Python from 3.11 on.
 */
#pragma once

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "store/base/cancel.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PyObject, Py_DecRef)

/* Work without the GIL. It is cancelled if a signal's handler raises an exception. */
typedef struct Call {
    GError *error; /* for the work to set */
    PyThreadState *state;
    Cancel *token;
    struct Call *outer; /* a signal's handler may make a call of its own */
    bool uses_store;
    int64_t signals_due_at, python_due_at;
} Call;

/* Gives up the GIL. If it @uses_store, a fork() waits for its end. */
void call_begin(Call *call, bool uses_store);

/* Takes the GIL back. False with an exception, which may be made of the call's error. */
bool call_end(Call *call);

/* For a spell with the GIL. Leaving fails, and cancels the call, if there is an exception. */
void call_enter_python(Call *call);
bool call_leave_python(Call *call, GError **error);

/* False while a spell should wait, because the last one had to wait for another thread. */
bool call_python_is_due(const Call *call);

/* For "O&" in PyArg_ParseTuple(): copies a list of str to a GStrv. */
int strings_convert(PyObject *list, void *strings);
