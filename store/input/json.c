/*
 * Jansson turns every number into a double, which would lose its spelling. So this only finds where
 * each value starts and ends, and leaves escapes and nested values for Jansson to check.
 */
#include "store/input/json.h"

#include "store/input/split/faults.h"
#include "store/value/number.h"

enum {
    BUFFER_BYTES = 2 * LIMIT_ROW_BYTES
};

typedef struct {
    char *name;
    size_t index;
    GString *text; /* its value in the object being read */
    bool seen, number;
} Member;

typedef struct {
    const DelimitedText *table;
    Records *records;
    char *buffer;
    char *at, *end; /* a NUL is at the end */
    int64_t end_offset, line;
    GPtrArray *members;
    GHashTable *by_name;
    GString *name;
    const char *cause; /* why the last step failed */
} Scanner;

static void member_free(Member *member)
{
    g_free(member->name);
    g_string_free(member->text, true);
    g_free(member);
}

static bool stop(Scanner *scanner, const char *cause)
{
    scanner->cause = cause;
    return false;
}

/* Lines are counted as payload_count_lines() does, by which a grown file's new rows are found. */
static void skip_spaces(Scanner *scanner)
{
    for (; g_ascii_isspace(*scanner->at); scanner->at++)
        scanner->line += *scanner->at == '\n' || (*scanner->at == '\r' && scanner->at[1] != '\n');
}

static bool take(Scanner *scanner, char mark)
{
    skip_spaces(scanner);
    if (*scanner->at != mark)
        return false;
    scanner->at++;
    return true;
}

/* Moves past the string that starts here. */
static bool skip_string(Scanner *scanner, bool *escaped)
{
    char *at = scanner->at + 1;
    for (*escaped = false; *at != '"'; at++) {
        if (*at == '\\') {
            *escaped = true;
            at++;
        }
        if ((unsigned char)*at < ' ')
            return stop(scanner, "a string is not closed");
    }
    scanner->at = at + 1;
    return true;
}

static bool read_string(Scanner *scanner, GString *text)
{
    const char *start = scanner->at;
    bool escaped;
    if (!skip_string(scanner, &escaped))
        return false;
    size_t length = scanner->at - start;
    if (!g_utf8_validate_len(start, length, NULL))
        return stop(scanner, "a string is not UTF-8; name the file's `encoding`");
    if (!escaped) {
        g_string_append_len(text, start + 1, (gssize)length - 2);
        return true;
    }
    g_autoptr(json_t) string = json_loadb(start, length, JSON_DECODE_ANY, NULL);
    if (!string)
        return stop(scanner, "a string has an escape that is wrong, or is NUL");
    g_string_append(text, json_string_value(string));
    return true;
}

/* Copies an object or an array without its spaces. */
static bool read_nested(Scanner *scanner, GString *text)
{
    const char *start = scanner->at;
    int depth = 0;
    do {
        skip_spaces(scanner);
        const char *token = scanner->at;
        bool escaped;
        depth += (*token == '{' || *token == '[') - (*token == '}' || *token == ']');
        if (!*token || depth > LIMIT_JSON_DEPTH)
            return stop(scanner, *token ? "values are nested deeper than the limit of " G_STRINGIFY(
                                              LIMIT_JSON_DEPTH) " levels"
                                        : "it ends early");
        if (*token != '"')
            scanner->at++;
        else if (!skip_string(scanner, &escaped))
            return false;
        g_string_append_len(text, token, scanner->at - token);
    } while (depth > 0);
    g_autoptr(json_t) value =
        json_loadb(start, scanner->at - start, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    return value || stop(scanner, "a nested value is not valid");
}

/* Python writes NaN and Infinity, so those count too. */
static bool read_word(Scanner *scanner, Member *member)
{
    const char *start = scanner->at;
    while (g_ascii_isalnum(*scanner->at) || (*scanner->at && strchr("+-.", *scanner->at)))
        scanner->at++;
    GString *text = g_string_append_len(member->text, start, scanner->at - start);
    member->number = text->len && number_is_valid(cell_parse(text->str, text->len));
    if (member->number || g_str_equal(text->str, "true") || g_str_equal(text->str, "false"))
        return true;
    bool missing = g_str_equal(text->str, "null") || g_str_equal(text->str, "NaN");
    g_string_truncate(text, 0);
    return missing || stop(scanner, "expected a value");
}

/* @expected is where the member would be if this object is like the last one. */
static Member *find_member(Scanner *scanner, size_t expected)
{
    GPtrArray *members = scanner->members;
    const char *name = scanner->name->str;
    Member *member = expected < members->len ? members->pdata[expected] : NULL;
    if (!member || !g_str_equal(member->name, name))
        member = g_hash_table_lookup(scanner->by_name, name);
    if (member || members->len == LIMIT_COLUMNS || scanner->name->len > LIMIT_COLUMN_NAME_BYTES)
        return member;
    member = g_new(Member, 1);
    *member = (Member){.name = g_strdup(name), .index = members->len, .text = g_string_new(NULL)};
    g_ptr_array_add(members, member);
    g_hash_table_insert(scanner->by_name, member->name, member);
    g_autofree char *trimmed = g_strstrip(g_strdup(name));
    records_add_column(scanner->records, trimmed, HINT_NONE);
    return member;
}

static bool read_member(Scanner *scanner, size_t position, size_t *width)
{
    skip_spaces(scanner);
    if (*scanner->at != '"')
        return stop(scanner, "expected a name in quotes");
    if (!read_string(scanner, g_string_truncate(scanner->name, 0)))
        return false;
    Member *member = find_member(scanner, position);
    if (!member)
        return stop(scanner, "it is past the limit on columns or on the length of a name");
    if (member->seen)
        return stop(scanner, "an object has one name twice");
    if (!take(scanner, ':'))
        return stop(scanner, "expected a colon");
    member->seen = true;
    *width = MAX(*width, member->index + 1);
    skip_spaces(scanner);
    char first = *scanner->at;
    return first == '"'                   ? read_string(scanner, member->text)
           : first == '{' || first == '[' ? read_nested(scanner, member->text)
                                          : read_word(scanner, member);
}

/* Adds its fields to the row. */
static bool read_object(Scanner *scanner)
{
    size_t width = 0, position = 0;
    if (!take(scanner, '{'))
        return stop(scanner, "expected an object for each row");
    for (bool more = !take(scanner, '}'); more; more = !take(scanner, '}')) {
        if (position && !take(scanner, ','))
            return stop(scanner, "expected a comma or a closing brace");
        if (!read_member(scanner, position++, &width))
            return false;
    }
    for (size_t i = 0; i < width; i++) {
        Member *member = scanner->members->pdata[i];
        (member->number ? records_add_number : records_add_field)(
            scanner->records, member->text->str, member->text->len);
        /* Or each column would keep the memory of its largest value. */
        if (member->text->allocated_len > LIMIT_COLUMN_NAME_BYTES) {
            g_string_free(member->text, true);
            member->text = g_string_new(NULL);
        }
        g_string_truncate(member->text, 0);
        member->seen = member->number = false;
    }
    return true;
}

/* Moves to the next token, with room for a whole row after it. */
static bool advance(Scanner *scanner, GError **error)
{
    const Payload *payload = &scanner->table->payload;
    for (skip_spaces(scanner);
         scanner->end - scanner->at < LIMIT_ROW_BYTES && scanner->end_offset < payload->size;
         skip_spaces(scanner)) {
        size_t kept = scanner->end - scanner->at;
        scanner->at = memmove(scanner->buffer, scanner->at, kept);
        ssize_t size = payload_read(payload, scanner->end_offset, scanner->at + kept,
                                    BUFFER_BYTES - kept, error);
        if (size < 0)
            return false;
        scanner->end_offset += size;
        scanner->end = scanner->at + kept + size;
        *scanner->end = '\0';
    }
    return true;
}

static bool refuse_json(const Scanner *scanner, GError **error)
{
    if (scanner->end - scanner->at <= 1 && scanner->end_offset < scanner->table->payload.size)
        return refuse(error, scanner->table->name, scanner->line,
                      "the row is longer than the limit of %d MiB", LIMIT_ROW_BYTES >> 20);
    return refuse(error, scanner->table->name, scanner->line, "not valid JSON: %s", scanner->cause);
}

static bool read_rows(Scanner *scanner, bool nested, int64_t *first_new_row, GError **error)
{
    int64_t row = 0, first_new_line = scanner->table->first_new_line;
    *first_new_row = first_new_line;
    if (!advance(scanner, error))
        return false;
    bool in_array = take(scanner, '[');
    for (bool first = true; advance(scanner, error); first = false) {
        if (in_array && take(scanner, ']')) {
            if (nested)
                return true;
            in_array = false;
            continue;
        }
        if (scanner->at == scanner->end && !in_array)
            return true;
        if (in_array && !first && !take(scanner, ',')) {
            scanner->cause = "expected a comma or a closing bracket";
            return refuse_json(scanner, error);
        }
        skip_spaces(scanner);
        row = MAX(row + 1, scanner->line);
        if (scanner->line < first_new_line)
            *first_new_row = MAX(first_new_line, row + 1);
        if (!records_skip_to(scanner->records, row, error))
            return false;
        if (!read_object(scanner))
            return refuse_json(scanner, error);
        if (!records_end_row(scanner->records, error))
            return false;
    }
    return false;
}

bool json_read(const DelimitedText *table, const JsonRows *rows, Records *records,
               int64_t *first_new_row, GError **error)
{
    g_autofree char *buffer = g_malloc0(MIN(table->payload.size, BUFFER_BYTES) + 1);
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func((GDestroyNotify)member_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) name = g_string_new(NULL);

    Scanner scanner = {table,      records, buffer,  buffer, buffer, rows->offset,
                       rows->line, members, by_name, name,   NULL};
    return read_rows(&scanner, rows->path != NULL, first_new_row, error);
}
