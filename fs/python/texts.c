#include "fs/python/texts.h"

#include "fs/python/capsules.h"
#include "fs/python/pages.h"
#include "store/arrow/build.h"
#include "store/table/hash.h"

static const char CAPSULE[] = "seriesfs.objects";

/* Holds a reference to each. */
typedef struct {
    size_t count;
    PyObject **items;
} Objects;

/* A text that has an object, at this index of the list. */
typedef struct {
    Text text; /* its bytes follow the struct */
    Py_ssize_t index;
} Known;

struct Texts {
    PyObject *list; /* of arrays, or of the known texts */
    GHashTable *known;
    int32_t *codes; /* where the next go */
    PyObject *owner, *null;
    Objects *objects; /* of the owner */
};

Texts *texts_new_arrow(void)
{
    PyObject *list = PyList_New(0);
    if (!list)
        return NULL;
    Texts texts = {list, .known = g_hash_table_new_full(text_hash, text_equal, g_free, NULL)};
    return g_memdup2(&texts, sizeof texts);
}

Texts *texts_new_codes(int32_t *codes)
{
    Texts *texts = texts_new_arrow();
    if (texts)
        texts->codes = codes;
    return texts;
}

static void capsule_free(PyObject *capsule)
{
    g_autofree Objects *objects = PyCapsule_GetPointer(capsule, CAPSULE);
    for (size_t i = 0; i < objects->count; i++)
        Py_XDECREF(objects->items[i]);
    pages_free(objects->items);
}

/* numpy would first fill the array with None, which takes as long as all of this. */
Texts *texts_new_objects(size_t capacity, PyObject *null)
{
    Texts *texts = texts_new_arrow();
    if (!texts)
        return NULL;
    texts->null = Py_NewRef(null);
    texts->objects = g_memdup2(&(Objects){0, pages_new(capacity * sizeof null)}, sizeof(Objects));
    texts->owner = PyCapsule_New(texts->objects, CAPSULE, capsule_free);
    if (!texts->owner || !texts->objects->items) {
        g_clear_pointer(&texts, texts_free);
        PyErr_NoMemory();
    }
    return texts;
}

void texts_free(Texts *texts)
{
    g_hash_table_unref(texts->known);
    Py_DecRef(texts->list);
    Py_DecRef(texts->owner);
    Py_DecRef(texts->null);
    g_free(texts);
}

static PyObject *text_to_object(Text text)
{
    return PyUnicode_DecodeUTF8(text.bytes, (Py_ssize_t)text.length, NULL);
}

/* Its index in the list, or -1. */
static Py_ssize_t text_find(Texts *texts, Text text)
{
    const Known *found = g_hash_table_lookup(texts->known, &text);
    if (found)
        return found->index;
    g_autoptr(PyObject) object = text_to_object(text);
    if (!object || PyList_Append(texts->list, object) < 0)
        return -1;
    Known *known = g_malloc(sizeof *known + text.length);
    *known = (Known){{memcpy(known + 1, text.bytes, text.length), text.length},
                     g_hash_table_size(texts->known)};
    g_hash_table_add(texts->known, known);
    return known->index;
}

static bool codes_add(Texts *texts, const BlockTexts *block, size_t rows)
{
    g_autofree int32_t *codes = g_new(int32_t, block->distinct.count + 1);
    codes[0] = -1;
    for (size_t i = 0; i < block->distinct.count; i++)
        if ((codes[i + 1] = (int32_t)text_find(texts, block->distinct.texts[i])) < 0)
            return false;
    for (size_t row = 0; row < rows; row++)
        texts->codes[row] = codes[block->codes[row] + 1];
    texts->codes += rows;
    return true;
}

static PyObject *object_find(Texts *texts, Text text)
{
    Py_ssize_t index = text_find(texts, text);
    return index < 0 ? NULL : Py_NewRef(PyList_GetItem(texts->list, index));
}

static bool objects_add(Texts *texts, const BlockTexts *block, size_t rows)
{
    /* Texts that hardly repeat within a block, such as messages, are not worth looking up. */
    size_t count = block->distinct.count, made = 0;
    bool repeats = count <= rows - rows / 8;
    g_autofree PyObject **objects = g_new(PyObject *, count + 1);
    objects[0] = texts->null;
    for (; made < count; made++) {
        Text text = block->distinct.texts[made];
        if (!(objects[made + 1] = repeats ? object_find(texts, text) : text_to_object(text)))
            break;
    }
    PyObject **items = texts->objects->items + texts->objects->count;
    const int32_t *codes = block->codes;
    for (size_t row = 0; made == count && row < rows; row++)
        items[row] = Py_NewRef(objects[codes[row] + 1]);
    texts->objects->count += made == count ? rows : 0;
    for (size_t i = 0; i < made; i++)
        Py_DECREF(objects[i + 1]);
    return made == count;
}

bool texts_add(Texts *texts, BlockTexts *block, size_t rows)
{
    if (!block->array.release)
        return (texts->objects ? objects_add : codes_add)(texts, block, rows);
    ArrowSchema schema;
    arrow_schema_init(&schema, "U", "", 0);
    g_autoptr(PyObject) pair = column_to_capsules(&schema, &block->array);
    return pair && PyList_Append(texts->list, pair) == 0;
}

PyObject *texts_finish(Texts *texts)
{
    if (!texts->objects)
        return Py_NewRef(texts->list);
    return Py_BuildValue("ON", texts->owner, PyLong_FromVoidPtr(texts->objects->items));
}
