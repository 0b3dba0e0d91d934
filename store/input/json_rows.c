/* Follows only brackets and strings. An array holds rows if one of its first objects has a time. */
#include "store/input/json_rows.h"

#include "store/input/split/faults.h"
#include "store/input/syntax/time_syntax.h"
#include "store/input/syntax/words.h"
#include "store/table/column_settings.h"
#include "store/table/schema.h"

enum {
    BUFFER_BYTES = 64 << 10,
    STRING_BYTES = 64, /* kept of each */
    ARRAYS_MAX = 64,
    SEVERAL = 2,
};

typedef struct {
    bool is_array;
    bool timed;
    bool has_name; /* an object is past a colon */
    bool at_time;  /* and its member is a time, unless a bracket follows: `data` may be either */
    char name[STRING_BYTES + 1];
    int64_t offset, line, objects;
    size_t found_before;
} Level;

typedef struct {
    const Settings *settings;
    Level levels[LIMIT_JSON_DEPTH];
    size_t depth;
    int64_t offset, line;
    bool in_string, escaped;
    char string[STRING_BYTES + 1];
    size_t length;
    GArray *found;       /* of JsonRows */
    int64_t loose_times; /* that are an array's elements, or names */
    bool closed;         /* the document has ended */
    bool at_top;         /* so the search is over */
} Outline;

static void json_rows_clear(void *rows)
{
    g_free(((JsonRows *)rows)->path);
}

static bool is_date(const char *string)
{
    Written written;
    return g_ascii_isdigit(*string) && strpbrk(string, "-/") &&
           time_syntax_parse(&(TimeSyntax){0}, (Text){string, strlen(string)}, &written);
}

static bool names_time(const Settings *settings, const char *name)
{
    if (settings->time)
        return settings_lists_column(
            settings, settings_is_timeless(settings) ? settings->keys : settings->time, name);
    return name_time_likeness(name) == LIKENESS_FULL;
}

static void end_string(Outline *outline)
{
    Level *level = &outline->levels[outline->depth - 1];
    Level *array = outline->depth > 1 && !level->is_array && level[-1].is_array ? level - 1 : NULL;
    bool is_name = !level->is_array && !level->has_name;
    const char *valid_end;
    g_utf8_validate_len(outline->string, outline->length, &valid_end);
    outline->string[valid_end - outline->string] = '\0';
    if (is_name)
        g_strlcpy(level->name, outline->string, sizeof level->name);
    if (array && !array->timed && array->objects <= SEVERAL)
        level->at_time |= is_name ? names_time(outline->settings, level->name)
                                  : !outline->settings->time && is_date(outline->string);
    else if (!array && (is_name || level->is_array) && outline->loose_times < SEVERAL)
        outline->loose_times += is_date(outline->string);
}

static void end_member(Outline *outline)
{
    Level *level = &outline->levels[outline->depth - 1];
    if (level->at_time)
        level[-1].timed = true;
    level->has_name = level->at_time = false;
}

static void open_level(Outline *outline, bool is_array)
{
    Level *parent = outline->depth ? &outline->levels[outline->depth - 1] : NULL;
    if (parent) {
        parent->objects += !is_array;
        parent->at_time = false;
    }
    /* A list of several objects is the rows. The World Bank's [facts, [rows]] is not one. */
    outline->at_top = outline->depth == LIMIT_JSON_DEPTH ||
                      (outline->depth == 1 && parent->is_array && parent->objects >= SEVERAL);
    if (!outline->at_top)
        outline->levels[outline->depth++] = (Level){.is_array = is_array,
                                                    .offset = outline->offset,
                                                    .line = outline->line,
                                                    .found_before = outline->found->len};
}

static char *path_of(const Outline *outline)
{
    GString *path = g_string_new(NULL);
    for (size_t i = 0; i < outline->depth; i++) {
        if (!outline->levels[i].is_array)
            g_string_append_printf(path, "%s%s", path->len ? "." : "", outline->levels[i].name);
    }
    return g_string_free(path, false);
}

static void close_level(Outline *outline)
{
    end_member(outline);
    const Level *level = &outline->levels[--outline->depth];
    GArray *found = outline->found;
    outline->closed = !outline->depth;
    /* Arrays inside rows are values. But one object around an array is only its wrapping. */
    if (!level->timed || !outline->depth ||
        (level->objects == 1 && found->len > level->found_before))
        return;
    g_array_set_size(found, level->found_before);
    if (found->len < ARRAYS_MAX) {
        JsonRows rows = {level->offset, level->line, path_of(outline)};
        g_array_append_val(found, rows);
    }
}

static void take_byte(Outline *outline, char byte)
{
    if (outline->in_string) {
        outline->in_string = outline->escaped || byte != '"';
        outline->escaped = !outline->escaped && byte == '\\';
        if (!outline->in_string)
            end_string(outline);
        else if (outline->length < STRING_BYTES)
            outline->string[outline->length++] = byte;
    } else if (g_ascii_isspace(byte)) {
        outline->line += byte == '\n';
    } else if (outline->closed || (!outline->depth && byte != '{' && byte != '[')) {
        outline->at_top = true;
    } else if (byte == '{' || byte == '[') {
        open_level(outline, byte == '[');
    } else if (byte == '}' || byte == ']') {
        close_level(outline);
    } else if (byte == ',') {
        end_member(outline);
    } else if (byte == ':') {
        outline->levels[outline->depth - 1].has_name = true;
    } else if (byte == '"') {
        outline->in_string = true;
        outline->length = 0;
    }
}

static bool scan(Outline *outline, const Payload *payload, GError **error)
{
    g_autofree char *bytes = g_malloc(BUFFER_BYTES);
    while (!outline->at_top && outline->offset < payload->size) {
        ssize_t size = payload_read(payload, outline->offset, bytes, BUFFER_BYTES, error);
        if (size < 0)
            return false;
        for (ssize_t i = 0; i < size && !outline->at_top; i++, outline->offset++)
            take_byte(outline, bytes[i]);
    }
    return true;
}

static bool choose(GArray *found, const char *name, const char *wanted, JsonRows *rows,
                   GError **error)
{
    JsonRows *arrays = (JsonRows *)found->data, *chosen = NULL;
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t i = 0; i < found->len; i++) {
        bool is_wanted = found->len == 1 || (wanted && names_match(wanted, arrays[i].path));
        for (size_t other = 0; (is_wanted || !wanted) && other < i; other++) {
            if (g_str_equal(arrays[other].path, arrays[i].path))
                return fail(error, ERROR_REFUSED,
                            "%s has several arrays of rows at \"%s\"; save them as one, with a "
                            "column that tells them apart",
                            name, arrays[i].path);
        }
        chosen = is_wanted ? &arrays[i] : chosen;
        g_string_append_printf(choices, "%s`sheet = %s`", i ? " or " : "", arrays[i].path);
    }
    if (!chosen)
        return refuse(error, name, 0, "several arrays hold rows; set %s", choices->str);
    *rows = *chosen;
    chosen->path = NULL;
    return true;
}

bool json_rows_find(const DelimitedText *table, const Settings *settings, JsonRows *rows,
                    GError **error)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(JsonRows));
    g_array_set_clear_func(found, json_rows_clear);
    *rows = (JsonRows){payload_text_start(&table->payload), 1, NULL};
    Outline outline = {.settings = settings, .offset = rows->offset, .line = 1, .found = found};
    if (!scan(&outline, &table->payload, error))
        return false;
    if (outline.at_top || (!found->len && outline.loose_times < SEVERAL))
        return true;
    if (!outline.closed)
        return refuse(error, table->name, outline.line, "not valid JSON: it ends early");
    if (!found->len)
        return fail(error, ERROR_REFUSED,
                    "%s has times, but not in an array with an object for each row; save it so, as "
                    "pandas does with orient=\"records\", or as CSV",
                    table->name);
    return choose(found, table->name, settings->sheet, rows, error);
}
