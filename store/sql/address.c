/* Splits a server's URL. GUri would refuse libpq's lists of hosts, and quote what it refuses. */
#include "store/sql/address.h"

#define LOST_OPTIONS "..."

/* Those of libpq, of this program for MySQL, and of the two drivers for SQL Server. */
static const char HARMLESS_NAMES[] =
    "^(user|host|hostaddr|port|dbname|passfile|service|connect_timeout|client_encoding|"
    "(fallback_)?application_name|keepalives(_idle|_interval|_count)?|tcp_user_timeout|"
    "target_session_attrs|load_balance_hosts|channel_binding|require(_auth|peer|ssl)|"
    "ssl(mode|negotiation|compression|cert|certmode|key|rootcert|crl|crldir|sni)?|"
    "ssl_(min|max)_protocol_version|gss(encmode|lib|delegation)|krbsrvname|"
    "(unix_)?socket|ssl_(ca|cert|key)|"
    "driver|dsn|server|servername|database|uid|app|wsid|language|(client)?charset|option|"
    "tds_version|encrypt|(column)?encryption|(trust)?servercertificate|hostnameincertificate|"
    "authentication|trusted_connection|serverspn|realm|usentlmv2|applicationintent|"
    "multisubnetfailover|mars_connection|packetsize|textsize|timeout)$";

/* libpq's `options` can set anything on the server, a key too. */
static const char HARMLESS_SETTINGS[] =
    "^( *(-c *|--)(search_path|role|work_mem|\\w+_timeout)=[\\w,\"$]+)+$";

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A value such as FreeTDS;PWD=secret has swallowed the next option. */
bool address_option_is_harmless(const char *name, const char *value)
{
    if (g_str_equal(name, "options"))
        return matches(HARMLESS_SETTINGS, value);
    return matches(HARMLESS_NAMES, name) && !matches("[;=]|:.*@", value);
}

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
    g_free(address->harmless);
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
    if (memchr(start, '=', (size_t)(colon - start)))
        return false;
    if (colon > start)
        g_string_append_printf(shown, "%.*s@", (int)(colon - start), start);
    return decode(&address->user, start, colon) &&
           (colon == end || decode(&address->password, colon + 1, end));
}

/* Strict: where the login has lost its @, the password stands in the place of the port. */
static bool take_host(Address *address, const char *start, const char *end)
{
    g_autofree char *hosts = g_strndup(start, (size_t)(end - start));
    if (!matches("^((\\[[\\w:.%-]+]|[\\w.%\\\\\\x80-\\xff-]*)(:\\d*)?)(,(?1))*$", hosts))
        return false;
    if (strchr(hosts, ','))
        return decode(&address->host, start, end);

    const char *colon = memrchr(start, ':', (size_t)(end - start));
    if (colon && end[-1] != ']') {
        decode(&address->port, colon + 1, end);
        end = colon;
    }
    bool bracketed = end - start > 2 && *start == '[' && end[-1] == ']';
    return decode(&address->host, start + bracketed, end - bracketed);
}

static bool take_option(Address *address, const char *option, GString *shown, bool *lost)
{
    const char *equals = strchr(option, '=');
    g_autofree char *name = equals ? g_uri_unescape_segment(option, equals, NULL) : NULL;
    if (!name)
        return false;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const char *value = equals + 1, *end = value + strlen(value);
    if (g_strv_contains((const char *[]){"password", "passwd", "pwd", NULL}, lower))
        return decode(&address->password, value, end);

    char *decoded = g_uri_unescape_segment(value, end, NULL);
    if (!decoded)
        return false;
    if (address_option_is_harmless(name, decoded))
        g_string_append_printf(shown, "%c%s", strchr(shown->str, '?') ? '&' : '?', option);
    else if (!g_str_equal(name, "sslpassword"))
        *lost = true;
    if (g_str_equal(lower, "user")) {
        bool harmless = address_option_is_harmless(name, decoded);
        g_free(decoded);
        return harmless && decode(&address->user, value, end);
    }
    g_hash_table_insert(address->options, g_steal_pointer(&name), decoded);
    return true;
}

static bool take_parts(Address *address, const char *start, GString *shown, bool *lost)
{
    const char *path = start + strcspn(start, "/?"), *query = strchrnul(path, '?');
    /* A password with a bare / or ? in it would pass for a port and a database. */
    if (strchr(path, '@') && memchr(start, ':', (size_t)(path - start)))
        return false;
    /* So would options in another style, as in host;password=secret or /db&password=secret. */
    g_autofree char *front = g_strndup(start, (size_t)(query - start));
    if (matches(";[\\w ]*=|/.*[;=]", front))
        return false;

    const char *at = memrchr(start, '@', (size_t)(path - start));
    const char *host = at ? at + 1 : start;
    if ((at && !take_login(address, start, at, shown)) || !take_host(address, host, path) ||
        (path < query && !decode(&address->database, path + 1, query)))
        return false;
    g_string_append_len(shown, host, query - host);

    g_auto(GStrv) options = g_strsplit(*query ? query + 1 : "", "&", -1);
    for (char **option = options; *option; option++)
        if (!take_option(address, *option, shown, lost))
            return false;
    return true;
}

Address *address_parse(const char *url, GError **error)
{
    g_assert(address_is_url(url));
    if (matches("[?&]\\Q" LOST_OPTIONS "\\E$", url)) {
        error_set(error, ERROR_REFUSED,
                  "the URL had an option that may be a secret, and so was not remembered; give the "
                  "whole URL again, or put it in sources.ini");
        return NULL;
    }
    const char *start = strstr(url, "://") + strlen("://");
    g_autoptr(Address) address = g_new0(Address, 1);
    address->options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    address->scheme = g_strndup(url, (size_t)(start - url) - strlen("://"));

    GString *shown = g_string_new_len(url, start - url);
    bool lost = false;
    bool parsed =
        matches("^(jdbc:)?[\\w+.-]+$", address->scheme) && take_parts(address, start, shown, &lost);
    address->harmless = g_strdup(shown->str);
    if (lost)
        g_string_append(shown, strchr(shown->str, '?') ? "&" LOST_OPTIONS : "?" LOST_OPTIONS);
    address->shown = g_string_free(shown, false);
    if (parsed)
        return g_steal_pointer(&address);
    error_set(error, ERROR_REFUSED,
              "the URL is not of the form SCHEME://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE; "
              "within a part, write / ? @ & ; = and %% as %%2F %%3F %%40 %%26 %%3B %%3D and %%25");
    return NULL;
}
