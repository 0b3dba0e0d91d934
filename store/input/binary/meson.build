store_sources += files(
    'arrays.c',
    'compression.c',
    'flatbuffer.c',
    'floats.c',
    'frame.c',
    'integers.c',
    'moments.c',
    'pandas.c',
    'strings.c',
    'values.c',
)
# Only their headers are used; base/library.h says why.
foreach name : ['libbrotlidec', 'liblz4', 'snappy']
    store_libraries += dependency(name).partial_dependency(compile_args: true)
endforeach
