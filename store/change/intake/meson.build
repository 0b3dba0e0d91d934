store_sources += files(
    'delivery.c',
    'earlier_rows.c',
    'intake.c',
    'key_roles.c',
    'mode.c',
    'panel.c',
    'plan.c',
    'repeats_advice.c',
    'row_groups.c',
    'scope.c',
    'scope_aliases.c',
    'sent_input.c',
)
