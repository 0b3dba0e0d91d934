/* Reads sources.ini. Its lines may hold passwords, so no message quotes one. */
#include "fs/job/sources.h"

#include "store/base/suggest.h"
#include "store/remote/remote.h"
#include "store/sql/client.h"

#define DELTA_PREFIX "delta:"

typedef struct {
    char *path, *directory;
    GKeyFile *keys;
} SourcesFile;

static void sources_clear(SourcesFile *file)
{
    g_free(file->path);
    g_free(file->directory);
    g_clear_pointer(&file->keys, g_key_file_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourcesFile, sources_clear)

/* The first line that GKeyFile refuses. Its own message would quote that line. */
static int find_bad_line(char **lines)
{
    g_autoptr(GKeyFile) keys = g_key_file_new();
    bool in_section = false;
    int line = 0;
    for (; lines[line]; line++) {
        g_autofree char *alone = g_strconcat(in_section ? "[any]\n" : "", lines[line], NULL);
        if (!g_key_file_load_from_data(keys, alone, strlen(alone), G_KEY_FILE_NONE, NULL))
            break;
        in_section = in_section || lines[line][0] == '[';
    }
    return line + 1;
}

/* A file that does not exist names nothing. */
static bool sources_load(SourcesFile *file, GError **error)
{
    const char *chosen = g_getenv("SERIESFS_SOURCES");
    file->path = chosen && *chosen
                     ? g_canonicalize_filename(chosen, NULL)
                     : g_build_filename(g_get_user_config_dir(), "seriesfs", "sources.ini", NULL);
    file->directory = g_path_get_dirname(file->path);
    file->keys = g_key_file_new();
    g_autofree char *text = NULL;
    if (!g_file_test(file->path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_get_contents(file->path, &text, NULL, error))
        return false;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line) == ';')
            **line = '#';
    g_autofree char *simple = g_strjoinv("\n", lines);
    if (g_key_file_load_from_data(file->keys, simple, strlen(simple), G_KEY_FILE_NONE, NULL))
        return true;
    return fail(error, ERROR_REFUSED,
                "%s:%d: expected [source NAME], [pipeline NAME] or KEY = VALUE", file->path,
                find_bad_line(lines));
}

static bool refuse_name(const SourcesFile *file, const char *kind, const char *name, GError **error)
{
    g_auto(GStrv) sections = g_key_file_get_groups(file->keys, NULL);
    g_autofree const char **names = g_new0(const char *, g_strv_length(sections) + 1);
    for (size_t i = 0, count = 0; sections[i]; i++)
        if (g_str_has_prefix(sections[i], kind) && sections[i][strlen(kind)] == ' ')
            names[count++] = sections[i] + strlen(kind) + 1;
    g_autofree char *ending = suggest_ending(name, names, "");
    return fail(error, ERROR_NOT_FOUND, "there is no [%s %s] in %s%s", kind, name, file->path,
                ending);
}

/* Sets a value for each of @keys, which the section must have, and have alone. */
static bool read_section(const SourcesFile *file, const char *section, const char *const *keys,
                         char **const *values, GError **error)
{
    g_auto(GStrv) found = g_key_file_get_keys(file->keys, section, NULL, NULL);
    for (size_t i = 0; keys[i]; i++) {
        /* The raw value: GKeyFile's strings would treat a backslash as an escape. */
        *values[i] = g_key_file_get_value(file->keys, section, keys[i], NULL);
        if (!*values[i] || !**values[i])
            return fail(error, ERROR_REFUSED, "%s: [%s] has no %s", file->path, section, keys[i]);
    }
    g_autofree char *allowed = g_strjoinv(" and ", (char **)keys);
    for (char **key = found; *key; key++)
        if (!g_strv_contains(keys, *key))
            return fail(error, ERROR_REFUSED, "%s: [%s] takes only %s", file->path, section,
                        allowed);
    return true;
}

void endpoint_free(Endpoint *endpoint)
{
    g_clear_pointer(&endpoint->address, address_free);
    g_free(endpoint->path);
    g_free(endpoint->name);
    g_free(endpoint);
}

/* Such as user:secret@host/db or password=secret, which as a path would be shown and logged. */
static bool looks_like_login(const char *text)
{
    return !g_file_test(text, G_FILE_TEST_EXISTS) &&
           g_regex_match_simple("^[^/]*:.*@|(password|pwd|secret|token) *=|=.*;[\\w ]+=", text,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static Endpoint *endpoint_of_bucket(const char *url, GError **error)
{
    if (g_strcmp0(g_uri_peek_scheme(url), "s3") != 0 || !remote_is_url(url)) {
        error_set(error, ERROR_REFUSED,
                  DELTA_PREFIX " must be followed by a local directory or s3://BUCKET/PREFIX");
        return NULL;
    }
    g_autoptr(Remote) remote = remote_open(url, error);
    if (!remote)
        return NULL;
    Endpoint *endpoint = g_new0(Endpoint, 1);
    endpoint->kind = ENDPOINT_DELTA;
    endpoint->path = g_strdup(remote_location(remote));
    endpoint->name = g_strconcat(DELTA_PREFIX, endpoint->path, NULL);
    return endpoint;
}

/* A relative path starts at @directory, or at the current one if that is NULL. */
static Endpoint *endpoint_parse(const char *text, const char *directory, GError **error)
{
    g_autoptr(Endpoint) endpoint = g_new0(Endpoint, 1);
    bool delta = g_str_has_prefix(text, DELTA_PREFIX);
    const char *path = delta ? text + strlen(DELTA_PREFIX) : text;
    if (delta && (!*path || address_is_url(path)))
        return endpoint_of_bucket(path, error);
    if (address_is_url(text)) {
        endpoint->kind = ENDPOINT_SERVER;
        endpoint->address = address_parse(text, error);
        if (!endpoint->address || !sql_check_address(endpoint->address, error))
            return NULL;
        endpoint->name = g_strdup(endpoint->address->shown);
        return g_steal_pointer(&endpoint);
    }
    if (looks_like_login(path)) {
        error_set(error, ERROR_REFUSED, "name a server by a URL: SCHEME://USER@HOST/DATABASE");
        return NULL;
    }

    /* The shell leaves a ~ alone after delta:, and never sees one in a recipe or in sources.ini. */
    bool at_home = g_str_has_prefix(path, "~/");
    endpoint->kind = delta ? ENDPOINT_DELTA : ENDPOINT_FILE;
    endpoint->path = at_home ? g_build_filename(g_get_home_dir(), path + 2, NULL)
                             : g_canonicalize_filename(path, directory);
    endpoint->name = g_strconcat(delta ? DELTA_PREFIX : "", endpoint->path, NULL);
    return g_steal_pointer(&endpoint);
}

static Endpoint *endpoint_of_section(const SourcesFile *file, const char *section, const char *name,
                                     GError **error)
{
    g_autofree char *url = NULL;
    if (!read_section(file, section, (const char *[]){"url", NULL}, (char **[]){&url}, error))
        return NULL;
    Endpoint *endpoint = endpoint_parse(url, file->directory, error);
    if (!endpoint) {
        g_prefix_error(error, "%s: [%s]: ", file->path, section);
        return NULL;
    }
    g_free(endpoint->name);
    endpoint->name = g_strdup(name);
    return endpoint;
}

Endpoint *endpoint_find(const char *source, GError **error)
{
    if (strpbrk(source, "/:="))
        return endpoint_parse(source, NULL, error);

    g_auto(SourcesFile) file = {0};
    if (!sources_load(&file, error))
        return NULL;
    g_autofree char *section = g_strconcat("source ", source, NULL);
    if (g_key_file_has_group(file.keys, section))
        return endpoint_of_section(&file, section, source, error);
    if (strchr(source, '.') || g_file_test(source, G_FILE_TEST_IS_REGULAR))
        return endpoint_parse(source, NULL, error);
    refuse_name(&file, "source", source, error);
    return NULL;
}

static Remote *remote_parse(const char *text, const char *directory, GError **error)
{
    if (remote_is_url(text))
        return remote_open(text, error);
    g_autoptr(Endpoint) endpoint = endpoint_parse(text, directory, NULL);
    /* As a path, host:folder would become a folder on this machine. */
    bool names_host = text[strcspn(text, "/:")] == ':';
    if (endpoint && endpoint->kind == ENDPOINT_FILE && !names_host)
        return remote_open(endpoint->path, error);
    error_set(
        error, ERROR_REFUSED,
        "a remote is a directory or s3://BUCKET/PREFIX: mount another machine's folder first");
    return NULL;
}

Remote *remote_find(const char *text, GError **error)
{
    if (strpbrk(text, "/:="))
        return remote_parse(text, NULL, error);

    g_auto(SourcesFile) file = {0};
    if (!sources_load(&file, error))
        return NULL;
    g_autofree char *section = g_strconcat("source ", text, NULL);
    g_autofree char *url = NULL;
    if (g_key_file_has_group(file.keys, section))
        return read_section(&file, section, (const char *[]){"url", NULL}, (char **[]){&url}, error)
                   ? remote_parse(url, file.directory, error)
                   : NULL;
    if (g_file_test(text, G_FILE_TEST_IS_DIR))
        return remote_parse(text, NULL, error);
    refuse_name(&file, "source", text, error);
    g_prefix_error(error, "a new folder needs a slash, as in ./%s, and ", text);
    return NULL;
}

void pipeline_free(Pipeline *pipeline)
{
    g_free(pipeline->name);
    g_free(pipeline->command);
    g_free(pipeline->directory);
    g_free(pipeline);
}

Pipeline *pipeline_find(const char *name, GError **error)
{
    static const char *const FORECAST[] = {"preprocessing", "prediction", "postprocessing", NULL};
    static const char *const OPTIMIZATION[] = {"optimization", NULL};

    g_auto(SourcesFile) file = {0};
    if (!sources_load(&file, error))
        return NULL;
    g_autofree char *section = g_strconcat("pipeline ", name, NULL);
    if (!g_key_file_has_group(file.keys, section)) {
        refuse_name(&file, "pipeline", name, error);
        return NULL;
    }

    g_autoptr(Pipeline) pipeline = g_new0(Pipeline, 1);
    g_autofree char *kind = NULL;
    if (!read_section(&file, section, (const char *[]){"kind", "command", NULL},
                      (char **[]){&kind, &pipeline->command}, error))
        return NULL;
    if (!g_str_equal(kind, "forecast") && !g_str_equal(kind, "optimization")) {
        error_set(error, ERROR_REFUSED, "%s: [%s]: kind must be forecast or optimization",
                  file.path, section);
        return NULL;
    }
    pipeline->stages = g_str_equal(kind, "forecast") ? FORECAST : OPTIMIZATION;
    pipeline->name = g_strdup(name);
    pipeline->directory = g_strdup(file.directory);
    return g_steal_pointer(&pipeline);
}
