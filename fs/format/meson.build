fs_sources += files('csv.c')
