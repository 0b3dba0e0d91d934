/* What every dataset has, and the README that says so. */
#include "fs/tree/fixed_names.h"

const FixedName FIXED_NAMES[] = {
    {NODE_ROOT, "README.txt", NODE_README, 0},
    {NODE_DATASET, "at", NODE_AT, 0},
    {NODE_DATASET, SETTINGS_NAME, NODE_SETTINGS, 0},
    {NODE_DATASET, "edit", NODE_EDIT, 0},
    {NODE_DATASET, "latest", NODE_LINK, 0},
    {NODE_DATASET, "log.csv", NODE_LOG, 0},
    {NODE_DATASET, "rejected", NODE_REJECTED, 0},
    {NODE_DATASET, "reports", NODE_REPORTS, 0},
    {NODE_DATASET, "tags", NODE_TAGS, 0},
    {NODE_DATASET, "updates", NODE_DROP_FOLDER, MODE_UPDATE},
    {NODE_DATASET, "versions", NODE_VERSIONS, 0},
    {NODE_VERSION, "data.csv", NODE_DATA, 0},
    {NODE_VERSION, "info.json", NODE_INFO, 0},
    {NODE_DROP_FOLDER, "delete", NODE_DROP_FOLDER, MODE_DELETE},
    {NODE_DROP_FOLDER, "insert", NODE_DROP_FOLDER, MODE_INSERT},
    {NODE_DROP_FOLDER, "merge", NODE_DROP_FOLDER, MODE_MERGE},
    {NODE_DROP_FOLDER, "new", NODE_DROP_FOLDER, MODE_NEW},
    {NODE_DROP_FOLDER, "replace", NODE_REPLACE, 0},
    {NODE_REPLACE, "all", NODE_DROP_FOLDER, MODE_REPLACE},
    {0},
};

const char README_TEXT[] =
    "seriesfs: versioned time-series datasets\n"
    "\n"
    "mkdir NAME makes a dataset. Save a CSV, xlsx, Parquet or JSON file into its\n"
    "updates/ folder, and that is the next version. Earlier versions never change.\n"
    "\n"
    "status.csv                  each dataset's newest time, and what is late or refused\n"
    "NAME/\n"
    "  latest/data.csv           the newest version\n"
    "  versions/N/               every version: data.csv and info.json\n"
    "  tags/TAG                  name a version: ln -s ../versions/3 tags/final\n"
    "  at/2024-03-01/            the version that was newest at that time (UTC)\n"
    "  reports/                  the newest as Parquet, xlsx, a chart and summaries\n"
    "  log.csv                   every delivery and command, and how it ended\n"
    "  dataset.ini               description and settings; edit and save it\n"
    "  edit/data.xlsx            the newest version: open it, change cells, and press Save\n"
    "  updates/                  adds rows, and replaces those with the same time and keys\n"
    "    merge/                  writes only the filled cells; takes new columns\n"
    "    insert/                 only fills gaps, and refuses to replace a value\n"
    "    new/                    adds the rows whose keys are not stored, and leaves the rest\n"
    "    delete/                 removes the rows that the file names\n"
    "    replace/all/            the file becomes the whole dataset\n"
    "    replace/FROM..TO/       the file becomes that interval; TO is not included\n"
    "    where/COLUMN/VALUE/     touches only that series; a mode may follow, as in\n"
    "                            where/station/A/replace/2021-01/\n"
    "    columns/a,b/            touches only those columns; a mode may follow\n"
    "  rejected/                 refused files, each with its reason in FILE.error.txt\n"
    "\n"
    "Below any version, these are found by name but not listed:\n"
    "  folders  range/2024-03/  columns/a,b/  where/COLUMN/A,B/  where/COLUMN/30../\n"
    "           except/COLUMN/A,B/  every/1h/  agg/min,max/  fill/previous/\n"
    "           head/N/  tail/N/  wide/  since/N/  release/first/  release/2d/\n"
    "  files    data.parquet  data.arrow  data.xlsx  chart.svg\n"
    "           columns.csv  changes.csv  history.csv  gaps.csv\n"
    "  example  latest/range/2024-03/columns/load/every/1h/data.csv\n"
    "\n"
    "seriesfs --help lists the commands.\n";

bool fixed_name_is_in(const FixedName *fixed, const Node *folder)
{
    return fixed->folder == folder->kind &&
           (folder->kind != NODE_DROP_FOLDER || folder->mode == MODE_UPDATE);
}

GStrv report_names(Store *store, int64_t dataset, GError **error)
{
    g_autoptr(Dataset) loaded = dataset_load(store, dataset, error);
    if (!loaded || !loaded->head)
        return loaded ? g_new0(char *, 1) : NULL;
    g_autoptr(Version) version = version_load(store, dataset, loaded->head, error);
    return version ? computed_report_names(version) : NULL;
}
