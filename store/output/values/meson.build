store_sources += files(
    'convert.c',
    'distinct.c',
)
