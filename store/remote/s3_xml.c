#include "store/remote/s3_xml.h"

enum {
    CODE_BYTES_MAX = 60
};

typedef struct {
    GPtrArray *keys;
    bool has_end, is_truncated;
} Listing;

char *s3_xml_error_code(const GString *body)
{
    const char *start = strstr(body->str, "<Code>");
    const char *code = start ? start + strlen("<Code>") : "";
    size_t length = strspn(code, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS);
    return g_strndup(code, length <= CODE_BYTES_MAX && code[length] == '<' ? length : 0);
}

static bool is_within(GMarkupParseContext *context, const char *parent, const char *element)
{
    const GSList *stack = g_markup_parse_context_get_element_stack(context);
    return stack && stack->next && g_str_equal(stack->data, element) &&
           g_str_equal(stack->next->data, parent);
}

static void on_text(GMarkupParseContext *context, const char *text, size_t length, void *data,
                    G_GNUC_UNUSED GError **error)
{
    Listing *listing = data;
    if (is_within(context, "Contents", "Key") || is_within(context, "CommonPrefixes", "Prefix"))
        g_ptr_array_add(listing->keys, g_strndup(text, length));
    if (is_within(context, "ListBucketResult", "IsTruncated")) {
        listing->has_end = true;
        listing->is_truncated = length && *text == 't';
    }
}

bool s3_xml_read_listing(const GString *body, GPtrArray *keys, bool *is_truncated)
{
    static const GMarkupParser PARSER = {.text = on_text};
    Listing listing = {.keys = keys};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&PARSER, G_MARKUP_TREAT_CDATA_AS_TEXT, &listing, NULL);
    bool parsed = g_markup_parse_context_parse(context, body->str, (gssize)body->len, NULL) &&
                  g_markup_parse_context_end_parse(context, NULL);
    *is_truncated = listing.is_truncated;
    return parsed && listing.has_end;
}
