store_sources += files(
    'annotation.c',
    'arrow_note.c',
    'cursor.c',
    'decoder.c',
    'page.c',
    'parquet.c',
    'records.c',
    'runs.c',
    'scan.c',
    'shelf.c',
)
