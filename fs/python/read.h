/* Reads a query into arrays that Python allocates. _native.pyi describes these functions. */
#pragma once

#include "fs/python/call.h"

PyObject *python_plan(PyObject *module, PyObject *arguments);
PyObject *python_allocate(PyObject *module, PyObject *size);
PyObject *python_fill(PyObject *module, PyObject *arguments);
