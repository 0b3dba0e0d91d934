#include "fs/python/lend.h"

#include "fs/python/capsules.h"
#include "fs/python/pages.h"
#include "store/arrow/build.h"
#include "store/table/hash.h"

enum {
    RECENT_SLOTS = 1 << 14,
    PROBED_SLOTS = 4,
    LOOK_AHEAD_ROWS = 16,
};

static void view_free(void *view)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyBuffer_Release(view);
    PyGILState_Release(state);
    g_free(view);
}

static bool buffer_lend(ArrowArray *array, size_t index, PyObject *object)
{
    Py_buffer view;
    if (object == Py_None)
        return true;
    if (PyObject_GetBuffer(object, &view, PyBUF_SIMPLE) < 0)
        return false;
    array->buffers[index] = view.buf;
    arrow_array_hold(array, g_memdup2(&view, sizeof view), view_free);
    return true;
}

PyObject *python_lend(G_GNUC_UNUSED PyObject *module, PyObject *arguments)
{
    const char *format;
    Py_ssize_t rows;
    PyObject *buffers, *dictionary = NULL;
    if (!PyArg_ParseTuple(arguments, "snO!|O", &format, &rows, &PyList_Type, &buffers, &dictionary))
        return NULL;
    g_auto(ArrowSchema) schema;
    g_auto(ArrowArray) array;
    arrow_schema_init(&schema, format, "", 0);
    arrow_array_init(&array, rows, PyList_Size(buffers), 0);
    for (Py_ssize_t i = 0; i < array.n_buffers; i++)
        if (!buffer_lend(&array, i, PyList_GetItem(buffers, i)))
            return NULL;
    array.null_count = array.buffers[0] ? -1 : 0;
    if (dictionary && !column_from_capsules(dictionary, arrow_schema_add_dictionary(&schema),
                                            arrow_array_add_dictionary(&array)))
        return NULL;
    return column_to_capsules(&schema, &array);
}

/* Gives each object an entry of a dictionary. Frames mostly hold a repeated text as one object. */
typedef struct {
    PyObject *nulls, *first_null;
    size_t count;
    const char **texts;
    int64_t *offsets;
    struct {
        const PyObject *object;
        int32_t code;
    } recent[RECENT_SLOTS + PROBED_SLOTS];
} Entries;

static bool object_is_null(PyObject *object, PyObject *nulls)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(nulls); i++)
        if (object == PyTuple_GetItem(nulls, i))
            return true;
    return PyFloat_Check(object) && isnan(PyFloat_AsDouble(object));
}

/* A null is an entry without text, which is as empty a cell. False if @object is neither. */
static bool entry_add(Entries *entries, PyObject *object)
{
    Py_ssize_t length = 0;
    const char *text = "";
    if (PyUnicode_CheckExact(object) || PyUnicode_Check(object))
        text = PyUnicode_AsUTF8AndSize(object, &length);
    else if (object_is_null(object, entries->nulls))
        entries->first_null = entries->first_null ?: object;
    else
        return false;
    entries->texts[entries->count++] = text;
    entries->offsets[entries->count] = entries->offsets[entries->count - 1] + length;
    return text;
}

/* The one that has @object, or else where to put it. */
static inline size_t slot_find(const Entries *entries, const PyObject *object)
{
    size_t first = word_hash((uintptr_t)object) % RECENT_SLOTS;
    if (G_LIKELY(entries->recent[first].object == object))
        return first;
    for (size_t slot = first; slot < first + PROBED_SLOTS; slot++)
        if (entries->recent[slot].object == object || !entries->recent[slot].object)
            return slot;
    return first;
}

static bool codes_find(Entries *entries, const Py_buffer *objects, int32_t *codes)
{
    const char *at = objects->buf;
    Py_ssize_t rows = objects->shape[0], stride = objects->strides[0];
    for (Py_ssize_t row = 0; row < rows; row++, at += stride) {
        PyObject *object = *(PyObject *const *)at ?: Py_None;
        size_t slot = slot_find(entries, object);
        if (G_UNLIKELY(entries->recent[slot].object != object)) {
            if (row + LOOK_AHEAD_ROWS < rows)
                __builtin_prefetch(*(PyObject *const *)(at + LOOK_AHEAD_ROWS * stride));
            entries->recent[slot].object = object;
            entries->recent[slot].code = (int32_t)entries->count;
            if (entries->count == INT32_MAX || !entry_add(entries, object))
                return false;
        }
        codes[row] = entries->recent[slot].code;
    }
    return true;
}

static void *pages_add(ArrowArray *array, size_t bytes)
{
    void *pages = pages_new(bytes);
    arrow_array_hold(array, pages, pages_free);
    return pages ?: PyErr_NoMemory();
}

/*
 * The texts are copied under the GIL, since without it another thread could free them. If no object
 * repeats, the dictionary is the column itself.
 */
static bool texts_encode(ArrowArray *array, const Py_buffer *objects, Entries *entries)
{
    size_t rows = objects->shape[0];
    g_auto(ArrowArray) scratch;
    arrow_array_init(&scratch, 0, 0, 0);
    arrow_array_init(array, rows, 3, 0);
    int32_t *codes = pages_add(array, rows * sizeof *codes);
    entries->offsets = pages_add(array, (rows + 1) * sizeof *entries->offsets);
    entries->texts = pages_add(&scratch, rows * sizeof *entries->texts);
    if (!codes || !entries->offsets || !entries->texts)
        return false;
    entries->offsets[0] = 0;
    if (!codes_find(entries, objects, codes))
        return false;

    const int64_t *offsets = entries->offsets;
    char *data = pages_add(array, offsets[entries->count]);
    for (size_t i = 0; data && i < entries->count; i++)
        memcpy(data + offsets[i], entries->texts[i], offsets[i + 1] - offsets[i]);
    ArrowArray *texts = array;
    if (entries->count < rows) {
        array->n_buffers = 2;
        array->buffers[1] = codes;
        arrow_array_init(texts = arrow_array_add_dictionary(array), entries->count, 3, 0);
    }
    texts->buffers[1] = offsets;
    texts->buffers[2] = data;
    return data;
}

PyObject *python_lend_texts(G_GNUC_UNUSED PyObject *module, PyObject *arguments)
{
    PyObject *column;
    g_autofree Entries *entries = g_new0(Entries, 1);
    Py_buffer objects;
    if (!PyArg_ParseTuple(arguments, "OO!", &column, &PyTuple_Type, &entries->nulls) ||
        PyObject_GetBuffer(column, &objects, PyBUF_RECORDS_RO) < 0)
        return NULL;
    g_auto(ArrowArray) array = {0};
    bool is_text = objects.ndim == 1 && g_str_equal(objects.format, "O") &&
                   texts_encode(&array, &objects, entries);
    PyBuffer_Release(&objects);
    if (!is_text)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);

    g_autoptr(PyObject) null = Py_NewRef(entries->first_null ?: Py_None);
    ArrowSchema schema;
    arrow_schema_init(&schema, array.dictionary ? "i" : "U", "", 0);
    if (array.dictionary)
        arrow_schema_init(arrow_schema_add_dictionary(&schema), "U", "", 0);
    return Py_BuildValue("NO", column_to_capsules(&schema, &array), null);
}
