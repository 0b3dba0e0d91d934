store_sources += files(
    'aws_settings.c',
    'directory.c',
    'http.c',
    'remote.c',
    's3.c',
    's3_xml.c',
)
# Only libcurl's headers are used here; base/library.h says why.
libcurl = dependency('libcurl', version: '>= 7.87', include_type: 'system')
store_libraries += [libcurl.partial_dependency(compile_args: true), dependency('nettle')]
