store_sources += files('cells.c', 'chunk.c', 'dictionary.c', 'integers.c', 'packed.c', 'series.c')
store_libraries += dependency('libzstd')
