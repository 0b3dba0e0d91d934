store_sources += files(
    'accidents.c',
  'edit.c',
    'edits.c',
    'edits_read.c',
    'imprint.c',
    'last_save.c',
    'matching.c',
    'saved_sheet.c',
    'tokens.c',
)
