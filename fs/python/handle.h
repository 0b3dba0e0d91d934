/* An open store, as Python holds it. Counted by reference, so that a stream can outlive it. */
#pragma once

#include "fs/python/call.h"
#include "store/db/store.h"
#include "store/table/schema.h"
#include "store/table/settings.h"

typedef struct {
    Store *store;
} Handle;

/* The memo in which the package keeps what only pandas knows of a frame. */
#define FRAME_MEMO "frame"

/*
 * As JSON: for each name of @schema that the memo may know otherwise, the names to look for. A
 * column is there under its identity. The time has none, so its aliases tell.
 */
char *frame_memo_names(const Schema *schema, const Settings *settings);

Handle *handle_ref(Handle *handle);
void handle_unref(Handle *handle); /* under a hold: see fork.h */

/* For "O&" in PyArg_ParseTuple(). */
int handle_convert(PyObject *capsule, void *handle);

/* Its store, once the files that were closed in its mount are committed or rejected. */
Store *handle_settle(const Handle *handle);

/* _native.pyi describes the module's functions. */
PyObject *python_open_store(PyObject *module, PyObject *arguments);
PyObject *python_describe(PyObject *module, PyObject *arguments);
