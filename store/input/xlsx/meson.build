store_sources += files(
    'merges.c',
    'properties.c',
    'rows.c',
    'sheet.c',
    'swapped.c',
    'workbook.c',
    'xlsx.c',
    'xml.c',
)
