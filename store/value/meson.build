store_sources += files(
    'cell.c',
    'decimal.c',
    'decimal128.c',
    'interval.c',
    'lag.c',
    'number.c',
    'offsets.c',
    'period.c',
    'shortest.c',
    'spans.c',
    'stamp.c',
    'time.c',
    'tzif.c',
    'zone.c',
)
store_libraries += [cc.find_library('m'), dependency('libxxhash')]
