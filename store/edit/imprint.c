#include "store/edit/imprint.h"

#include <inttypes.h>

#include "store/output/xlsx/sheet.h"

static const char PATTERN[] = "seriesfs: dataset ([0-9a-f-]{36}) version ([0-9]{1,18}) "
                              "hash ([0-9a-f]{16}) path /([!-~]*)(?: copy ([0-9a-f]{16}))?";

bool imprint_of_version(Store *store, int64_t dataset, int64_t number, const char *selectors,
                        Imprint *imprint, GError **error)
{
    Identity identity;
    g_autoptr(Version) version = version_load(store, dataset, number, error);
    if (!version || !identity_load(store, dataset, &identity, error))
        return false;
    *imprint =
        (Imprint){.uuid = identity.uuid, .version = number, .selectors = g_strdup(selectors)};
    g_autofree char *hash = sha256_print(version->hash);
    g_strlcpy(imprint->hash, hash, sizeof imprint->hash);
    return true;
}

void imprint_clear(Imprint *imprint)
{
    g_clear_pointer(&imprint->selectors, g_free);
}

void imprint_name_copy(Imprint *imprint)
{
    g_snprintf(imprint->copy, sizeof imprint->copy, "%08x%08x", g_random_int(), g_random_int());
}

char *imprint_print(const Imprint *imprint)
{
    g_autofree char *path = g_uri_escape_string(imprint->selectors, "/,:+=", false);
    return g_strdup_printf("seriesfs: dataset %s version %" PRId64 " hash %s path /%s%s%s",
                           imprint->uuid.text, imprint->version, imprint->hash, path,
                           *imprint->copy ? " copy " : "", imprint->copy);
}

char *imprint_print_properties(const Imprint *imprint)
{
    g_autofree char *comments = imprint_print(imprint);
    g_autoptr(GDateTime) created = g_date_time_new_from_unix_utc(SHEET_CREATED_SECONDS);
    g_autofree char *at = g_date_time_format_iso8601(created);
    return g_strdup_printf(
        "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n<cp:coreProperties"
        " xmlns:cp=\"http://schemas.openxmlformats.org/package/2006/metadata/core-properties\""
        " xmlns:dc=\"http://purl.org/dc/elements/1.1/\""
        " xmlns:dcterms=\"http://purl.org/dc/terms/\""
        " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\">"
        "<dc:description>%s</dc:description>"
        "<dcterms:created xsi:type=\"dcterms:W3CDTF\">%s</dcterms:created>"
        "<dcterms:modified xsi:type=\"dcterms:W3CDTF\">%s</dcterms:modified></cp:coreProperties>",
        comments, at, at);
}

bool imprint_parse(const char *comments, Imprint *imprint)
{
    g_auto(GStrv) parts = g_regex_split_simple(PATTERN, comments ?: "", G_REGEX_RAW, 0);
    /* What comes before it, the groups that matched, and what comes after. */
    size_t count = g_strv_length(parts);
    if (count < 6)
        return false;
    *imprint = (Imprint){.version = g_ascii_strtoll(parts[2], NULL, 10),
                         .selectors = g_uri_unescape_string(parts[4], NULL)};
    g_strlcpy(imprint->uuid.text, parts[1], sizeof imprint->uuid.text);
    g_strlcpy(imprint->hash, parts[3], sizeof imprint->hash);
    g_strlcpy(imprint->copy, count == 7 ? parts[5] : "", sizeof imprint->copy);
    return imprint->selectors != NULL;
}
