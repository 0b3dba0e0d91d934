store_sources += files(
    'earlier_rows.c',
    'intake.c',
    'key_roles.c',
    'mode.c',
    'panel.c',
    'plan.c',
    'trace.c',
    'repeats_advice.c',
    'row_groups.c',
)
