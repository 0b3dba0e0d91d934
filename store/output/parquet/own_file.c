/* A field's type is the one for which the writer spells the same bytes, so none is mistaken. */
#include "store/output/parquet/own_file.h"

static bool find_type(Field *field, Text spelled)
{
    g_autoptr(GString) ours = g_string_new(NULL);
    for (field->type = FIELD_DATE; field->type <= FIELD_TEXT; field->type++) {
        for (int variant = 0; variant < (field_has_times(field) ? 8 : 1); variant++) {
            field->nanos = variant & 1;
            field->required = variant & 2;
            field->lacks_annotation = variant & 4;
            metadata_print_field(g_string_truncate(ours, 0), field);
            if (ours->len == spelled.length && memcmp(ours->str, spelled.bytes, ours->len) == 0)
                return true;
        }
    }
    return false;
}

static bool find_fields(OwnFile *own)
{
    for (size_t i = 0; i < own->footer.leaf_count; i++) {
        const Leaf *leaf = &own->footer.leaves[i];
        ThriftStruct element = thrift_open((ThriftValue){THRIFT_STRUCT, .bytes = leaf->element});
        Field field = {
            .name = leaf->path,
            .precision =
                (int)CLAMP(element.at[ELEMENT_PRECISION].number, 0, PROFILE_DECIMAL_DIGITS),
            .scale = (int)CLAMP(element.at[ELEMENT_SCALE].number, 0, PROFILE_DECIMAL_DIGITS)};
        if (!find_type(&field, leaf->element))
            return false;
        g_array_append_val(own->fields, field);
    }
    return true;
}

static bool is_own(OwnFile *own)
{
    const Footer *footer = &own->footer;
    ThriftValue groups = footer->file.at[FILE_GROUPS];
    own->fields = g_array_new(false, false, sizeof(Field));
    own->info =
        (FileInfo){.fields = own->fields,
                   .rows = footer->file.at[FILE_ROWS].number,
                   .groups = groups.number,
                   .group_list = g_string_new_len(groups.bytes.bytes, (gssize)groups.bytes.length)};
    Text creator = footer->file.at[FILE_CREATOR].bytes;
    if (!creator.length || !memmem(creator.bytes, creator.length, "seriesfs", strlen("seriesfs")) ||
        !find_fields(own))
        return false;

    /* The tail names the release that wrote the file, so it may differ. */
    g_autoptr(GString) head = g_string_new(NULL);
    g_autoptr(GString) tail = g_string_new(NULL);
    metadata_print_footer(head, tail, &own->info);
    return head->len <= footer->size && memcmp(head->str, footer->bytes, head->len) == 0;
}

bool own_file_read(OwnFile *own, int fd, int64_t size, GError **error)
{
    return footer_read(&own->footer, fd, size, error) &&
           (is_own(own) || fail(error, ERROR_REFUSED,
                                "only a Parquet file that seriesfs wrote can be appended to"));
}

void own_file_clear(OwnFile *own)
{
    footer_clear(&own->footer);
    g_clear_pointer(&own->fields, g_array_unref);
    if (own->info.group_list)
        g_string_free(own->info.group_list, true);
}
