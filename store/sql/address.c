/* Splits a server's URL. GUri would refuse libpq's lists of hosts, and quote what it refuses. */
#include "store/sql/address.h"

bool address_is_url(const char *text)
{
    size_t scheme = strcspn(text, "/");
    return scheme > 1 && g_str_has_prefix(text + scheme - 1, "://");
}

void address_free(Address *address)
{
    g_free(address->scheme);
    g_free(address->user);
    g_free(address->password);
    g_free(address->host);
    g_free(address->port);
    g_free(address->database);
    g_hash_table_unref(address->options);
    g_free(address->shown);
    g_free(address);
}

/* Leaves @part as it is if the text is empty. */
static bool decode(char **part, const char *start, const char *end)
{
    if (start >= end)
        return true;
    g_free(*part);
    *part = g_uri_unescape_segment(start, end, NULL);
    return *part != NULL;
}

static bool take_login(Address *address, const char *start, const char *end, GString *shown)
{
    const char *colon = MIN(strchrnul(start, ':'), end);
    if (colon > start)
        g_string_append_printf(shown, "%.*s@", (int)(colon - start), start);
    return decode(&address->user, start, colon) &&
           (colon == end || decode(&address->password, colon + 1, end));
}

/* Where the login has lost its @, the password stands in the place of the port. */
static bool take_host(Address *address, const char *start, const char *end)
{
    const char *colon = memrchr(start, ':', (size_t)(end - start));
    if (colon && end[-1] != ']') {
        if (colon + 1 + strspn(colon + 1, "0123456789") != end)
            return false;
        decode(&address->port, colon + 1, end);
        end = colon;
    }
    bool bracketed = end - start > 2 && *start == '[' && end[-1] == ']';
    return decode(&address->host, start + bracketed, end - bracketed);
}

static bool take_option(Address *address, const char *option, GString *shown)
{
    const char *equals = strchr(option, '=');
    g_autofree char *name = equals ? g_uri_unescape_segment(option, equals, NULL) : NULL;
    if (!name)
        return false;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const char *value = equals + 1, *end = value + strlen(value);
    if (g_strv_contains((const char *[]){"password", "passwd", "pwd", NULL}, lower))
        return decode(&address->password, value, end);

    if (!strstr(lower, "pass") || g_str_equal(lower, "passfile"))
        g_string_append_printf(shown, "%c%s", strchr(shown->str, '?') ? '&' : '?', option);
    if (g_str_equal(lower, "user"))
        return decode(&address->user, value, end);
    char *decoded = g_uri_unescape_segment(value, end, NULL);
    g_hash_table_insert(address->options, g_steal_pointer(&name), decoded);
    return decoded != NULL;
}

static bool take_parts(Address *address, const char *start, GString *shown)
{
    const char *path = start + strcspn(start, "/?"), *query = strchrnul(path, '?');
    /* A password with a bare / or ? in it would pass for a port and a database. */
    if (strchr(path, '@') && memchr(start, ':', (size_t)(path - start)))
        return false;

    const char *at = memrchr(start, '@', (size_t)(path - start));
    const char *host = at ? at + 1 : start;
    if ((at && !take_login(address, start, at, shown)) || !take_host(address, host, path) ||
        (path < query && !decode(&address->database, path + 1, query)))
        return false;
    g_string_append_len(shown, host, query - host);

    g_auto(GStrv) options = g_strsplit(*query ? query + 1 : "", "&", -1);
    for (char **option = options; *option; option++)
        if (!take_option(address, *option, shown))
            return false;
    return true;
}

Address *address_parse(const char *url, GError **error)
{
    g_assert(address_is_url(url));
    const char *start = strstr(url, "://") + strlen("://");
    g_autoptr(Address) address = g_new0(Address, 1);
    address->options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    address->scheme = g_strndup(url, (size_t)(start - url) - strlen("://"));

    GString *shown = g_string_new_len(url, start - url);
    bool parsed = take_parts(address, start, shown);
    address->shown = g_string_free(shown, false);
    if (parsed)
        return g_steal_pointer(&address);
    error_set(error, ERROR_REFUSED,
              "the URL is not of the form SCHEME://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE; "
              "within a part, write / ? @ & and %% as %%2F %%3F %%40 %%26 and %%25");
    return NULL;
}
