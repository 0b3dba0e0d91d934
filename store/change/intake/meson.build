store_sources += files(
    'earlier_rows.c',
    'intake.c',
    'mode.c',
    'panel.c',
    'plan.c',
)
