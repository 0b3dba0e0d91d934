store_sources += files(
    'cell.c',
    'decimal.c',
    'decimal128.c',
    'interval.c',
    'number.c',
    'period.c',
    'spans.c',
    'stamp.c',
    'time.c',
    'zone.c',
)
store_libraries += [cc.find_library('m'), dependency('libxxhash')]
