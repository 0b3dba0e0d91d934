store_sources += files(
    'epoch.c',
    'numeral.c',
    'time_pattern.c',
    'time_syntax.c',
    'words.c',
)
