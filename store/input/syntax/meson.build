store_sources += files(
    'amount.c',
    'epoch.c',
    'numeral.c',
    'stated_zone.c',
    'time_pattern.c',
    'time_syntax.c',
    'unit.c',
    'words.c',
)
