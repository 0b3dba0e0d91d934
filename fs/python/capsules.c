#include "fs/python/capsules.h"

static const char SCHEMA[] = "arrow_schema", ARRAY[] = "arrow_array",
                  STREAM[] = "arrow_array_stream";

static void capsule_free(PyObject *capsule)
{
    const char *name = PyCapsule_GetName(capsule);
    g_autofree void *held = PyCapsule_GetPointer(capsule, name);
    if (name == SCHEMA)
        arrow_schema_clear(held);
    else if (name == ARRAY)
        arrow_array_clear(held);
    else
        arrow_stream_clear(held);
}

static PyObject *capsule_move_in(const char *name, void *from, size_t size)
{
    void *held = g_memdup2(from, size);
    memset(from, 0, size);
    return PyCapsule_New(held, name, capsule_free);
}

static bool capsule_move_out(PyObject *capsule, const char *name, void *to, size_t size)
{
    void *held = PyCapsule_GetPointer(capsule, name);
    if (held) {
        memcpy(to, held, size);
        memset(held, 0, size);
    }
    return held;
}

static bool refuse_used(void)
{
    PyErr_SetString(PyExc_ValueError, "this Arrow data has been used up");
    return false;
}

PyObject *column_to_capsules(ArrowSchema *schema, ArrowArray *array)
{
    return Py_BuildValue("NN", capsule_move_in(SCHEMA, schema, sizeof *schema),
                         capsule_move_in(ARRAY, array, sizeof *array));
}

PyObject *stream_to_capsule(ArrowArrayStream *stream)
{
    return capsule_move_in(STREAM, stream, sizeof *stream);
}

bool column_from_capsules(PyObject *pair, ArrowSchema *schema, ArrowArray *array)
{
    PyObject *first, *second;
    return PyArg_Parse(pair, "(OO)", &first, &second) &&
           capsule_move_out(first, SCHEMA, schema, sizeof *schema) &&
           capsule_move_out(second, ARRAY, array, sizeof *array) &&
           ((schema->release && array->release) || refuse_used());
}

bool stream_from_capsule(PyObject *capsule, ArrowArrayStream *stream)
{
    return capsule_move_out(capsule, STREAM, stream, sizeof *stream) &&
           (stream->release || refuse_used());
}
