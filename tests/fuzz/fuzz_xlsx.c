/* A workbook's parts, split at "~". They are zipped here, as no mutation gets past a checksum. */
#include <archive.h>
#include <archive_entry.h>

#include "tests/fuzz/support.h"

static const char *const PARTS[] = {
    "xl/sheet.xml",
    "xl/strings.xml",
    "xl/styles.xml",
    "xl/workbook.xml",
    "xl/_rels/workbook.xml.rels",
};

static void part_add(struct archive *zip, const char *path, const char *text)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (int64_t)strlen(text));
    archive_write_header(zip, entry);
    archive_write_data(zip, text, strlen(text));
    archive_entry_free(entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *input = g_strndup((const char *)bytes, size);
    g_auto(GStrv) texts = g_strsplit(input, "~", G_N_ELEMENTS(PARTS));
    size_t room = size + 16384, used = 0;
    g_autofree char *file = g_malloc(room);
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_open_memory(zip, file, room, &used);
    for (size_t i = 0; texts[i]; i++)
        part_add(zip, PARTS[i], texts[i]);
    archive_write_free(zip);
    fuzz_import("x.xlsx", file, used, NULL);
    return 0;
}
