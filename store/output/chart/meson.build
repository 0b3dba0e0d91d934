store_sources += files(
    'axis.c',
    'chart.c',
    'plot.c',
    'sketch.c',
)
