/* A line visits the two extremes of each bucket in their order, in whole pixels. */
#include "store/output/chart/plot.h"

#include <math.h>

/* One missing row in a regular series doubles the step, and must count as a gap. */
static const double GAP_STEPS = 1.75;

int plot_x(const PlotArea *area, double share)
{
    return (int)lround(share * area->width);
}

int plot_y(const PlotArea *area, double share)
{
    return (int)lround((1 - share) * area->height);
}

static int compare_steps(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* The upper quartile of the times from one value to the next, as sampled between buckets. */
static double usual_step(const Bucket *line, size_t bucket_count)
{
    g_autofree uint64_t *steps = g_new(uint64_t, bucket_count);
    size_t count = 0;
    const Bucket *previous = NULL;
    for (const Bucket *bucket = line; bucket < line + bucket_count; bucket++) {
        if (bucket->state != BUCKET_FILLED)
            continue;
        if (previous)
            steps[count++] = ticks_between(previous->last_time, bucket->first_time);
        previous = bucket;
    }
    if (!count)
        return 0;
    qsort(steps, count, sizeof *steps, compare_steps);
    size_t upper_quartile = (count - 1) * 3 / 4;
    return (double)steps[upper_quartile];
}

typedef struct {
    const PlotArea *area;
    GString *strokes, *dots;
    size_t points; /* in the stroke so far; the first is held back, as it may be a dot */
    int x, y;
} Pen;

static int pen_x(const Pen *pen, int64_t time)
{
    return plot_x(pen->area, time_axis_share(pen->area->times, time));
}

static void pen_visit(Pen *pen, int x, double value)
{
    int y = plot_y(pen->area, value_axis_share(pen->area->values, value));
    if (pen->points && x == pen->x && y == pen->y)
        return;
    if (pen->points == 1)
        g_string_append_printf(pen->strokes, "M%d,%dL%d,%d", pen->x, pen->y, x, y);
    else if (pen->points)
        g_string_append_printf(pen->strokes, " %d,%d", x, y);
    pen->points++;
    pen->x = x;
    pen->y = y;
}

/* A bucket of a pixel or less is drawn upright, or a noisy line would have slits like gaps. */
static void pen_cross(Pen *pen, const Bucket *bucket)
{
    int left = pen_x(pen, bucket->first_time);
    bool upright = pen_x(pen, bucket->last_time) <= left + 1;
    bool rises = bucket->low.time <= bucket->high.time;
    Point points[] = {rises ? bucket->low : bucket->high, rises ? bucket->high : bucket->low};
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
        pen_visit(pen, upright ? left : pen_x(pen, points[i].time), points[i].value);
}

static void pen_lift(Pen *pen)
{
    if (pen->points == 1)
        g_string_append_printf(pen->dots, "M%d,%dh0", pen->x, pen->y);
    pen->points = 0;
}

void plot_line(const PlotArea *area, const Bucket *line, size_t bucket_count, GString *strokes,
               GString *dots)
{
    Pen pen = {.area = area, .strokes = strokes, .dots = dots};
    double gap = GAP_STEPS * usual_step(line, bucket_count);
    const Bucket *previous = NULL;
    for (const Bucket *bucket = line; bucket < line + bucket_count; bucket++) {
        if (bucket->state == BUCKET_BLANK)
            pen_lift(&pen);
        if (bucket->state != BUCKET_FILLED)
            continue;
        if (previous && bucket > previous + 1 &&
            (double)ticks_between(previous->last_time, bucket->first_time) > gap)
            pen_lift(&pen);
        pen_cross(&pen, bucket);
        previous = bucket;
    }
    pen_lift(&pen);
}
