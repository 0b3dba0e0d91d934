store_sources += files('cursor.c', 'diff.c', 'snapshot.c')
