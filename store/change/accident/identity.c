#include "store/change/accident/identity.h"

#include "store/base/problems.h"

#define PLACE                                                                                   \
    "station|stn|site|location|logger|datalogger|device|instrument|gauge|buoy|plot|store|shop|" \
    "branch|plant|messstelle|standort|estaci[oó]n|stazione"
#define THING PLACE "|sensor|meter|probe|well|serial"
#define NUMBER "id|no|nr|num|number|nummer|kennung"
#define SERIAL "serial|seriennummer|s/n|sn|wmo|wban|usaf|icao"

/* Of each pattern, the first group is a label and the second its value. */
#define LABEL                                                                                     \
    "(?:^|[,;\\t|(]|  )[^\\pL\\pN\\r\\n]{0,8}+(?:(?:weather|data|nws|coop|ghcn|usgs|noaa|dwd) )?" \
    "((?:(?:" THING ")s?[ _-]?)?(?:" SERIAL ")(?:[ _-]?(?:" NUMBER "))?|"                         \
    "(?:" THING ")s?(?:[ _-]?(?:" NUMBER "|name|code|title))?|latitude|longitude)"

static const char *const TITLE_PATTERNS[] = {
    /* Campbell: "TOA5","Kiel","CR1000","4711",... has the station, the model and the serial. */
    "\\A\"?TO[AB]\\w+\"?,()\"?([^\",\\r\\n]+)",
    "\\A\"?TO[AB]\\w+\"?,[^,]*,[^,]*,()\"?([^\",\\r\\n]+)",
    /* USGS 01594440 PATUXENT RIVER */
    "(?-i)\\b(USGS)[ -](\\d{8,15})\\b",
    /* Station ID: 4711, or Latitude (degrees);45.0 */
    LABEL "\\.?(?: \\([^()\\r\\n]*\\))?\"? *[:=#,;\\t][ \\t\",;:]*+((?:(?!  )[^\",;|\\t\\r\\n])+)",
    /* Hourly data for station 4711, or Station Kiel; but not Station data. */
    "\\b((?:" PLACE "|" SERIAL ")(?: (?:" NUMBER ")\\.?)?) "
    "(?!(?:" NUMBER "|name|code|title|data|report|export|serial)\\b)(?-i)(\\pL*\\d[\\w./:-]*|"
    "\\p{Lu}[\\w-]*+(?!:))",
};
static const char *const FIXED_LABELS[G_N_ELEMENTS(TITLE_PATTERNS)] = {"station", "serial"};

/* From here on, a value tells of the export and not of its source. */
#define EXPORT_DETAIL                                                                           \
    "\\b(?:export|download|creat|generat|retriev|print|updat|erstellt|stand\\b|from\\b|as of)|" \
    "(?<!\\d)(?:\\d{4}-\\d\\d-\\d\\d|\\d{1,4}([./])\\d\\d?\\1\\d{2,4}|\\d\\d?:\\d\\d)|"         \
    "(?<=[ _])(?:19|20)\\d\\d(?:-?[01]\\d(?:[0-3]\\d)?)?(?!\\d)|"                               \
    "\\b(?:\\d\\d?[ -])?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\\pL*[ -]\\d"

static GRegex *regex_once(GRegex **kept, const char *pattern)
{
    if (g_once_init_enter(kept))
        g_once_init_leave(kept,
                          g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL));
    return *kept;
}

bool name_is_identifier(const char *name)
{
    static GRegex *regex;
    return g_regex_match(regex_once(&regex, "^(?:" PLACE ")s?(?:[ _-]?(?:name|code))?$|"
                                            "^(?:(?:" THING ")s?[ _-]?)?(?:" SERIAL ")"
                                            "(?:[ _-]?(?:" NUMBER "))?$|"
                                            "^(?:" THING ")s?[ _-]?(?:" NUMBER ")\\.?$|"
                                            "(?:^|[ _.-])id$|^id[ _-]|(?-i)\\p{Ll}I[Dd]$"),
                         name, 0, NULL);
}

bool name_is_remark(const char *name)
{
    static GRegex *regex;
    return g_regex_match(regex_once(&regex, "status|quality|flag|note|comment|remark|revis|version|"
                                            "updated|modified|approv|(?:^|[ _])q[ac](?:$|[ _])"),
                         name, 0, NULL);
}

static void identity_add(json_t *identity, const char *fixed_label, const GMatchInfo *match)
{
    static GRegex *detail;
    g_autofree char *written = g_match_info_fetch(match, 1);
    g_autofree char *label = g_utf8_strdown(fixed_label ?: written, -1);
    g_autofree char *value = g_match_info_fetch(match, 2);
    g_autoptr(GMatchInfo) found = NULL;
    int end = (int)strlen(value);
    if (g_regex_match(regex_once(&detail, EXPORT_DETAIL), value, 0, &found))
        g_match_info_fetch_pos(found, 0, &end, NULL);
    while (end && strchr(" _-(.", value[end - 1]))
        end--;
    g_autofree char *excerpt = text_excerpt(value, end);
    if (end && !json_object_get(identity, label))
        json_object_set_new(identity, label, json_string(excerpt));
}

json_t *identity_of_titles(const char *titles)
{
    static GRegex *regexes[G_N_ELEMENTS(TITLE_PATTERNS)];
    g_autoptr(json_t) identity = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(TITLE_PATTERNS); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        g_regex_match(regex_once(&regexes[i], TITLE_PATTERNS[i]), titles, 0, &match);
        for (; g_match_info_matches(match); g_match_info_next(match, NULL))
            identity_add(identity, FIXED_LABELS[i], match);
    }
    return json_object_size(identity) ? g_steal_pointer(&identity) : NULL;
}

const char *identity_difference(json_t *a, json_t *b)
{
    const char *label;
    json_t *value;
    json_object_foreach(a, label, value) {
        const json_t *other = json_object_get(b, label);
        if (other && !json_equal(value, other))
            return label;
    }
    return NULL;
}
