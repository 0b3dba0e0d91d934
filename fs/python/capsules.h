/* Arrow's structs in the capsules by which Python's libraries exchange them. */
#pragma once

#include "fs/python/call.h"
#include "store/arrow/abi.h"

/* These move the structs into what they return: a pair of capsules, or one. */
PyObject *column_to_capsules(ArrowSchema *schema, ArrowArray *array);
PyObject *stream_to_capsule(ArrowArrayStream *stream);

/* These move them out again. False with an exception. */
bool column_from_capsules(PyObject *pair, ArrowSchema *schema, ArrowArray *array);
bool stream_from_capsule(PyObject *capsule, ArrowArrayStream *stream);
