store_sources += files(
    'footer.c',
    'thrift_reader.c',
)
