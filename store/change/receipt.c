/*
 * The memo is "SIZE DIGEST MTIME", with - for no mtime, which is all that 0.1.0 wrote. Then follow
 * the other fields as decimal numbers, and last "@TIME", by which the oldest are found.
 */
#include "store/change/receipt.h"

#include <inttypes.h>

#include "store/db/memo_age.h"
#include "store/input/syntax/time_syntax.h"
#include "store/select/selector.h"

#define REVERTS_MEMO "reverts"

enum {
    WORD_SIZE,
    WORD_DIGEST,
    WORD_MTIME,
    WORD_WHOLE_STEPS,
    WORD_HAS_GROWN,
    WORD_REVERTS,
    WORD_LOGGED_SKIP,
    WORD_OFFSET,
    WORD_LINE,
    WORD_DATE_ORDER,
    WORD_DECIMAL_MARK,
    WORD_TEXT_SIZE,
    WORD_TEXT_DIGEST,
    WORD_START,
    WORD_LAST_LINE,
    WORD_LINES,
    WORD_IS_FINISHED,
    WORD_HAS_UNITS,
    WORD_COUNT,
};

static int conditions_compare(const void *a, const void *b)
{
    return strcmp(((const Condition *)a)->column, ((const Condition *)b)->column);
}

static int names_compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* where/site/A/where/depth/5 is the same folder as where/depth/5/where/site/A. */
static char *scope_print_sorted(const Selection *scope)
{
    g_auto(Selection) sorted = selection_all();
    for (size_t i = 0; i < scope->conditions->len; i++) {
        const Condition *condition = &g_array_index(scope->conditions, Condition, i);
        conditions_add(sorted.conditions, condition->column, condition->value);
    }
    g_array_sort(sorted.conditions, conditions_compare);
    if (scope->columns) {
        sorted.columns = g_ptr_array_new_with_free_func(g_free);
        for (size_t i = 0; i < scope->columns->len; i++)
            g_ptr_array_add(sorted.columns, g_strdup(scope->columns->pdata[i]));
        g_ptr_array_sort(sorted.columns, names_compare);
    }
    return selection_print_scope(&sorted);
}

char *receipt_name(const Change *change)
{
    g_autofree char *scope = change->scope ? scope_print_sorted(change->scope) : g_strdup("");
    return g_strconcat(RECEIPT_PREFIX, scope, *scope ? "/" : "", mode_name(change->mode), "/",
                       change->interval ?: "", "/", change->input_name, NULL);
}

static int64_t decimal(const char *word)
{
    return g_ascii_strtoll(word, NULL, 10);
}

Receipt receipt_parse(const char *memo)
{
    Receipt receipt = {0};
    const char *mark = memo ? strstr(memo, RECEIPT_MARK) : NULL;
    g_autofree char *unmarked = mark ? g_strndup(memo, mark - memo) : g_strdup(memo ?: "");
    g_auto(GStrv) words = g_strsplit(unmarked, " ", -1);
    if (g_strv_length(words) <= WORD_MTIME)
        return receipt;
    const char *at = strchr(unmarked, '@');
    receipt.written_at = at ? MAX(decimal(at + 1), 0) : 0;
    receipt.bytes.size = MAX(decimal(words[WORD_SIZE]), 0);
    receipt.bytes.digest = g_ascii_strtoull(words[WORD_DIGEST], NULL, 16);
    const char *point = strchr(words[WORD_MTIME], '.');
    receipt.has_mtime = point != NULL;
    if (point)
        receipt.mtime = (struct timespec){decimal(words[WORD_MTIME]), decimal(point + 1)};
    if (g_strv_length(words) < WORD_COUNT)
        return receipt;
    receipt.bytes.whole_steps = g_ascii_strtoull(words[WORD_WHOLE_STEPS], NULL, 10);
    receipt.has_grown = decimal(words[WORD_HAS_GROWN]);
    receipt.reverts = decimal(words[WORD_REVERTS]);
    receipt.logged_skip = (unsigned)decimal(words[WORD_LOGGED_SKIP]);
    receipt.bookmark = (Bookmark){
        .offset = decimal(words[WORD_OFFSET]),
        .line = decimal(words[WORD_LINE]),
        .date_order = (int)decimal(words[WORD_DATE_ORDER]),
        .decimal_mark = (char)decimal(words[WORD_DECIMAL_MARK]),
        .has_units = decimal(words[WORD_HAS_UNITS]),
        .text = {decimal(words[WORD_TEXT_SIZE]),
                 g_ascii_strtoull(words[WORD_TEXT_DIGEST], NULL, 10)},
        .shape = {g_ascii_strtoull(words[WORD_START], NULL, 10),
                  g_ascii_strtoull(words[WORD_LAST_LINE], NULL, 10), decimal(words[WORD_LINES]),
                  decimal(words[WORD_IS_FINISHED])},
    };
    return receipt;
}

bool receipt_load(Store *store, int64_t dataset, const char *name, Receipt *receipt, GError **error)
{
    g_autofree char *memo = NULL;
    bool is_read = memo_get(store, dataset, name, &memo, error);
    *receipt = receipt_parse(memo);
    return is_read;
}

bool receipt_load_fetched(Store *store, int64_t dataset, const char *name, Receipt *receipt,
                          GError **error)
{
    g_autofree char *fetched =
        g_strconcat(FETCHED_RECEIPT_PREFIX, name + strlen(RECEIPT_PREFIX), NULL);
    return receipt_load(store, dataset, fetched, receipt, error);
}

bool receipt_is_plausible(const Receipt *receipt)
{
    const Bookmark *bookmark = &receipt->bookmark;
    const int64_t counts[] = {receipt->bytes.size, bookmark->offset, bookmark->line,
                              bookmark->text.size, bookmark->shape.lines};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i] < 0 || counts[i] > INT64_MAX / 2)
            return false;
    return receipt->bytes.size > 0 && bookmark->date_order >= 0 &&
           bookmark->date_order < ORDER_COUNT &&
           (!bookmark->decimal_mark || strchr(".,", bookmark->decimal_mark));
}

static char *bookmark_print(const Bookmark *bookmark)
{
    const TextShape *shape = &bookmark->shape;
    return g_strdup_printf("%" PRId64 " %" PRId64 " %d %d %" PRId64 " %" PRIu64 " %" PRIu64
                           " %" PRIu64 " %" PRId64 " %d %d",
                           bookmark->offset, bookmark->line, bookmark->date_order,
                           bookmark->decimal_mark, bookmark->text.size, bookmark->text.digest,
                           shape->start, shape->last_line, shape->lines, shape->is_finished,
                           bookmark->has_units);
}

char *receipt_print(const Receipt *receipt)
{
    Receipt dated = *receipt;
    dated.written_at = g_get_real_time();
    return receipt_print_dated(&dated);
}

char *receipt_print_dated(const Receipt *receipt)
{
    g_autofree char *bookmark = bookmark_print(&receipt->bookmark);
    g_autofree char *mtime =
        receipt->has_mtime
            ? g_strdup_printf("%jd.%09ld", (intmax_t)receipt->mtime.tv_sec, receipt->mtime.tv_nsec)
            : g_strdup("-");
    return g_strdup_printf(
        "%" PRId64 " %016" PRIx64 " %s %" PRIu64 " %d %" PRId64 " %u %s @%" PRId64,
        receipt->bytes.size, receipt->bytes.digest, mtime, receipt->bytes.whole_steps,
        receipt->has_grown, receipt->reverts, receipt->logged_skip, bookmark, receipt->written_at);
}

bool receipts_count_reverts(Store *store, int64_t dataset, int64_t *reverts, GError **error)
{
    g_autofree char *memo = NULL;
    bool is_read = memo_get(store, dataset, REVERTS_MEMO, &memo, error);
    *reverts = memo ? decimal(memo) : 0;
    return is_read;
}

bool receipts_forget(Store *store, int64_t dataset, GError **error)
{
    int64_t reverts;
    if (!receipts_count_reverts(store, dataset, &reverts, error))
        return false;
    g_autofree char *memo = g_strdup_printf("%" PRId64, reverts + 1);
    return memo_set(store, dataset, REVERTS_MEMO, memo, error);
}

bool receipts_inherit(Draft *clone, const Dataset *model, GError **error)
{
    g_autofree char *reverts = NULL;
    if (!memo_get(clone->store, model->id, REVERTS_MEMO, &reverts, error))
        return false;
    draft_memo_set(clone, REVERTS_MEMO, reverts);
    return memos_load(clone->store, model->id, RECEIPT_PREFIX, clone->memos, error);
}

bool receipts_trim(Store *store, int64_t dataset, int64_t count, GError **error)
{
    return memos_keep_newest(store, dataset, RECEIPT_PREFIX, count, error);
}
