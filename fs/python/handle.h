/* An open store, as Python holds it. Counted by reference, so that a stream can outlive it. */
#pragma once

#include "fs/python/call.h"
#include "store/db/store.h"

typedef struct {
    Store *store;
} Handle;

/* The memo in which the package keeps what only pandas knows of a frame. */
#define FRAME_MEMO "frame"

Handle *handle_ref(Handle *handle);
void handle_unref(Handle *handle); /* under a hold: see fork.h */

/* For "O&" in PyArg_ParseTuple(). */
int handle_convert(PyObject *capsule, void *handle);

/* Its store, once the files that were closed in its mount are committed or rejected. */
Store *handle_settle(const Handle *handle);

/* _native.pyi describes the module's functions. */
PyObject *python_open_store(PyObject *module, PyObject *arguments);
PyObject *python_describe(PyObject *module, PyObject *arguments);
