store_sources += files(
    'check.c',
    'dates.c',
    'numbers.c',
)
