store_sources += files(
    'cells.c',
    'century.c',
    'date_order.c',
    'decimals.c',
    'repeated_hour.c',
    'retype.c',
    'rules.c',
    'strays.c',
    'time_evidence.c',
    'time_rule.c',
    'times.c',
    'units.c',
)
