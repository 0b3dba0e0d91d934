/* The extension module under the package. seriesfs/_native.pyi describes its functions. */
#include "fs/python/call.h"

#include "fs/python/fork.h"
#include "fs/python/lend.h"
#include "fs/python/query.h"
#include "fs/python/read.h"
#include "fs/python/write.h"

static PyObject *python_fork_prepare(G_GNUC_UNUSED PyObject *module, G_GNUC_UNUSED PyObject *none)
{
    PyThreadState *state = PyEval_SaveThread();
    fork_prepare();
    PyEval_RestoreThread(state);
    Py_RETURN_NONE;
}

static PyObject *python_fork_finish(G_GNUC_UNUSED PyObject *module, PyObject *in_child)
{
    fork_finish(Py_IsTrue(in_child));
    Py_RETURN_NONE;
}

#define FUNCTION(name, flags)                                          \
    {                                                                  \
#name, (PyCFunction)(void (*)(void))python_##name, flags, NULL \
    }

static PyMethodDef functions[] = {
    FUNCTION(allocate, METH_O),
    FUNCTION(describe, METH_VARARGS),
    FUNCTION(fill, METH_VARARGS),
    FUNCTION(fork_finish, METH_O),
    FUNCTION(fork_prepare, METH_NOARGS),
    FUNCTION(join_names, METH_O),
    FUNCTION(lend, METH_VARARGS),
    FUNCTION(lend_texts, METH_VARARGS),
    FUNCTION(open_store, METH_VARARGS),
    FUNCTION(plan, METH_VARARGS),
    FUNCTION(query, METH_VARARGS),
    FUNCTION(rows_of_columns, METH_VARARGS),
    FUNCTION(rows_of_stream, METH_O),
    FUNCTION(stream, METH_O),
    FUNCTION(write, METH_VARARGS | METH_KEYWORDS),
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "seriesfs._native", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fork_init);
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "VERSION", SERIESFS_VERSION) < 0)
        Py_CLEAR(module);
    return module;
}
