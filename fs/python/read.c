#include "fs/python/read.h"

#include "fs/python/pages.h"
#include "fs/python/query.h"
#include "fs/python/texts.h"

static const char CAPSULE[] = "seriesfs.plan";

typedef struct {
    Schema *schema;
    GArray *fields;
    size_t capacity;
    GPtrArray *blocks; /* all of them, if nothing else tells how many rows there are; or NULL */
} FramePlan;

static void capsule_free(PyObject *capsule)
{
    g_autofree FramePlan *plan = PyCapsule_GetPointer(capsule, CAPSULE);
    g_clear_pointer(&plan->fields, g_array_unref);
    g_clear_pointer(&plan->blocks, g_ptr_array_unref);
    g_clear_pointer(&plan->schema, schema_unref);
}

static int plan_convert(PyObject *capsule, void *plan)
{
    return !!(*(FramePlan **)plan = PyCapsule_GetPointer(capsule, CAPSULE));
}

static bool plan_measure(FramePlan *plan, const PathQuery *query, GError **error)
{
    g_autoptr(Source) source = computed_open_rows(query->computed, error);
    if (!source)
        return false;
    int64_t rows = computed_rows_at_most(query->computed);
    plan->capacity = MAX(rows, 0);
    plan->blocks = rows < 0 ? blocks_new() : NULL;
    if (plan->blocks && !source_collect(source, plan->blocks, error))
        return false;
    for (size_t i = 0; plan->blocks && i < plan->blocks->len; i++)
        plan->capacity += ((const Block *)plan->blocks->pdata[i])->rows;
    plan->schema = schema_ref(source->schema);
    plan->fields = arrow_fields_of(plan->schema);
    return true;
}

typedef struct {
    const FramePlan *plan;
    const PathQuery *query;
} PlannedRows;

static Source *plan_open(void *data, GError **error)
{
    const PlannedRows *rows = data;
    const FramePlan *plan = rows->plan;
    if (!plan->blocks)
        return computed_open_rows(rows->query->computed, error);
    return source_of_blocks(plan->schema, (Block *const *)plan->blocks->pdata, plan->blocks->len);
}

/* @wish is None, or a column's kind and its decimals of a second. */
static bool field_grant(ArrowField *field, PyObject *wish)
{
    const char *kind;
    int scale;
    if (wish == Py_None || !PyArg_Parse(wish, "(si)", &kind, &scale))
        return wish == Py_None;
    if (field->kind == ARROW_TIMESTAMP)
        field->scale = scale;
    if (field->kind == ARROW_TIMESTAMP && field->time.zoned && g_str_equal(kind, "zoned"))
        field->zone = arrow_zone_name(&field->time);
    if (field->kind == ARROW_FLOAT && g_str_equal(kind, "duration"))
        *field = (ArrowField){field->name, field->column, ARROW_SIGNED, 8, .scale = scale};
    return true;
}

static PyObject *plan_describe(const FramePlan *plan)
{
    g_autoptr(PyObject) list = PyList_New(0);
    for (size_t i = 0; list && i < plan->fields->len; i++) {
        const ArrowField *field = &g_array_index(plan->fields, ArrowField, i);
        g_autofree char *format = arrow_field_format(field);
        g_autoptr(PyObject) item = Py_BuildValue(
            "ssiNN", field->name, format, field->scale, PyBool_FromLong(field->is_category),
            PyBool_FromLong(field->column == ARROW_TIME_COLUMN));
        if (!item || PyList_Append(list, item) < 0)
            return NULL;
    }
    return g_steal_pointer(&list);
}

PyObject *python_plan(G_GNUC_UNUSED PyObject *module, PyObject *arguments)
{
    PathQuery *query;
    PyObject *wishes;
    int fit;
    if (!PyArg_ParseTuple(arguments, "O&Op", query_convert, &query, &wishes, &fit))
        return NULL;
    FramePlan *plan = g_new0(FramePlan, 1);
    g_autoptr(PyObject) capsule = PyCapsule_New(plan, CAPSULE, capsule_free);
    Call call;
    call_begin(&call, true);
    plan_measure(plan, query, &call.error);
    if (!call_end(&call))
        return NULL;

    for (size_t i = 0; i < plan->fields->len; i++) {
        ArrowField *field = &g_array_index(plan->fields, ArrowField, i);
        g_autoptr(PyObject) wish = PyObject_CallFunction(wishes, "s", field->name);
        if (!wish || !field_grant(field, wish))
            return NULL;
    }
    if (fit) {
        call_begin(&call, true);
        arrow_fields_widen(plan->fields, plan_open, &(PlannedRows){plan, query}, &call.error);
        if (!call_end(&call))
            return NULL;
    }
    return Py_BuildValue("OnN", capsule, (Py_ssize_t)plan->capacity, plan_describe(plan));
}

static void memory_free(PyObject *capsule)
{
    pages_free(PyCapsule_GetPointer(capsule, NULL));
}

PyObject *python_allocate(G_GNUC_UNUSED PyObject *module, PyObject *size)
{
    Py_ssize_t bytes = PyLong_AsSsize_t(size);
    void *pages = bytes < 0 ? NULL : pages_new(bytes);
    if (!pages)
        return PyErr_NoMemory();
    return Py_BuildValue("NN", PyCapsule_New(pages, NULL, memory_free), PyLong_FromVoidPtr(pages));
}

typedef struct {
    FrameFill fill;
    Call call;
    Texts **texts; /* by target; NULL for what is no text */
    bool has_texts;
    GArray *views;
    GQueue waiting; /* of Filled, until the GIL is due */
} FrameReading;

static void reading_clear(FrameReading *reading)
{
    g_queue_clear_full(&reading->waiting, (GDestroyNotify)filled_free);
    for (size_t i = 0; i < reading->fill.count; i++)
        g_clear_pointer(&reading->texts[i], texts_free);
    g_array_unref(reading->views);
    g_free(reading->texts);
    g_free(reading->fill.targets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FrameReading, reading_clear)

/* Borrows the memory of @array, which has room for all rows at this @width. */
static void *reading_borrow(FrameReading *reading, PyObject *array, size_t width)
{
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) < 0)
        return NULL;
    g_array_append_val(reading->views, view);
    if ((size_t)view.len < reading->fill.capacity * width)
        return PyErr_Format(PyExc_ValueError, "the array is too small");
    return view.buf;
}

static bool target_read(FrameReading *reading, size_t index, PyObject *given)
{
    Target *target = &reading->fill.targets[index];
    const char *form;
    PyObject *values, *nulls;
    if (!PyArg_Parse(given, "(sOO)", &form, &values, &nulls))
        return false;
    if (g_str_equal(form, "values") && target->field.kind != ARROW_TEXT)
        return (target->values = reading_borrow(reading, values, target->field.width)) &&
               (nulls == Py_None || (target->nulls = reading_borrow(reading, nulls, 1)));
    if (target->field.column == ARROW_TIME_COLUMN)
        return PyErr_Format(PyExc_ValueError, "the time is no text");

    target->field = (ArrowField){target->field.name, target->field.column, .kind = ARROW_TEXT};
    target->as_arrow = g_str_equal(form, "arrow");
    reading->has_texts = true;
    if (g_str_equal(form, "codes")) {
        int32_t *codes = reading_borrow(reading, values, sizeof *codes);
        return codes && (reading->texts[index] = texts_new_codes(codes));
    }
    return (reading->texts[index] = target->as_arrow
                                        ? texts_new_arrow()
                                        : texts_new_objects(reading->fill.capacity, nulls));
}

/* With the GIL. */
static bool reading_add_texts(FrameReading *reading)
{
    bool is_added = true;
    for (Filled *filled; is_added && (filled = g_queue_pop_head(&reading->waiting));) {
        for (size_t i = 0; is_added && i < filled->count; i++)
            is_added =
                !reading->texts[i] || texts_add(reading->texts[i], &filled->texts[i], filled->rows);
        filled_free(filled);
    }
    return is_added;
}

static bool reading_take(Filled *filled, void *data, GError **error)
{
    FrameReading *reading = data;
    if (!reading->has_texts) {
        filled_free(filled);
        return true;
    }
    g_queue_push_tail(&reading->waiting, filled);
    if (!call_python_is_due(&reading->call))
        return true;
    call_enter_python(&reading->call);
    reading_add_texts(reading);
    return call_leave_python(&reading->call, error);
}

static bool reading_run(FrameReading *reading, const FramePlan *plan, const PathQuery *query,
                        GError **error)
{
    g_autoptr(Source) source = plan_open(&(PlannedRows){plan, query}, error);
    return source && fill_run(&reading->fill, source, error);
}

static PyObject *reading_finish(FrameReading *reading)
{
    if (reading->fill.misfits)
        Py_RETURN_NONE;
    g_autoptr(PyObject) results = reading_add_texts(reading) ? PyList_New(0) : NULL;
    for (size_t i = 0; results && i < reading->fill.count; i++) {
        g_autoptr(PyObject) result = reading->texts[i]
                                         ? texts_finish(reading->texts[i])
                                         : PyBool_FromLong(reading->fill.targets[i].has_nulls);
        if (!result || PyList_Append(results, result) < 0)
            return NULL;
    }
    return results ? Py_BuildValue("nO", (Py_ssize_t)reading->fill.rows, results) : NULL;
}

PyObject *python_fill(G_GNUC_UNUSED PyObject *module, PyObject *arguments)
{
    PathQuery *query;
    FramePlan *plan;
    PyObject *targets;
    if (!PyArg_ParseTuple(arguments, "O&O&O!", query_convert, &query, plan_convert, &plan,
                          &PyList_Type, &targets))
        return NULL;
    size_t count = plan->fields->len;
    g_auto(FrameReading) reading = {
        .fill = {g_new0(Target, count), count, plan->capacity, reading_take, .data = &reading},
        .texts = g_new0(Texts *, count),
        .views = g_array_new(false, false, sizeof(Py_buffer))};
    g_array_set_clear_func(reading.views, (GDestroyNotify)PyBuffer_Release);
    for (size_t i = 0; i < count; i++) {
        reading.fill.targets[i].field = g_array_index(plan->fields, ArrowField, i);
        PyObject *given = PyList_GetItem(targets, (Py_ssize_t)i);
        if (!given || !target_read(&reading, i, given))
            return NULL;
    }
    call_begin(&reading.call, true);
    reading_run(&reading, plan, query, &reading.call.error);
    return call_end(&reading.call) ? reading_finish(&reading) : NULL;
}
