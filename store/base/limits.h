/* The limits that the manual states. Input past one is refused. */
#pragma once

enum {
    LIMIT_COLUMNS = 16384,
    LIMIT_CELL_BYTES = 1 << 20,
    LIMIT_ROW_BYTES = 4 << 20,
    LIMIT_COLUMN_NAME_BYTES = 1024,
    LIMIT_NAME_BYTES = 255,       /* of a dataset or a tag */
    LIMIT_STORE_PATH_BYTES = 495, /* without links; SQLite takes 512 with /store.db-journal */
    LIMIT_KEY_COLUMNS = 16,
    LIMIT_SETTINGS_BYTES = 1 << 20,
    LIMIT_EXPANSION = 200,                 /* times its size that a packed file may unpack to, */
    LIMIT_UNPACKED_FREE_BYTES = 256 << 20, /* once that is more than this */
    LIMIT_ARCHIVE_FILES = 100000,
    LIMIT_WORKBOOK_TEXT_BYTES = 64 << 20, /* of its distinct strings */
    LIMIT_REPEATED_HOUR_BYTES = 64 << 20, /* of the rows in one, which wait to be told apart */
    LIMIT_FOOTER_BYTES = 64 << 20,        /* of a Parquet or Arrow file */
    LIMIT_PAGE_BYTES = 112 << 20,         /* of one page of a Parquet file */
    LIMIT_DICTIONARY_BYTES = 64 << 20,    /* of all dictionaries of an Arrow file at one time */
    LIMIT_PERIOD_CELLS = 12000000,        /* of one period whose median is taken */
    LIMIT_GAPS = 5000000,
    LIMIT_FILLED_ROWS = 50000000,
    LIMIT_SHAPED_CELLS = 1000000000, /* of what fill/ or wide/ gives */
};

#define LIMIT_JSON_DEPTH 64

/* Of one file that is saved into a mount. */
#define LIMIT_DROP_BYTES (256LL << 30)
