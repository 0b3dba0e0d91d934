subdir('arrow')
subdir('binary')
subdir('check')
subdir('container')
subdir('ipc')
subdir('layout')
subdir('parquet')
subdir('reader')
subdir('split')
subdir('syntax')
subdir('typing')
subdir('xlsx')
store_sources += files(
    'input.c',
    'json.c',
    'json_rows.c',
)
# Only its headers are used; base/library.h says why.
libarchive = dependency('libarchive', version: ['>= 3', '< 4'])
store_libraries += [dependency('expat'), libarchive.partial_dependency(compile_args: true),
                    dependency('libzstd'), dependency('zlib')]
