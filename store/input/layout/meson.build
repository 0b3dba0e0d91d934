store_sources += files(
    'candidate.c',
    'header.c',
    'layout.c',
    'names.c',
    'non_data.c',
    'own_export.c',
    'sample.c',
    'separator.c',
    'time_fields.c',
)
