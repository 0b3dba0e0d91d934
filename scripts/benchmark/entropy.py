"""Estimates the information in a file, for a store that takes each column by itself."""

import numpy as np
import polars as pl

from benchmark.generate import Array
from benchmark.shapes import Shape

LEADING_BITS = 8  # of a number; the bits below them count as noise
FLOAT_BITS = 53
TOKEN = r'[0-9]+|[^0-9/,"]+'


def symbol_bits(symbols: pl.Series) -> float:
    """What coding each by how often it occurs would take."""
    counts = symbols.value_counts(name="rows")["rows"].to_numpy()
    return float(-(counts * np.log2(counts / len(symbols))).sum())


def number_bits(numbers: Array, are_whole: bool = True) -> float:
    fractions, exponents = np.frexp(numbers)
    leading = np.ldexp(np.trunc(np.ldexp(fractions, LEADING_BITS)), exponents - LEADING_BITS)
    lengths = exponents if are_whole else np.full(len(numbers), FLOAT_BITS)
    return symbol_bits(pl.Series(leading)) + float((lengths - LEADING_BITS).clip(0).sum())


def integer_bits(integers: pl.Series) -> float:
    """The values or their steps, whichever take fewer."""
    values = integers.drop_nulls().to_numpy()
    values = values // (np.gcd.reduce(values) or 1)
    return min(number_bits(values), number_bits(np.diff(values)))


def text_bits(cells: pl.Series) -> float:
    """Texts are cut at numbers and separators, and the pieces in each place make a column."""
    tokens = cells.str.extract_all(TOKEN)
    places = (tokens.list.get(place, null_on_oob=True).drop_nulls()
              for place in range(tokens.list.len().to_numpy().max()))
    return sum(column_bits(place) if place.str.contains("^[0-9]+$").all() else symbol_bits(place)
               for place in places)


def column_bits(cells: pl.Series) -> float:
    filled = cells.drop_nulls()
    numbers = filled.cast(pl.Float64, strict=False)
    if numbers.has_nulls():
        bits = min(symbol_bits(filled) if filled.n_unique() < len(filled) / 2 else np.inf,
                   text_bits(filled))
    elif (decimals := filled.str.extract(r"\.(.*)").str.len_bytes().fill_null(0)).n_unique() > 1:
        bits = number_bits(numbers.to_numpy(), are_whole=False)
    else:
        bits = integer_bits((numbers * 10 ** decimals[0]).round().cast(pl.Int64))
    return bits + symbol_bits(cells.is_null())


def estimate_mb(shape: Shape) -> float:
    """Rows go series by series, so that steps are within one, and the keys take no room."""
    cells = shape.cells().sort(*shape.keys, shape.time)
    times = cells[shape.time].str.to_datetime(time_unit="ms").cast(pl.Int64)
    columns = cells.drop(shape.identity).iter_columns()
    return (integer_bits(times) + sum(map(column_bits, columns))) / 8e6
