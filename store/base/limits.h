/* The limits that the manual states. Input past one is refused. */
#pragma once

enum {
    LIMIT_COLUMNS = 16384,
    LIMIT_CELL_BYTES = 1 << 20,
    LIMIT_ROW_BYTES = 4 << 20,
    LIMIT_COLUMN_NAME_BYTES = 1024,
    LIMIT_NAME_BYTES = 255, /* of a dataset or a tag */
    LIMIT_KEY_COLUMNS = 16,
    LIMIT_SETTINGS_BYTES = 1 << 20,
};

/* Of one file that is saved into a mount. */
#define LIMIT_DROP_BYTES (256LL << 30)
