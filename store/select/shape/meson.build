store_sources += files(
    'census.c',
    'fill.c',
    'trim.c',
    'wide.c',
)
