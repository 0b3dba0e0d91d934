store_sources += files(
    'sheet.c',
    'workbook.c',
    'xml.c',
)
