#include "store/table/schema.h"

#include "store/base/text.h"
#include "store/value/cell.h"
#include "store/value/number.h"

enum {
    NAMES_SUGGESTED = 20
};

Schema *schema_new(const char *time_name, TimeFormat time)
{
    Schema *schema = g_atomic_rc_box_new0(Schema);
    schema->time_name = g_strdup(time_name);
    schema->time = time;
    return schema;
}

Schema *schema_copy(const Schema *schema)
{
    return schema_select(schema, NULL);
}

Schema *schema_ref(const Schema *schema)
{
    return g_atomic_rc_box_acquire((Schema *)schema);
}

static void schema_clear(void *data)
{
    Schema *schema = data;
    for (size_t i = 0; i < schema->count; i++)
        g_free(schema->columns[i].name);
    g_free(schema->columns);
    g_free(schema->time_name);
}

void schema_unref(Schema *schema)
{
    if (schema)
        g_atomic_rc_box_release_full(schema, schema_clear);
}

size_t schema_add(Schema *schema, const Column *column)
{
    Column copy = *column;
    copy.name = g_strdup(column->name);
    bool at_power_of_two = (schema->count & (schema->count - 1)) == 0;
    if (at_power_of_two)
        schema->columns = g_renew(Column, schema->columns, MAX(2 * schema->count, 1));
    schema->columns[schema->count] = copy;
    return schema->count++;
}

static bool has_column(const Schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->count; i++)
        if (g_str_equal(schema->columns[i].name, name))
            return true;
    return false;
}

static bool name_is_taken(void *data, const char *name)
{
    const Schema *schema = data;
    return has_column(schema, name) || g_strcmp0(schema->time_name, name) == 0;
}

size_t schema_add_apart(Schema *schema, const Column *column)
{
    g_autofree char *other = name_is_taken(schema, column->name)
                                 ? name_numbered(column->name, &(int){1}, name_is_taken, schema)
                                 : NULL;
    size_t index = schema_add(schema, column);
    if (other)
        schema_rename(schema, index, other);
    return index;
}

Schema *schema_select(const Schema *schema, const bool *wanted)
{
    Schema *view = schema_new(schema->time_name, schema->time);
    view->last_id = schema->last_id;
    view->key_count = schema->key_count;
    for (size_t i = 0; i < schema->count; i++) {
        if (wanted && !wanted[i] && !schema_is_key(schema, i))
            continue;
        size_t index = schema_add(view, &schema->columns[i]);
        view->leading += i < schema->leading;
        for (size_t key = 0; key < schema->key_count; key++)
            if (schema->keys[key] == i)
                view->keys[key] = index;
    }
    return view;
}

char *name_casefold(const char *name)
{
    g_autofree char *folded = g_utf8_casefold(name, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
}

bool names_match(const char *a, const char *b)
{
    if (g_ascii_strcasecmp(a, b) == 0)
        return true;
    if ((g_str_is_ascii(a) && g_str_is_ascii(b)) || !g_utf8_validate(a, -1, NULL) ||
        !g_utf8_validate(b, -1, NULL))
        return false;
    g_autofree char *a_folded = name_casefold(a);
    g_autofree char *b_folded = name_casefold(b);
    return g_str_equal(a_folded, b_folded);
}

int schema_find(const Schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->count; i++)
        if (g_str_equal(schema->columns[i].name, name))
            return (int)i;

    int found = -1;
    for (size_t i = 0; i < schema->count; i++) {
        if (!names_match(schema->columns[i].name, name))
            continue;
        if (found >= 0)
            return -1;
        found = (int)i;
    }
    return found;
}

int schema_require(const Schema *schema, const char *name, GError **error)
{
    int found = schema_find(schema, name);
    if (found >= 0)
        return found;

    g_autoptr(GString) names = g_string_new(schema->count ? NULL : "none but the time");
    for (size_t i = 0; i < MIN(schema->count, NAMES_SUGGESTED); i++)
        g_string_append_printf(names, "%s\"%s\"", i ? ", " : "", schema->columns[i].name);
    error_set(error, ERROR_NOT_FOUND, "there is no column \"%s\": the columns are %s%s", name,
              names->str, schema->count > NAMES_SUGGESTED ? " and more" : "");
    return -1;
}

static const char *column_name(const Column *column)
{
    return column->name;
}

static int *schema_map_by(const Schema *to, const Schema *from, const char *(*name)(const Column *))
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < from->count; i++)
        g_hash_table_insert(by_name, (char *)name(&from->columns[i]), &from->columns[i]);

    int *sources = g_new(int, to->count + 1);
    for (size_t i = 0; i < to->count; i++) {
        const Column *column = g_hash_table_lookup(by_name, name(&to->columns[i]));
        sources[i] = column ? (int)(column - from->columns) : -1;
    }
    return sources;
}

int *schema_map(const Schema *to, const Schema *from)
{
    return schema_map_by(to, from, column_name);
}

int *schema_pair(const Schema *to, const Schema *from)
{
    return schema_map_by(to, from, column_identity);
}

Schema *schema_shared_with(const Schema *schema, const Schema *other)
{
    g_autofree int *in_other = schema_pair(schema, other);
    g_autofree bool *wanted = g_new(bool, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        wanted[i] = in_other[i] >= 0;
    return schema_select(schema, wanted);
}

void schema_rename(Schema *schema, size_t column, const char *name)
{
    Column *renamed = &schema->columns[column];
    const char *identity = g_intern_string(column_identity(renamed));
    g_autofree char *old = renamed->name;
    renamed->name = g_strdup(name);
    renamed->identity = g_str_equal(identity, name) ? NULL : identity;
}

static bool has_renames(const Schema *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].identity)
            return true;
    return false;
}

Schema *schema_named_as(const Schema *schema, const Schema *later)
{
    bool time_takes_name = later->time_name && has_column(schema, later->time_name);
    if (!has_renames(schema) && !has_renames(later) && !time_takes_name)
        return schema_ref(schema);
    g_autoptr(Schema) names = schema_copy(later);
    g_autofree int *places = schema_pair(schema, later);
    Schema *named = schema_copy(schema);
    for (size_t i = 0; i < schema->count; i++) {
        size_t place =
            places[i] >= 0 ? (size_t)places[i] : schema_add_apart(names, &schema->columns[i]);
        schema_rename(named, i, names->columns[place].name);
    }
    return named;
}

void column_make_distinct(Column *column, const Schema *known)
{
    for (size_t i = 0; i < known->count; i++) {
        if (g_strcmp0(known->columns[i].identity, column->name) != 0)
            continue;
        /* No name holds a line end. */
        g_autofree char *identity = g_strdup_printf("%s\n%u", column->name, column->id);
        column->identity = g_intern_string(identity);
    }
}

bool column_same_cells(const Column *a, const Column *b)
{
    return a->type == b->type && a->time.printed == b->time.printed &&
           a->time.zoned == b->time.zoned;
}

void column_take_type(Column *column, const Column *model)
{
    column->type = model->type;
    column->time = model->time;
    column->origin = model->origin;
}

void column_join(Column *column, const Column *other)
{
    ColumnType type = type_join(column->type, other->type);
    if (column->type == TYPE_UNDECIDED)
        column_take_type(column, other);
    else if (type != column->type)
        column_take_type(column, &(Column){.type = type});
    else if (type == TYPE_TIMESTAMP && other->type == type &&
             column->time.zoned != other->time.zoned)
        column_take_type(column, &(Column){.type = TYPE_TEXT});
    else if (type == TYPE_TIMESTAMP)
        column->time.precision = MAX(column->time.precision, other->time.precision);
}

Cell column_admit(Column *column, Cell cell, char buffer[CELL_PRINT_MAX])
{
    ColumnType type = column->type;
    bool value;
    Stamp stamp;
    if (cell.form == FORM_EMPTY || type == TYPE_TEXT ||
        (type == TYPE_NUMBER && number_is_valid(cell)) ||
        (type == TYPE_BOOLEAN && boolean_parse(cell, &value)))
        return cell;
    Cell canonical = cell;
    if (type != TYPE_UNDECIDED && !type_canonical(type, &column->time, &canonical, buffer)) {
        if (type == TYPE_TIMESTAMP && timestamp_parse(canonical, &stamp))
            column->time.precision = MAX(column->time.precision, timestamp_precision(&stamp));
        return canonical;
    }
    bool is_number = number_is_valid(cell) && !number_is_padded(cell);
    column_join(column, &(Column){.type = is_number ? TYPE_NUMBER : TYPE_TEXT});
    return cell;
}

const char *schema_read_value(const Schema *schema, size_t column, const char *text, Cell *cell,
                              char buffer[CELL_PRINT_MAX])
{
    TimestampFormat format = schema->columns[column].time;
    format.zone = format.zone ?: schema->time.zone;
    Cell value = *cell = cell_parse(text, strlen(text));
    const char *reason = type_canonical(schema->columns[column].type, &format, &value, buffer);
    *cell = reason ? *cell : value;
    return reason;
}

bool schema_is_key(const Schema *schema, size_t column)
{
    for (size_t key = 0; key < schema->key_count; key++)
        if (schema->keys[key] == column)
            return true;
    return false;
}

bool schema_same_key(const Schema *a, const Schema *b)
{
    if (!a->time_name != !b->time_name || a->time.nanos != b->time.nanos ||
        a->time.zoned != b->time.zoned || a->key_count != b->key_count)
        return false;
    /* A date is stored as its local midnight, which another zone moves. */
    if (a->time.zone != b->time.zone &&
        (a->time.precision == PRECISION_DATE || b->time.precision == PRECISION_DATE))
        return false;
    for (size_t key = 0; key < a->key_count; key++) {
        const Column *one = &a->columns[a->keys[key]], *other = &b->columns[b->keys[key]];
        if (!g_str_equal(column_identity(one), column_identity(other)) ||
            !column_same_cells(one, other))
            return false;
    }
    return true;
}

static bool column_equal(const Column *a, const Column *b)
{
    return g_str_equal(a->name, b->name) && column_same_cells(a, b) && a->id == b->id &&
           a->late == b->late && a->padded == b->padded && a->unit == b->unit &&
           a->time.precision == b->time.precision && a->time.zone == b->time.zone &&
           a->origin == b->origin && a->identity == b->identity;
}

bool schema_equal(const Schema *a, const Schema *b)
{
    if (a->count != b->count || a->leading != b->leading || !schema_same_key(a, b) ||
        g_strcmp0(a->time_name, b->time_name) != 0 || a->time.precision != b->time.precision ||
        a->time.zone != b->time.zone || a->time.offsets != b->time.offsets)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!column_equal(&a->columns[i], &b->columns[i]))
            return false;
    return true;
}

static int64_t field_bytes(const char *name)
{
    return (int64_t)cell_csv_bytes(cell_of_text(name, strlen(name))) + 1;
}

int64_t schema_header_bytes(const Schema *schema)
{
    int64_t bytes = schema->time_name ? field_bytes(schema->time_name) : 0;
    for (size_t i = 0; i < schema->count; i++)
        bytes += field_bytes(schema->columns[i].name);
    return bytes;
}

int64_t schema_rows_bytes(const Schema *schema, int64_t rows, int64_t cell_bytes)
{
    size_t time_bytes = schema->time_name ? time_width(&schema->time) + 1 : 0;
    return cell_bytes + rows * (int64_t)(time_bytes + schema->count);
}
