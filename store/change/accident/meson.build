store_sources += files(
    'accident.c',
    'cut_line.c',
    'far_time.c',
    'identity.c',
    'inspection.c',
    'missing_series.c',
    'older_copy.c',
    'respelled_key.c',
    'rival_files.c',
    'second_id.c',
    'second_title.c',
    'stops_early.c',
)
