store_sources += files(
    'check.c',
    'date_order.c',
    'numbers.c',
)
