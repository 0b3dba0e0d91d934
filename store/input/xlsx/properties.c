#include "store/input/xlsx/properties.h"

#include "store/input/xlsx/xml.h"

static bool on_open(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *element,
                    G_GNUC_UNUSED const char **attributes, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool on_close(void *data, const char *element, const GString *text,
                     G_GNUC_UNUSED GError **error)
{
    Properties *properties = data;
    if (g_str_equal(element, "description") && !properties->comments)
        properties->comments = g_strdup(text->str);
    if (g_str_equal(element, "lastModifiedBy") && !properties->saved_by)
        properties->saved_by = g_strdup(text->str);
    if (g_str_equal(element, "modified") && !properties->saved_at)
        properties->saved_at = g_strdup(text->str);
    if (g_str_equal(element, "revision"))
        properties->revision = g_ascii_strtoll(text->str, NULL, 10);
    return true;
}

Properties properties_read(const Archive *archive)
{
    Properties properties = {0};
    xml_read(archive, PROPERTIES_PART, &(XmlHandlers){on_open, on_close}, &properties, NULL);
    return properties;
}

void properties_clear(Properties *properties)
{
    g_free(properties->comments);
    g_free(properties->saved_by);
    g_free(properties->saved_at);
}
