store_sources += files(
    'lookahead.c',
    'sheet.c',
    'xlsx.c',
)
