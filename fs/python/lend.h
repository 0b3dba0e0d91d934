/* numpy's arrays as Arrow columns, without pyarrow. _native.pyi describes these functions. */
#pragma once

#include "fs/python/call.h"

PyObject *python_lend(PyObject *module, PyObject *arguments);
PyObject *python_lend_texts(PyObject *module, PyObject *arguments);
