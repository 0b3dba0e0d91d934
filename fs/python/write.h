/* Imports rows that Python holds. _native.pyi describes these functions. */
#pragma once

#include "fs/python/call.h"

PyObject *python_rows_of_stream(PyObject *module, PyObject *capsule);
PyObject *python_rows_of_columns(PyObject *module, PyObject *arguments);
PyObject *python_write(PyObject *module, PyObject *arguments, PyObject *keywords);
PyObject *python_join_names(PyObject *module, PyObject *list);
