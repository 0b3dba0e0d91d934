/* Follows a workbook's relationships to its sheets, its styles and its strings. */
#include "store/input/xlsx/workbook.h"

#include <string.h>

#include "store/base/limits.h"
#include "store/input/xlsx/xml.h"

enum {
    STYLES_MAX = 1 << 16,
    SHEETS_MAX = 1 << 14,
    NAME_BYTES_MAX = 128,
};

typedef struct {
    const Archive *archive;
    Workbook *workbook;
    GHashTable *sheet_places; /* from a sheet's id to its place, counting from 1 */
    char *styles_path, *strings_path;
    GHashTable *formats; /* from a custom format's id to what it shows */
    bool in_cell_styles, in_phonetics;
} Loading;

static bool is(const char *element, const char *name)
{
    return g_str_equal(element, name);
}

static bool is_true(const char *value)
{
    return is(value, "1") || is(value, "true");
}

static void sheet_entry_clear(void *data)
{
    SheetEntry *entry = data;
    g_free(entry->name);
    g_free(entry->path);
}

static bool add_sheet(Loading *loading, const char **attributes, GError **error)
{
    GArray *sheets = loading->workbook->sheets;
    const char *name = xml_attribute(attributes, "name");
    SheetEntry entry = {.name = g_utf8_make_valid(name, (gssize)MIN(strlen(name), NAME_BYTES_MAX)),
                        .hidden = strstr(xml_attribute(attributes, "state"), "idden")};
    g_array_append_val(sheets, entry);
    g_hash_table_insert(loading->sheet_places,
                        g_strndup(xml_attribute(attributes, "id"), NAME_BYTES_MAX),
                        GUINT_TO_POINTER(sheets->len));
    return sheets->len <= SHEETS_MAX ||
           fail(error, ERROR_REFUSED, "%s has more sheets than the limit of %d",
                loading->archive->name, SHEETS_MAX);
}

static bool open_in_workbook(void *data, const char *element, const char **attributes,
                             GError **error)
{
    Loading *loading = data;
    Workbook *workbook = loading->workbook;
    const char *from_1904 = xml_attribute(attributes, "date1904");
    if (is(element, "workbookPr") && *from_1904)
        workbook->from_1904 = is_true(from_1904);
    if (is(element, "fileVersion"))
        workbook->true_1900 = is(xml_attribute(attributes, "appName"), "Calc");
    if (is(element, "calcPr"))
        workbook->wants_calculation = is_true(xml_attribute(attributes, "fullCalcOnLoad"));
    return !is(element, "sheet") || add_sheet(loading, attributes, error);
}

static bool open_in_relationships(void *data, G_GNUC_UNUSED const char *element,
                                  const char **attributes, G_GNUC_UNUSED GError **error)
{
    Loading *loading = data;
    const char *type = xml_attribute(attributes, "Type");
    const char *target = xml_attribute(attributes, "Target");
    size_t place = GPOINTER_TO_UINT(
        g_hash_table_lookup(loading->sheet_places, xml_attribute(attributes, "Id")));
    char **path = place && g_str_has_suffix(type, "/worksheet")
                      ? &g_array_index(loading->workbook->sheets, SheetEntry, place - 1).path
                  : g_str_has_suffix(type, "/styles")        ? &loading->styles_path
                  : g_str_has_suffix(type, "/sharedStrings") ? &loading->strings_path
                                                             : NULL;
    if (path && !*path && *target && strlen(target) < PATH_MAX) {
        g_autofree char *absolute = g_canonicalize_filename(target, "/xl");
        *path = g_strdup(absolute + 1);
    }
    return true;
}

/* Passes over what a number format only quotes: "kW", [Red] or \h. */
static const char *skip_literal(const char *at)
{
    if (*at == '"' || *at == '[')
        return strchr(at + 1, *at == '"' ? '"' : ']') ?: at;
    return strchr("\\_*", *at) && at[1] ? at + 1 : at;
}

static unsigned format_shows(const char *code)
{
    unsigned shows = 0;
    bool months = false, digits = false, percent = false;
    for (const char *at = code; *at && *at != ';'; at = skip_literal(at) + 1) {
        char letter = g_ascii_tolower(*at);
        if (letter == '[' && at[1] && strchr("hHmMsS", at[1]) && (at[2] == ']' || at[2] == at[1]))
            shows |= SHOWS_CLOCK | SHOWS_ELAPSED;
        /* The zeros of ss.000 are part of a clock. Any others show a number, as in 0.0 kWh. */
        if (strchr(".,", letter) && shows & SHOWS_CLOCK && strchr("sS]", at[-1]))
            at += strspn(at + 1, "0");
        digits |= strchr("0#?", letter) || !g_ascii_strncasecmp(at, "General", strlen("General"));
        shows |= strchr("yd", letter) ? SHOWS_DATE : strchr("hs", letter) ? SHOWS_CLOCK : 0;
        months |= letter == 'm';
        percent |= letter == '%';
    }
    /* Some writers quote the point of ss.000, or add an offset such as +00:00. */
    bool plainly_time =
        strstr(code, "yy") || strstr(code, "YY") || strstr(code, ":ss") || strstr(code, ":SS");
    if (digits && !plainly_time)
        return percent ? SHOWS_PERCENT : 0;
    return !shows && months ? SHOWS_DATE : shows;
}

static unsigned builtin_format_shows(long id)
{
    if (id == 9 || id == 10)
        return SHOWS_PERCENT;
    if (id == 22)
        return SHOWS_DATE | SHOWS_CLOCK;
    if (id == 46)
        return SHOWS_CLOCK | SHOWS_ELAPSED;
    if ((id >= 18 && id <= 21) || (id >= 32 && id <= 33) || id == 45 || id == 47)
        return SHOWS_CLOCK;
    return (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? SHOWS_DATE
                                                                                      : 0;
}

static bool open_in_styles(void *data, const char *element, const char **attributes, GError **error)
{
    Loading *loading = data;
    GByteArray *styles = loading->workbook->styles;
    int id = (int)strtol(xml_attribute(attributes, "numFmtId"), NULL, 10);
    /* Conditional formats come later, and reuse the ids. */
    if (is(element, "numFmt") && !styles->len)
        g_hash_table_insert(
            loading->formats, GINT_TO_POINTER(id),
            GUINT_TO_POINTER(format_shows(xml_attribute(attributes, "formatCode"))));
    loading->in_cell_styles |= is(element, "cellXfs");
    if (is(element, "xf") && loading->in_cell_styles) {
        void *custom;
        guint8 shows =
            g_hash_table_lookup_extended(loading->formats, GINT_TO_POINTER(id), NULL, &custom)
                ? GPOINTER_TO_UINT(custom)
                : builtin_format_shows(id);
        g_byte_array_append(styles, &shows, 1);
    }
    return MAX(styles->len, g_hash_table_size(loading->formats)) <= STYLES_MAX ||
           fail(error, ERROR_REFUSED, "%s has more styles than a workbook may",
                loading->archive->name);
}

static bool open_in_strings(void *data, const char *element, G_GNUC_UNUSED const char **attributes,
                            G_GNUC_UNUSED GError **error)
{
    ((Loading *)data)->in_phonetics |= is(element, "rPh");
    return true;
}

static bool close_in_strings(void *data, const char *element, const GString *text, GError **error)
{
    Loading *loading = data;
    Workbook *workbook = loading->workbook;
    if (is(element, "t") && !loading->in_phonetics)
        xml_append_unescaped(workbook->strings, text);
    loading->in_phonetics &= !is(element, "rPh");
    uint32_t end = workbook->strings->len;
    if (is(element, "si"))
        g_array_append_val(workbook->string_ends, end);
    return end + sizeof end * workbook->string_ends->len <= LIMIT_WORKBOOK_TEXT_BYTES ||
           fail(error, ERROR_REFUSED, "%s holds more text than the limit of %d MiB; save it as CSV",
                loading->archive->name, LIMIT_WORKBOOK_TEXT_BYTES >> 20);
}

static bool load(Loading *loading, GError **error)
{
    const Archive *archive = loading->archive;
    if (!xml_read(archive, "xl/workbook.xml", &(XmlHandlers){open_in_workbook, NULL}, loading,
                  error) ||
        !xml_read(archive, "xl/_rels/workbook.xml.rels",
                  &(XmlHandlers){open_in_relationships, NULL}, loading, error))
        return false;
    return (!loading->styles_path ||
            xml_read(archive, loading->styles_path, &(XmlHandlers){open_in_styles, NULL}, loading,
                     error)) &&
           (!loading->strings_path ||
            xml_read(archive, loading->strings_path,
                     &(XmlHandlers){open_in_strings, close_in_strings}, loading, error));
}

Workbook *workbook_open(const Archive *archive, GError **error)
{
    g_autoptr(Workbook) workbook = g_new(Workbook, 1);
    *workbook = (Workbook){.sheets = g_array_new(false, false, sizeof(SheetEntry)),
                           .styles = g_byte_array_new(),
                           .strings = g_string_new(NULL),
                           .string_ends = g_array_new(false, false, sizeof(uint32_t))};
    g_array_set_clear_func(workbook->sheets, sheet_entry_clear);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) formats = g_hash_table_new(NULL, NULL);
    Loading loading = {
        .archive = archive, .workbook = workbook, .sheet_places = places, .formats = formats};
    bool read = load(&loading, error);
    g_free(loading.styles_path);
    g_free(loading.strings_path);
    return read ? g_steal_pointer(&workbook) : NULL;
}

void workbook_free(Workbook *workbook)
{
    g_array_unref(workbook->sheets);
    g_byte_array_unref(workbook->styles);
    g_string_free(workbook->strings, true);
    g_array_unref(workbook->string_ends);
    g_free(workbook);
}

bool workbook_string(const Workbook *workbook, size_t index, Text *text)
{
    if (index >= workbook->string_ends->len)
        return false;
    const uint32_t *ends = (const uint32_t *)workbook->string_ends->data;
    uint32_t start = index ? ends[index - 1] : 0;
    *text = (Text){workbook->strings->str + start, ends[index] - start};
    return true;
}
