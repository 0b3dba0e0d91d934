store_sources += files(
    'lookahead.c',
    'sheet.c',
    'shown.c',
    'xlsx.c',
)
