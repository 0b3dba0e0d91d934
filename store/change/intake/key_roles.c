#include "store/change/intake/key_roles.h"

#include "store/input/split/fields.h"
#include "store/input/syntax/numeral.h"
#include "store/input/syntax/time_syntax.h"
#include "store/input/syntax/words.h"

enum {
    CELLS_WEIGHED = 64
};

static const char ID_WORDS[] = " id ids identifier uuid guid no nr nbr code key serial codice ";
static const char SERIES_WORDS[] = " station stations stn site sensor meter device entity series"
                                   " ticker symbol isin logger buoy gauge zähler messstelle ";
static const char PLACE_WORDS[] =
    " country region state county city location area store shop sku"
    " product item plant field measurement parameter variable metric ";
/* As a number, "sensor" may be a reading, but these are not. */
static const char NUMBERED_WORDS[] = " station stn site store shop sku fips zip plz wban ";
static const char EVENT_WORDS[] = " event order transaction trade invoice receipt record row"
                                  " message request ticket seq sequence counter index ";
static const char STATUS_WORDS[] = " status flag flags quality qualifier qualifiers qc qa validity"
                                   " qualität comment comments remark remarks note notes ";
static const char ZONE_WORDS[] = " tz timezone zeitzone dst utcoffset ";
static const char END_WORDS[] = " end ends ending stop until till to bis ende fin fine tot hasta ";
static const char VALUE_WORDS[] = " value val wert count amount total sum qty quantity price ";

static const char STATUSES[] = " ok est estimated measured actual provisional preliminary final"
                               " valid invalid validated approved revised good bad suspect ";
static const char ZONES[] =
    " utc gmt bst wet west cet cest eet eest mez mesz est edt cst cdt mst mdt"
    " pst pdt akst akdt ast adt aest aedt acst acdt nzst nzdt ";

/* How many of the first filled cells are of each kind. */
typedef struct {
    size_t filled, whole, dates, moments, clocks, zones, statuses;
} CellCounts;

static bool is_offset(Text text)
{
    return text.length == sizeof "+01:00" - 1 && strchr("+-", *text.bytes) && text.bytes[3] == ':';
}

static CellCounts cells_count(const Vector *cells, size_t rows)
{
    CellCounts counts = {0};
    for (size_t row = 0; row < rows && counts.filled < CELLS_WEIGHED; row++) {
        if (cells->forms[row] == FORM_EMPTY)
            continue;
        char buffer[CELL_PRINT_MAX];
        Text text = cell_text(vector_get(cells, row), buffer);
        Written written;
        counts.filled++;
        counts.whole += cells->forms[row] == FORM_INTEGER;
        if (cells->forms[row] != FORM_TEXT)
            continue;
        if (text_is_clock(text))
            counts.clocks++;
        else if (!text_is_numeral(text) && time_syntax_parse(&(TimeSyntax){0}, text, &written))
            ++*(written.traits & TRAIT_CLOCK ? &counts.moments : &counts.dates);
        else if (words_have(ZONES, text) || is_offset(text))
            counts.zones++;
        counts.statuses += words_have(STATUSES, text);
    }
    return counts;
}

KeyRole key_role_by_name(const Column *column)
{
    const char *name = column->name;
    bool numeric = type_is_numeric(column->type);
    g_auto(GStrv) words = name_words(name);
    bool id = false, series = false, place = false, numbered = false, other = false;
    for (GStrv word = words; *word; word++) {
        Text text = text_of(*word);
        if (words_have(ID_WORDS, text))
            id = true;
        else if (words_have(SERIES_WORDS, text))
            series = true;
        else if (words_have(PLACE_WORDS, text))
            place = true;
        else
            other |= !g_str_equal(*word, "name");
        numbered |= words_have(NUMBERED_WORDS, text);
    }
    if (id && !series && !place && name_has_word(name, EVENT_WORDS))
        return ROLE_NEVER;
    /* Weather services call the state of the sky a symbol_code. */
    bool plain =
        !other && !place && !(name_has_word(name, " code ") && name_has_word(name, " symbol "));
    if (plain && (series ? id || !numeric : name_has_word(name, " id ")))
        return ROLE_SERIES;
    /* NO alone is a gas. */
    id &= words[0] && (words[1] || !g_str_equal(words[0], "no"));
    if (id || (numeric ? numbered && words[0] && !words[1] : (series || place) && !other))
        return ROLE_ID;
    return numeric ? ROLE_POSSIBLE : ROLE_LABEL;
}

KeyRole key_role(const Column *column, const Vector *cells, size_t rows)
{
    const char *name = column->name;
    bool numeric = type_is_numeric(column->type);
    KeyRole role = key_role_by_name(column);
    if (role == ROLE_NEVER || name_has_word(name, STATUS_WORDS) || name_has_word(name, ZONE_WORDS))
        return ROLE_NEVER;

    CellCounts counts = cells_count(cells, rows);
    if (counts.filled && counts.clocks + counts.moments + counts.dates == counts.filled) {
        if (name_has_word(name, END_WORDS) || counts.clocks)
            return ROLE_NEVER;
        return counts.moments || name_is_calendar(name) ? ROLE_POSSIBLE : role;
    }
    /* Eurostat names both axes in the corner, as in geo\TIME_PERIOD. */
    bool calendar = name_is_calendar(name) && !strchr(name, '\\');
    if (calendar || (numeric && (!counts.filled || counts.whole < counts.filled)))
        return ROLE_NEVER;
    if (role >= ROLE_ID)
        return role;
    bool accompanies = counts.filled && MAX(counts.zones, counts.statuses) == counts.filled;
    return accompanies || (numeric && name_has_word(name, VALUE_WORDS)) ? ROLE_NEVER : role;
}
