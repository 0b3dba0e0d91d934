store_sources += files(
    'cells.c',
    'date_order.c',
    'decimals.c',
    'repeated_hour.c',
    'retype.c',
    'rules.c',
    'strays.c',
    'times.c',
    'units.c',
)
