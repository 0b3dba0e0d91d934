#include "store/sql/tls.h"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Connector/C 3.3 knows neither `ssl` nor `ssl-mode`, and takes a switch without a number as off.
 */
bool tls_asked_in_my_cnf(void)
{
    g_autofree char *path = g_build_filename(g_get_home_dir(), ".my.cnf", NULL), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool ours = false;
    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line) == '[')
            ours = matches("^\\[(client(-server|-mariadb)?|seriesfs)]", *line);
        else if (ours && matches("^(loose[-_])?(ssl|tls)([-_](verify[-_\\w]+|enforce|mode))?\\s*"
                                 "($|#|=\\s*['\"]?(1|on|true|required|verify))",
                                 *line))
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
