#include "store/sql/tls.h"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool file_asks(const char *path, GHashTable *seen);

static bool folder_asks(const char *path, GHashTable *seen)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        if (g_str_has_suffix(name, ".cnf") && file_asks(file, seen))
            return true;
    }
    return false;
}

/* Connector/C 3.3 knows neither `ssl` nor `ssl-mode`, and takes a bare switch as off. */
static bool line_asks(const char *line)
{
    return matches("^(loose[-_])?(ssl|tls)([-_](verify[-_\\w]+|enforce|mode))?\\s*"
                   "($|#|=\\s*['\"]?(1|on|true|required|verify))",
                   line);
}

/* @seen has the paths that were read, since files may include each other. */
static bool file_asks(const char *path, GHashTable *seen)
{
    g_autofree char *text = NULL;
    if (!g_hash_table_add(seen, g_strdup(path)) || !g_file_get_contents(path, &text, NULL, NULL))
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool ours = false, asks = false;
    for (char **each = lines; *each && !asks; each++) {
        char *line = g_strstrip(*each);
        if (*line == '[')
            ours = matches("^\\[(client(-server|-mariadb)?|seriesfs)\\s*]", line);
        else if (matches("^!includedir\\s", line))
            asks = folder_asks(g_strchug(line + strlen("!includedir")), seen);
        else if (matches("^!include\\s", line))
            asks = file_asks(g_strchug(line + strlen("!include")), seen);
        else
            asks = ours && line_asks(line);
    }
    return asks;
}

bool tls_asked_in_my_cnf(void)
{
    const char *places[][2] = {{"/etc", "my.cnf"},
                               {"/etc/mysql", "my.cnf"},
                               {g_getenv("MARIADB_HOME") ?: g_getenv("MYSQL_HOME"), "my.cnf"},
                               {g_get_home_dir(), ".my.cnf"}};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(places[i][0], places[i][1], NULL);
        if (places[i][0] && file_asks(path, seen))
            return true;
    }
    return false;
}

/* `obeyed` matches NAME=VALUE. `switch_on` is added unless an option matches `switches`. */
static const struct {
    const char *driver, *obeyed, *advice, *switches, *switch_on;
} ODBC_DRIVERS[] = {
    {"^ODBC Driver .* for SQL Server$|msodbcsql",
     "^Encrypt=(yes|no|true|false|mandatory|optional|strict)$|"
     "^(TrustServerCertificate|HostnameInCertificate|ServerCertificate)=",
     "write Encrypt=yes", "^Encrypt=", "Encrypt=yes;"},
    {"tds", "^Encryption=(require|strict|off)$", "write Encryption=require", "^Encryption=", ""},
    {"", "(?!)", "use FreeTDS or Microsoft's driver", "", ""},
};

bool tls_add_odbc_attributes(GString *attributes, const char *driver, const Address *address,
                             GError **error)
{
    size_t i = 0;
    while (!matches(ODBC_DRIVERS[i].driver, driver))
        i++;

    bool asked = false, switched = false;
    GHashTableIter each;
    void *name, *value;
    g_hash_table_iter_init(&each, address->options);
    while (g_hash_table_iter_next(&each, &name, &value)) {
        if (!matches("ssl|tls|cert|^(?!ColumnEncryption$).*encrypt", name))
            continue;
        g_autofree char *option = g_strjoin("=", name, value, NULL);
        if (!matches(ODBC_DRIVERS[i].obeyed, option))
            return fail(error, ERROR_REFUSED,
                        "this driver might ignore an option about TLS, and send plain text; %s",
                        ODBC_DRIVERS[i].advice);
        asked = true;
        switched = switched || matches(ODBC_DRIVERS[i].switches, option);
    }
    if (asked && !switched)
        g_string_append(attributes, ODBC_DRIVERS[i].switch_on);
    return true;
}
