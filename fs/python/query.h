/* What read() or scan() asks for: a path below one version. Immutable, and counted by reference. */
#pragma once

#include "fs/python/handle.h"
#include "fs/tree/computed.h"

typedef struct {
    Handle *handle;
    Computed *computed;
} PathQuery;

/* For "O&" in PyArg_ParseTuple(). */
int query_convert(PyObject *capsule, void *query);

/* _native.pyi describes the module's functions. */
PyObject *python_query(PyObject *module, PyObject *arguments);
PyObject *python_stream(PyObject *module, PyObject *capsule);
