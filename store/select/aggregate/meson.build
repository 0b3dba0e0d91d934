store_sources += files(
    'accumulate.c',
    'aggregate.c',
    'groups.c',
    'reduce.c',
    'series.c',
    'subtotals.c',
    'summary.c',
)
