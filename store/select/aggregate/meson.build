store_sources += files(
    'accumulate.c',
    'aggregate.c',
    'deviation.c',
    'groups.c',
    'median.c',
    'reduce.c',
    'series.c',
    'subtotals.c',
    'summary.c',
    'whole_periods.c',
)
