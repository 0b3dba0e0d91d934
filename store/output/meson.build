subdir('arrow')
subdir('chart')
subdir('delta')
subdir('parquet')
subdir('values')
subdir('xlsx')
store_sources += files(
    'append.c',
    'csv.c',
    'format.c',
    'spreadsheet.c',
)
store_libraries += [dependency('libxxhash'), dependency('libzstd'),
                    dependency('xlsxwriter').partial_dependency(compile_args: true)]
