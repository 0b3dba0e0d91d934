/* The only user of expat. Workbooks have no DTD, so one is refused before it defines entities. */
#include "store/input/xlsx/xml.h"

#include <expat.h>
#include <string.h>

#include "store/base/limits.h"
#include "store/input/container/members.h"

enum {
    DEPTH_MAX = 64,
    ESCAPE_BYTES = 7
};

typedef struct {
    const Archive *archive;
    const char *path;
    const XmlHandlers *handlers;
    void *data;
    XML_Parser parser;
    GString *text;
    int depth;
    size_t bytes_since_tag;
    GError *error;
} Walk;

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (g_str_equal(local_name(attributes[0]), name))
            return attributes[1];
    }
    return "";
}

/* The UTF-16 unit that the escape at @at stands for, or 0. */
static gunichar2 escaped_unit(const char *at)
{
    bool is_escape = !strncmp(at, "_x", 2) && strspn(at + 2, "0123456789abcdefABCDEF") == 4 &&
                     at[ESCAPE_BYTES - 1] == '_';
    return is_escape ? strtoul(at + 2, NULL, 16) : 0;
}

void xml_append_unescaped(GString *out, const GString *text)
{
    const char *rest = text->str;
    for (const char *at = rest; (at = strstr(at, "_x")); at++) {
        gunichar2 units[2] = {escaped_unit(at), 0};
        /* A character such as an emoji takes two. */
        if (g_unichar_type(units[0]) == G_UNICODE_SURROGATE)
            units[1] = escaped_unit(at + ESCAPE_BYTES);
        glong count = units[1] ? 2 : 1;
        g_autofree char *character =
            units[0] ? g_utf16_to_utf8(units, count, NULL, NULL, NULL) : NULL;
        if (!character)
            continue;
        g_string_append(g_string_append_len(out, rest, at - rest), character);
        rest = at + count * ESCAPE_BYTES;
        at = rest - 1;
    }
    g_string_append(out, rest);
}

static void refuse_part(Walk *walk, const char *cause)
{
    if (!walk->error)
        error_set(&walk->error, ERROR_REFUSED, "%s is not a valid workbook: %s: %s",
                  walk->archive->name, walk->path, cause);
    XML_StopParser(walk->parser, XML_FALSE);
}

static void after_tag(Walk *walk)
{
    g_string_truncate(walk->text, 0);
    walk->bytes_since_tag = 0;
    if (walk->error)
        XML_StopParser(walk->parser, XML_FALSE);
}

static void on_open(void *data, const char *element, const char **attributes)
{
    Walk *walk = data;
    if (++walk->depth > DEPTH_MAX)
        refuse_part(walk, "elements are nested too deeply");
    if (!walk->error)
        walk->handlers->open(walk->data, local_name(element), attributes, &walk->error);
    after_tag(walk);
}

static void on_close(void *data, const char *element)
{
    Walk *walk = data;
    walk->depth--;
    if (!walk->error && walk->handlers->close)
        walk->handlers->close(walk->data, local_name(element), walk->text, &walk->error);
    after_tag(walk);
}

static void on_text(void *data, const char *text, int length)
{
    g_string_append_len(((Walk *)data)->text, text, length);
}

static void on_doctype(void *data, G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const char *system,
                       G_GNUC_UNUSED const char *public, G_GNUC_UNUSED int has_subset)
{
    refuse_part(data, "it has a DTD");
}

static bool feed(void *data, const char *bytes, size_t size, GError **error)
{
    Walk *walk = data;
    walk->bytes_since_tag += size;
    if (walk->bytes_since_tag > LIMIT_ROW_BYTES)
        refuse_part(walk, "a tag or a text is longer than the limit of a row");
    else if (XML_Parse(walk->parser, bytes, (int)size, size == 0) != XML_STATUS_OK)
        refuse_part(walk, XML_ErrorString(XML_GetErrorCode(walk->parser)));
    return error_pass(error, &walk->error);
}

bool xml_read(const Archive *archive, const char *path, const XmlHandlers *handlers, void *data,
              GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Walk walk = {archive, path, handlers, data, XML_ParserCreate(NULL), .text = text};
    XML_SetUserData(walk.parser, &walk);
    XML_SetElementHandler(walk.parser, on_open, on_close);
    XML_SetCharacterDataHandler(walk.parser, on_text);
    XML_SetStartDoctypeDeclHandler(walk.parser, on_doctype);
    bool read = unpack_member(archive, path, feed, &walk, error) && feed(&walk, "", 0, error);
    XML_ParserFree(walk.parser);
    return read;
}
