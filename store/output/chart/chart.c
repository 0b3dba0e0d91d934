/* Lays a sketch out as SVG: a heading, a legend, and a grid of panels over the same times. */
#include "store/output/chart/chart.h"

#include <math.h>

#include "store/base/file.h"
#include "store/output/chart/plot.h"
#include "store/table/unit.h"

/* In pixels. */
enum {
    PAGE_WIDTH = 1140,
    MARGIN = 16,
    LINE_HEIGHT = 18,
    CHARACTER_WIDTH = 7,
    DIGIT_WIDTH = 8,
    LABELS_LEFT = 76, /* at least */
    LABEL_GAP = 7,
    LABELS_RIGHT = 40,
    TITLE_HEIGHT = 28,
    LABELS_BELOW = 22,
    AREA_HEIGHT = 150,
    SMALL_AREA_HEIGHT = 90,
};

enum {
    LARGE_PANELS = 24, /* with more, they are small and stand side by side */
    SMALL_PANELS_ACROSS = 3,
    LEGEND_ENTRIES = 40,
    SERIES_NAME_LENGTH = 32,
    TITLE_LENGTH = 100,
};

static const char *const COLOURS[] = {
    "#1f6fb4", "#e8710a", "#24923b", "#d22d2d", "#8a55c0", "#8c564b",
    "#dd5fb0", "#a3a31a", "#12aabb", "#1b2a6b", "#f0b400", "#0b5d4e",
};
static const char OTHERS_COLOUR[] = "#bbb";

typedef struct {
    const Sketch *sketch;
    GString *svg;
    int top; /* of what is drawn next */
} Page;

/* XML cannot hold control characters, even escaped. */
static void append_escaped(GString *svg, const char *text, const char *end)
{
    for (; text < end; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character == '<' || character == '>' || character == '&')
            g_string_append_printf(svg, "&#%u;", character);
        else if (g_unichar_iscntrl(character) || character == 0xfffe || character == 0xffff)
            g_string_append_c(svg, ' ');
        else
            g_string_append_unichar(svg, character);
    }
}

/* A long name loses its middle, as names that start alike differ at the end. */
static void append_name(GString *svg, const char *name, long most)
{
    const char *end = name + strlen(name);
    if (g_utf8_strlen(name, -1) > most) {
        append_escaped(svg, name, g_utf8_offset_to_pointer(name, most / 2));
        g_string_append(svg, "…");
        name = g_utf8_offset_to_pointer(end, 1 - most / 2);
    }
    append_escaped(svg, name, end);
}

static void write_line(Page *page, const char *text)
{
    page->top += LINE_HEIGHT;
    g_string_append_printf(page->svg, "<text x=\"%d\" y=\"%d\">", MARGIN, page->top);
    append_escaped(page->svg, text, text + strlen(text));
    g_string_append(page->svg, "</text>\n");
}

static void write_title(Page *page, const char *title)
{
    g_autofree char *valid = g_utf8_make_valid(title, -1);
    page->top += LINE_HEIGHT;
    g_string_append_printf(page->svg,
                           "<text x=\"%d\" y=\"%d\" font-size=\"14\" font-weight=\"bold\">", MARGIN,
                           page->top);
    append_name(page->svg, valid, TITLE_LENGTH);
    g_string_append(page->svg, "</text>\n");
}

static void write_heading(Page *page)
{
    const Sketch *sketch = page->sketch;
    const TimeFormat *format = &sketch->schema->time;
    g_autofree char *from = time_axis_label(format, sketch->times.from);
    g_autofree char *to = time_axis_label(format, sketch->times.to - 1);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %s to %s", sketch->schema->time_name, from, to);
    if (format->zoned)
        g_string_append_printf(text, " (%s)", format->zone ? zone_name(format->zone) : "UTC");
    write_line(page, text->str);

    if (sketch->number_columns > sketch->panel_count) {
        g_string_printf(text, "The first %zu of %zu number columns. Choose others with columns/.",
                        sketch->panel_count, sketch->number_columns);
        write_line(page, text->str);
    }
}

static const char *series_colour(const Sketch *sketch, size_t series)
{
    const Trace *trace = sketch->traces->pdata[series];
    return trace->name ? COLOURS[series % G_N_ELEMENTS(COLOURS)] : OTHERS_COLOUR;
}

static const char *series_name(const Sketch *sketch, size_t series)
{
    const Trace *trace = sketch->traces->pdata[series];
    if (!trace->name)
        return "all other series";
    return *trace->name ? trace->name : "(empty)";
}

static void write_legend_entry(Page *page, size_t series, int *left)
{
    const char *name = series_name(page->sketch, series);
    int width = 34 + CHARACTER_WIDTH * (int)MIN(g_utf8_strlen(name, -1), SERIES_NAME_LENGTH);
    if (*left + width > PAGE_WIDTH - MARGIN) {
        *left = MARGIN;
        page->top += LINE_HEIGHT;
    }
    g_string_append_printf(page->svg,
                           "<rect x=\"%d\" y=\"%d\" width=\"14\" height=\"4\" fill=\"%s\"/>"
                           "<text x=\"%d\" y=\"%d\">",
                           *left, page->top - 6, series_colour(page->sketch, series), *left + 18,
                           page->top);
    append_name(page->svg, name, SERIES_NAME_LENGTH);
    g_string_append(page->svg, "</text>\n");
    *left += width;
}

static void write_legend(Page *page)
{
    const GPtrArray *traces = page->sketch->traces;
    bool has_others = !((const Trace *)traces->pdata[traces->len - 1])->name;
    size_t named = traces->len - has_others;
    int left = PAGE_WIDTH;
    for (size_t series = 0; series < MIN(named, LEGEND_ENTRIES); series++)
        write_legend_entry(page, series, &left);
    if (has_others)
        write_legend_entry(page, named, &left);

    if (named > LEGEND_ENTRIES) {
        g_autofree char *text = g_strdup_printf(
            "and %zu more. Point at a line for its name, or choose one with where/.",
            named - LEGEND_ENTRIES);
        write_line(page, text);
    }
}

typedef struct {
    Point point;
    size_t series;
} Peak;

/* Of the finite values of a panel; `low` is above `high` if there are none. */
typedef struct {
    bool filled;
    Peak low, high;
} Peaks;

static void peaks_add(Peaks *peaks, Point point, size_t series)
{
    peaks->filled = true;
    if (isfinite(point.value) && point.value < peaks->low.point.value)
        peaks->low = (Peak){point, series};
    if (isfinite(point.value) && point.value > peaks->high.point.value)
        peaks->high = (Peak){point, series};
}

static Peaks find_peaks(const Sketch *sketch, size_t panel)
{
    Peaks peaks = {.low.point.value = INFINITY, .high.point.value = -INFINITY};
    for (size_t series = 0; series < sketch->traces->len; series++) {
        const Bucket *line = sketch_line(sketch, sketch->traces->pdata[series], panel);
        for (const Bucket *bucket = line; bucket < line + sketch->bucket_count; bucket++) {
            if (bucket->state == BUCKET_FILLED) {
                peaks_add(&peaks, bucket->low, series);
                peaks_add(&peaks, bucket->high, series);
            }
        }
    }
    return peaks;
}

static void write_peak(const Page *page, const char *word, Peak peak)
{
    g_autofree char *time = time_axis_label(&page->sketch->schema->time, peak.point.time);
    g_string_append_printf(page->svg, "%s at %s", word, time);
    if (page->sketch->schema->key_count) {
        g_string_append(page->svg, " (");
        append_name(page->svg, series_name(page->sketch, peak.series), SERIES_NAME_LENGTH);
        g_string_append_c(page->svg, ')');
    }
}

/* Says where to look for a spike, which colours alone cannot among many series. */
static void write_peaks(const Page *page, const PlotArea *area, const Peaks *peaks)
{
    g_string_append_printf(page->svg, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\" fill=\"#777\">",
                           area->width, area->height + LABELS_BELOW + 12);
    write_peak(page, "lowest", peaks->low);
    write_peak(page, ", highest", peaks->high);
    g_string_append(page->svg, "</text>");
}

static void draw_axes(GString *svg, const PlotArea *area, const Ticks *times, const Ticks *values)
{
    g_autoptr(GString) grid = g_string_new(NULL);
    g_string_append(svg, "<g text-anchor=\"middle\">");
    for (const Tick *tick = times->ticks; tick < times->ticks + times->count; tick++) {
        int x = plot_x(area, tick->share);
        g_string_append_printf(grid, "M%d,0v%d", x, area->height + 4);
        int half = (int)strlen(tick->label) * DIGIT_WIDTH / 2;
        g_string_append_printf(svg, "<text x=\"%d\" y=\"%d\">%s</text>",
                               MIN(x, area->width + LABELS_RIGHT - half), area->height + 17,
                               tick->label);
    }
    g_string_append(svg, "</g><g text-anchor=\"end\">");
    for (const Tick *tick = values->ticks; tick < values->ticks + values->count; tick++) {
        int y = plot_y(area, tick->share);
        g_string_append_printf(grid, "M-4,%dh%d", y, area->width + 4);
        g_string_append_printf(svg, "<text x=\"%d\" y=\"%d\">%s</text>", -LABEL_GAP, y + 4,
                               tick->label);
    }
    g_string_append_printf(svg,
                           "</g><path d=\"%s\" stroke=\"#e4e4e4\"/>"
                           "<rect width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#999\"/>\n",
                           grid->str, area->width, area->height);
}

static void draw_series(const Page *page, const PlotArea *area, size_t panel, size_t series)
{
    const Sketch *sketch = page->sketch;
    g_autoptr(GString) strokes = g_string_new(NULL);
    g_autoptr(GString) dots = g_string_new(NULL);
    plot_line(area, sketch_line(sketch, sketch->traces->pdata[series], panel), sketch->bucket_count,
              strokes, dots);

    g_string_append_printf(page->svg, "<g stroke=\"%s\">", series_colour(sketch, series));
    if (sketch->schema->key_count) {
        g_string_append(page->svg, "<title>");
        append_name(page->svg, series_name(sketch, series), SERIES_NAME_LENGTH);
        g_string_append(page->svg, "</title>");
    }
    if (strokes->len)
        g_string_append_printf(page->svg, "<path d=\"%s\"/>", strokes->str);
    if (dots->len)
        g_string_append_printf(page->svg, "<path d=\"%s\" stroke-width=\"4\"/>", dots->str);
    g_string_append(page->svg, "</g>\n");
}

/* Sets the value axis of @area, and returns its ticks. */
static Ticks fit_values(PlotArea *area, const Peaks *peaks)
{
    double low = peaks->low.point.value, high = peaks->high.point.value;
    area->values = low <= high ? value_axis_around(low, high) : value_axis_around(0, 0);
    return peaks->filled ? value_axis_ticks(area->values, area->height / LINE_HEIGHT) : (Ticks){0};
}

/* The same for all panels, so that their times line up. */
static int value_labels_width(const Sketch *sketch, PlotArea area)
{
    int width = LABELS_LEFT;
    for (size_t panel = 0; panel < sketch->panel_count; panel++) {
        Peaks peaks = find_peaks(sketch, panel);
        Ticks values = fit_values(&area, &peaks);
        for (size_t i = 0; i < values.count; i++)
            width = MAX(width, (int)strlen(values.ticks[i].label) * DIGIT_WIDTH + LABEL_GAP);
    }
    return width;
}

static void draw_panel(const Page *page, size_t panel, int left, PlotArea area, const Ticks *times)
{
    const Sketch *sketch = page->sketch;
    Peaks peaks = find_peaks(sketch, panel);
    Ticks values = fit_values(&area, &peaks);

    g_string_append_printf(page->svg,
                           "<g transform=\"translate(%d.5 %d.5)\">"
                           "<text y=\"-7\" font-weight=\"bold\">",
                           left, page->top + TITLE_HEIGHT);
    const Column *column = &sketch->schema->columns[sketch->columns[panel]];
    const char *unit = column_unit(column);
    g_autofree char *name =
        unit ? g_strdup_printf("%s (%s)", column->name, unit) : g_strdup(column->name);
    append_name(page->svg, name, MIN(area.width / CHARACTER_WIDTH, TITLE_LENGTH));
    g_string_append_printf(page->svg, "%s</text>", peaks.filled ? "" : " (no values)");
    draw_axes(page->svg, &area, times, &values);
    if (peaks.low.point.value < peaks.high.point.value && sketch->panel_count <= LARGE_PANELS)
        write_peaks(page, &area, &peaks);

    /* Last to first, so that the band of all other series lies behind. */
    g_string_append(page->svg, "<g fill=\"none\">");
    for (size_t series = sketch->traces->len; series > 0; series--)
        draw_series(page, &area, panel, series - 1);
    g_string_append(page->svg, "</g></g>\n");
}

static void draw_panels(Page *page)
{
    const Sketch *sketch = page->sketch;
    bool small = sketch->panel_count > LARGE_PANELS;
    int across = small ? SMALL_PANELS_ACROSS : 1, width = PAGE_WIDTH / across;
    PlotArea area = {
        .height = small ? SMALL_AREA_HEIGHT : AREA_HEIGHT,
        .times = sketch->times,
    };
    int labels = value_labels_width(sketch, area);
    area.width = width - labels - LABELS_RIGHT;
    Ticks times =
        time_axis_ticks(sketch->times, &sketch->schema->time, area.width / CHARACTER_WIDTH);

    for (size_t panel = 0; panel < sketch->panel_count; panel++) {
        int place = (int)panel % across;
        draw_panel(page, panel, place * width + labels, area, &times);
        if (place == across - 1 || panel == sketch->panel_count - 1)
            page->top += TITLE_HEIGHT + area.height + LABELS_BELOW + (small ? 0 : LINE_HEIGHT);
    }
}

static void draw_page(Page *page)
{
    const Sketch *sketch = page->sketch;
    if (!sketch->schema->time_name) {
        write_line(page, "Nothing to chart: this table has no time column.");
    } else if (!sketch->panel_count) {
        write_line(page, "Nothing to chart: there is no number column.");
    } else if (!sketch->traces->len) {
        write_line(page, "Nothing to chart: there are no rows.");
    } else {
        write_heading(page);
        if (sketch->schema->key_count)
            write_legend(page);
        draw_panels(page);
    }
}

static char *draw_document(const Sketch *sketch, const char *title)
{
    g_autoptr(GString) body = g_string_new(NULL);
    Page page = {.sketch = sketch, .svg = body, .top = MARGIN / 2};
    write_title(&page, title);
    draw_page(&page);
    int height = page.top + MARGIN;
    return g_strdup_printf(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
        "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#333\" "
        "stroke-linecap=\"round\" stroke-linejoin=\"round\">\n"
        "<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n%s</svg>\n",
        PAGE_WIDTH, height, PAGE_WIDTH, height, PAGE_WIDTH, height, body->str);
}

bool chart_write_source(Source *source, const char *title, int fd, GError **error)
{
    g_autoptr(Sketch) sketch = sketch_read(source, error);
    if (!sketch)
        return false;

    /* The limits on panels, lines and names leave room for several buckets in every line. */
    for (;; sketch_coarsen(sketch)) {
        g_assert(sketch->bucket_count > 1);
        g_autofree char *document = draw_document(sketch, title);
        size_t size = strlen(document);
        if (size < CHART_BYTES_MAX)
            return file_write(fd, document, size, error);
    }
}
