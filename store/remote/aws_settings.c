/* No message quotes a value, as any of them may be a secret in the wrong place. */
#include "store/remote/aws_settings.h"

#include "store/base/text.h"

enum {
    USUAL_ATTEMPTS = 7,
    ATTEMPTS_MAX = 100
};

/* What both files say, by "SECTION\nKEY". An indented key under `s3 =` is "s3.KEY". */
typedef struct {
    GHashTable *values;
    const char *profile;
} Files;

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* In the config file a profile is [profile NAME]; in the credentials file, [NAME]. */
static char *section_parse(char *line, bool is_config)
{
    line[strcspn(line, "]")] = '\0';
    char *name = g_strstrip(line + 1);
    if (!is_config || g_str_equal(name, "default"))
        return g_strconcat("profile ", name, NULL);
    char *space = name + strcspn(name, " \t");
    return g_strdup_printf("%.*s %s", (int)(space - name), name, space + strspn(space, " \t"));
}

/* Not GKeyFile, which knows neither indented keys nor comments that start with a semicolon. */
static void text_parse(Files *files, char *text, bool is_config)
{
    g_auto(GStrv) lines = g_strsplit(text_skip_bom(text), "\n", -1);
    g_autofree char *section = NULL;
    const char *group = NULL;
    for (char **each = lines; *each; each++) {
        bool indented = **each == ' ' || **each == '\t';
        char *line = g_strstrip(*each), *sign = strpbrk(line, "=:");
        if (*line == '[') {
            g_free(section);
            section = section_parse(line, is_config);
            group = NULL;
            g_hash_table_insert(files->values, g_strconcat(section, "\n", NULL), g_strdup(""));
        } else if (section && sign && *line != '#' && *line != ';') {
            *sign = '\0';
            const char *key = g_strchomp(line), *value = g_strchug(sign + 1);
            if (!indented || !group)
                group = *value ? NULL : key;
            if (*value)
                g_hash_table_insert(
                    files->values,
                    g_strconcat(section, "\n", group ?: "", group ? "." : "", key, NULL),
                    g_strdup(value));
        }
    }
}

static bool file_parse(Files *files, const char *name, const char *given, GError **error)
{
    g_autofree char *path = !given ? g_build_filename(g_get_home_dir(), ".aws", name, NULL)
                            : g_str_has_prefix(given, "~/")
                                ? g_build_filename(g_get_home_dir(), given + 2, NULL)
                                : g_strdup(given);
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_get_contents(path, &text, NULL, &cause))
        return fail(error, ERROR_DENIED, "%s", cause->message);
    text_parse(files, text, g_str_equal(name, "config"));
    return true;
}

static const char *section_value(const Files *files, const char *kind, const char *name,
                                 const char *key)
{
    g_autofree char *path = g_strdup_printf("%s %s\n%s", kind, name, key);
    return g_hash_table_lookup(files->values, path);
}

static const char *profile_value(const Files *files, const char *key)
{
    return section_value(files, "profile", files->profile, key);
}

/* They go into headers. */
static bool is_printable(const char *text)
{
    while (text && g_ascii_isgraph(*text))
        text++;
    return !text || !*text;
}

static bool keys_read(AwsSettings *settings, const Files *files, GError **error)
{
    if (variable("AWS_ACCESS_KEY_ID") || variable("AWS_SECRET_ACCESS_KEY")) {
        settings->key_id = g_strdup(variable("AWS_ACCESS_KEY_ID"));
        settings->secret = g_strdup(variable("AWS_SECRET_ACCESS_KEY"));
        settings->token = g_strdup(variable("AWS_SESSION_TOKEN"));
    } else if (!profile_value(files, "role_arn")) {
        settings->key_id = g_strdup(profile_value(files, "aws_access_key_id"));
        settings->secret = g_strdup(profile_value(files, "aws_secret_access_key"));
        settings->token = g_strdup(profile_value(files, "aws_session_token"));
    }
    if (!settings->key_id || !settings->secret)
        return fail(error, ERROR_DENIED,
                    "there are no keys for S3: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                    "put them in ~/.aws/credentials; for a role or a single sign-on, `aws "
                    "configure export-credentials --format env` prints them");
    return (is_printable(settings->key_id) && is_printable(settings->token)) ||
           fail(error, ERROR_DENIED,
                "the key id or the session token for S3 has a space or a "
                "control character in it");
}

static bool endpoint_read(AwsSettings *settings, const Files *files, GError **error)
{
    const char *services = profile_value(files, "services");
    const char *url = variable("AWS_ENDPOINT_URL_S3") ?: variable("AWS_ENDPOINT_URL");
    if (!url && services)
        url = section_value(files, "services", services, "s3.endpoint_url");
    url = url ?: profile_value(files, "s3.endpoint_url") ?: profile_value(files, "endpoint_url");
    if (!url)
        return true;
    if (!g_regex_match_simple("^https?://[][\\w.:-]+(/[\\w./~-]*)?\\z", url, G_REGEX_RAW, 0))
        return fail(error, ERROR_USAGE,
                    "the endpoint for S3 (AWS_ENDPOINT_URL) must look like https://HOST:PORT");
    size_t length = strlen(url);
    while (url[length - 1] == '/')
        length--;
    settings->endpoint = g_strndup(url, length);
    return true;
}

static bool others_read(AwsSettings *settings, const Files *files, GError **error)
{
    const char *region = variable("AWS_REGION") ?: variable("AWS_DEFAULT_REGION");
    settings->region = g_strdup(region ?: profile_value(files, "region") ?: "us-east-1");
    settings->ca_bundle = g_strdup(variable("AWS_CA_BUNDLE") ?: profile_value(files, "ca_bundle"));
    if (!g_regex_match_simple("^[\\w-]{1,60}\\z", settings->region, G_REGEX_RAW, 0))
        return fail(error, ERROR_USAGE, "the region for S3 (AWS_REGION) must look like eu-west-1");

    const char *attempts = variable("AWS_MAX_ATTEMPTS") ?: profile_value(files, "max_attempts");
    guint64 count = USUAL_ATTEMPTS;
    if (attempts && !g_ascii_string_to_unsigned(attempts, 10, 1, ATTEMPTS_MAX, &count, NULL))
        return fail(error, ERROR_USAGE, "AWS_MAX_ATTEMPTS must be from 1 to %d", ATTEMPTS_MAX);
    settings->attempts = (int)count;
    return true;
}

bool aws_settings_read(AwsSettings *settings, GError **error)
{
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const char *named = variable("AWS_PROFILE") ?: variable("AWS_DEFAULT_PROFILE");
    Files files = {values, named ?: "default"};
    if (!file_parse(&files, "config", variable("AWS_CONFIG_FILE"), error) ||
        !file_parse(&files, "credentials", variable("AWS_SHARED_CREDENTIALS_FILE"), error))
        return false;
    /* Going on without it could send the data to AWS instead of the profile's endpoint. */
    if (named && !profile_value(&files, ""))
        return fail(error, ERROR_USAGE,
                    "the profile that AWS_PROFILE names is in neither ~/.aws/credentials nor "
                    "~/.aws/config");
    return keys_read(settings, &files, error) && endpoint_read(settings, &files, error) &&
           others_read(settings, &files, error);
}

void aws_settings_clear(AwsSettings *settings)
{
    g_free(settings->key_id);
    g_free(settings->secret);
    g_free(settings->token);
    g_free(settings->region);
    g_free(settings->endpoint);
    g_free(settings->ca_bundle);
}

char *aws_bucket_url(const AwsSettings *settings, const char *bucket)
{
    if (settings->endpoint)
        return g_strconcat(settings->endpoint, "/", bucket, NULL);
    const char *domain =
        g_str_has_prefix(settings->region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    /* AWS's certificate does not cover a name with a point in it. */
    if (bucket[strspn(bucket, G_CSET_a_2_z G_CSET_DIGITS "-")])
        return g_strdup_printf("https://s3.%s.%s/%s", settings->region, domain, bucket);
    return g_strdup_printf("https://%s.s3.%s.%s", bucket, settings->region, domain);
}
