fs_sources += files('csv.c')
fs_sources += files('parquet.c', 'parquet/bounds.c', 'parquet/dictionary.c', 'parquet/encoder.c',
                    'parquet/field.c', 'parquet/metadata.c', 'parquet/packing.c',
                    'parquet/thrift.c', 'parquet/writer.c')
fs_libraries += [dependency('libzstd'), dependency('libxxhash')]
fs_sources += files('xlsx.c', 'xlsx/lookahead.c', 'xlsx/sheet.c')
fs_libraries += dependency('xlsxwriter')
fs_sources += files('append.c', 'parquet/footer.c')
fs_sources += files('delta.c', 'delta/columns.c', 'delta/parts.c', 'delta/plan.c', 'delta/stats.c',
                    'delta/table.c')
fs_sources += files('axis.c', 'chart.c', 'plot.c', 'sketch.c')
