/* Follows a workbook's relationships to its first visible sheet, its styles and its strings. */
#include "store/input/xlsx/workbook.h"

#include <string.h>

#include "store/base/limits.h"
#include "store/input/xlsx/xml.h"

enum {
    STYLES_MAX = 1 << 16
};

typedef struct {
    const Archive *archive;
    Workbook *workbook;
    char *sheet_id, *styles_path, *strings_path;
    GHashTable *formats; /* from a custom format's id to what it shows */
    bool in_cell_styles, in_phonetics;
} Parts;

static bool is(const char *element, const char *name)
{
    return g_str_equal(element, name);
}

static bool open_in_workbook(void *data, const char *element, const char **attributes,
                             G_GNUC_UNUSED GError **error)
{
    Parts *parts = data;
    const char *from_1904 = xml_attribute(attributes, "date1904");
    if (is(element, "workbookPr") && *from_1904)
        parts->workbook->from_1904 = is(from_1904, "1") || is(from_1904, "true");
    if (is(element, "fileVersion"))
        parts->workbook->true_1900 = is(xml_attribute(attributes, "appName"), "Calc");
    if (is(element, "sheet") && !parts->sheet_id &&
        !strstr(xml_attribute(attributes, "state"), "idden"))
        parts->sheet_id = g_strdup(xml_attribute(attributes, "id"));
    return true;
}

static bool open_in_relationships(void *data, G_GNUC_UNUSED const char *element,
                                  const char **attributes, G_GNUC_UNUSED GError **error)
{
    Parts *parts = data;
    const char *type = xml_attribute(attributes, "Type");
    const char *target = xml_attribute(attributes, "Target");
    char **path = !g_strcmp0(xml_attribute(attributes, "Id"), parts->sheet_id)
                      ? &parts->workbook->sheet_path
                  : g_str_has_suffix(type, "/styles")        ? &parts->styles_path
                  : g_str_has_suffix(type, "/sharedStrings") ? &parts->strings_path
                                                             : NULL;
    if (path && !*path && *target)
        *path = *target == '/' ? g_strdup(target + 1) : g_strconcat("xl/", target, NULL);
    return true;
}

static unsigned format_shows(const char *code)
{
    unsigned shows = 0;
    bool months = false;
    for (const char *at = code; *at && *at != ';'; at++) {
        char letter = g_ascii_tolower(*at);
        if (letter == '[' && at[1] && strchr("hHmMsS", at[1]) && (at[2] == ']' || at[2] == at[1]))
            shows |= SHOWS_CLOCK | SHOWS_ELAPSED;
        if (letter == '"' || letter == '[')
            at = strchr(at + 1, letter == '"' ? '"' : ']') ?: at;
        else if (strchr("\\_*", letter) && at[1])
            at++;
        shows |= strchr("yd", letter) ? SHOWS_DATE : strchr("hs", letter) ? SHOWS_CLOCK : 0;
        months |= letter == 'm';
    }
    return !shows && months ? SHOWS_DATE : shows;
}

static unsigned builtin_format_shows(long id)
{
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
    Parts *parts = data;
    GByteArray *styles = parts->workbook->styles;
    int id = (int)strtol(xml_attribute(attributes, "numFmtId"), NULL, 10);
    /* Conditional formats come later, and reuse the ids. */
    if (is(element, "numFmt") && !styles->len)
        g_hash_table_insert(
            parts->formats, GINT_TO_POINTER(id),
            GUINT_TO_POINTER(format_shows(xml_attribute(attributes, "formatCode"))));
    parts->in_cell_styles |= is(element, "cellXfs");
    if (is(element, "xf") && parts->in_cell_styles) {
        void *custom;
        guint8 shows =
            g_hash_table_lookup_extended(parts->formats, GINT_TO_POINTER(id), NULL, &custom)
                ? GPOINTER_TO_UINT(custom)
                : builtin_format_shows(id);
        g_byte_array_append(styles, &shows, 1);
    }
    return MAX(styles->len, g_hash_table_size(parts->formats)) <= STYLES_MAX ||
           fail(error, ERROR_REFUSED, "%s has more styles than a workbook may",
                parts->archive->name);
}

static bool open_in_strings(void *data, const char *element, G_GNUC_UNUSED const char **attributes,
                            G_GNUC_UNUSED GError **error)
{
    ((Parts *)data)->in_phonetics |= is(element, "rPh");
    return true;
}

static bool close_in_strings(void *data, const char *element, const GString *text, GError **error)
{
    Parts *parts = data;
    Workbook *workbook = parts->workbook;
    if (is(element, "t") && !parts->in_phonetics)
        xml_append_unescaped(workbook->strings, text);
    parts->in_phonetics &= !is(element, "rPh");
    uint32_t end = workbook->strings->len;
    if (is(element, "si"))
        g_array_append_val(workbook->string_ends, end);
    return end + sizeof end * workbook->string_ends->len <= LIMIT_WORKBOOK_TEXT_BYTES ||
           fail(error, ERROR_REFUSED, "%s holds more text than the limit of %d MiB; save it as CSV",
                parts->archive->name, LIMIT_WORKBOOK_TEXT_BYTES >> 20);
}

static bool read_parts(Parts *parts, GError **error)
{
    const Archive *archive = parts->archive;
    if (!xml_read(archive, "xl/workbook.xml", &(XmlHandlers){open_in_workbook, NULL}, parts,
                  error) ||
        !xml_read(archive, "xl/_rels/workbook.xml.rels",
                  &(XmlHandlers){open_in_relationships, NULL}, parts, error))
        return false;
    if (!parts->workbook->sheet_path)
        return fail(error, ERROR_REFUSED, "%s has no visible sheet", archive->name);
    return (!parts->styles_path || xml_read(archive, parts->styles_path,
                                            &(XmlHandlers){open_in_styles, NULL}, parts, error)) &&
           (!parts->strings_path ||
            xml_read(archive, parts->strings_path,
                     &(XmlHandlers){open_in_strings, close_in_strings}, parts, error));
}

Workbook *workbook_open(const Archive *archive, GError **error)
{
    g_autoptr(Workbook) workbook = g_new(Workbook, 1);
    *workbook = (Workbook){.styles = g_byte_array_new(),
                           .strings = g_string_new(NULL),
                           .string_ends = g_array_new(false, false, sizeof(uint32_t))};
    g_autoptr(GHashTable) formats = g_hash_table_new(NULL, NULL);
    Parts parts = {.archive = archive, .workbook = workbook, .formats = formats};
    bool read = read_parts(&parts, error);
    g_free(parts.sheet_id);
    g_free(parts.styles_path);
    g_free(parts.strings_path);
    return read ? g_steal_pointer(&workbook) : NULL;
}

void workbook_free(Workbook *workbook)
{
    g_free(workbook->sheet_path);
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
