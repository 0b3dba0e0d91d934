/* Turns one line of a sketch into the data of SVG paths. */
#pragma once

#include "store/output/chart/axis.h"
#include "store/output/chart/sketch.h"

/* The area that a panel's lines are drawn in, with the origin at its top left. */
typedef struct {
    int width, height;
    Interval times;
    ValueAxis values;
} PlotArea;

int plot_x(const PlotArea *area, double share);
int plot_y(const PlotArea *area, double share);

/* Appends to @strokes, which break at each gap. A value between two gaps goes to @dots instead. */
void plot_line(const PlotArea *area, const Bucket *line, size_t bucket_count, GString *strokes,
               GString *dots);
