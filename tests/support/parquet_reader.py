"""Reads flat Parquet files by the format's specification, since Debian 12 packages no reader."""

import ctypes
import io
import struct
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from itertools import accumulate

import pandas

BOOLEAN, INT64, DOUBLE, BYTE_ARRAY = 0, 2, 5, 6
PLAIN, DELTA, DICTIONARY = 0, 5, 8
STRING, DECIMAL, TIMESTAMP = 1, 5, 8


class Stream(io.BytesIO):
    def varint(self):
        number = shift = 0
        while (byte := self.read(1)[0]) & 128:
            number, shift = number | (byte & 127) << shift, shift + 7
        return number | byte << shift

    def signed(self):
        number = self.varint()
        return number >> 1 ^ -(number & 1)

    def number(self, size):
        return int.from_bytes(self.read(size), "little")

    def thrift(self, kind=12):
        """A value in Thrift's compact protocol. A struct is a dict by field id."""
        if kind in (1, 2):
            return kind == 1
        if kind in (4, 5, 6):
            return self.signed()
        if kind == 8:
            return self.read(self.varint())
        if kind == 9:
            size, kind = divmod(self.number(1), 16)
            return [self.thrift(kind) for _ in range(self.varint() if size == 15 else size)]
        assert kind == 12
        fields, field = {}, 0
        while head := self.number(1):
            field = field + head // 16 if head // 16 else self.signed()
            fields[field] = self.thrift(head % 16)
        return fields

    def packed(self, width, count):
        groups = [self.number(width) for _ in range(count // 8)]
        return [group >> at * width & (1 << width) - 1 for group in groups for at in range(8)]

    def runs(self, width, count):
        values = []
        while len(values) < count:
            size, is_packed = divmod(self.varint(), 2)
            values += (self.packed(width, 8 * size) if is_packed
                       else [self.number((width + 7) // 8)] * size)
        return values[:count]

    def deltas(self):
        block, parts, count, steps = self.varint(), self.varint(), self.varint(), [self.signed()]
        while len(steps) < count:
            least = self.signed()
            for width in self.read(parts):
                if len(steps) < count:
                    steps += [least + step for step in self.packed(width, block // parts)]
        return [(total + 2**63) % 2**64 - 2**63 for total in accumulate(steps[:count])]

    def plain(self, element, count):
        if element[1] == BOOLEAN:
            return self.packed(1, count + 7)[:count]
        if element[1] in (INT64, DOUBLE):
            code = "q" if element[1] == INT64 else "d"
            return struct.unpack(f"<{count}{code}", self.read(8 * count))
        return [self.read(self.number(4) if element[1] == BYTE_ARRAY else element[2])
                for _ in range(count)]


def decompress(data, size):
    out, length = ctypes.create_string_buffer(size), ctypes.c_size_t
    assert ctypes.CDLL("libzstd.so.1").ZSTD_decompress(
        out, length(size), data, length(len(data))) == size
    return out.raw


def read_chunk(file, element, chunk):
    file.seek(chunk.get(11, chunk[9]))
    values, words = [], None
    while len(values) < chunk[5]:
        header = file.thrift()
        stored = file.read(header[3])
        page = Stream(decompress(stored, header[2]) if chunk[4] else stored)
        if 7 in header:
            words = page.plain(element, header[7][1])
            continue
        count, encoding = header[5][1], header[5][2]
        present = Stream(page.read(page.number(4))).runs(1, count) if element[3] else [1] * count
        if encoding == DICTIONARY:
            filled = (words[index] for index in page.runs(page.number(1), sum(present)))
        else:
            assert encoding in (PLAIN, DELTA)
            filled = iter(page.deltas() if encoding else page.plain(element, sum(present)))
        values += [next(filled) if is_there else None for is_there in present]
    return values


def logical_type(element):
    """Its name, as pyarrow prints it, and what makes a value of a stored one."""
    logical = element.get(10, {})
    if STRING in logical:
        return "string", bytes.decode
    if DECIMAL in logical:
        scale, digits = logical[DECIMAL][1], logical[DECIMAL][2]
        return (f"decimal128({digits}, {scale})",
                lambda raw: Decimal(f"{int.from_bytes(raw, 'big', signed=True)}e-{scale}"))
    if TIMESTAMP in logical:
        zone = timezone.utc if logical[TIMESTAMP][1] else None
        ending = ", tz=UTC]" if zone else "]"
        if 3 in logical[TIMESTAMP][2]:
            return "timestamp[ns" + ending, lambda ticks: pandas.Timestamp(ticks, tz=zone)
        epoch = datetime(1970, 1, 1, tzinfo=zone)
        return "timestamp[us" + ending, lambda ticks: epoch + timedelta(microseconds=ticks)
    return {BOOLEAN: ("bool", bool), INT64: ("int64", int), DOUBLE: ("double", float)}[element[1]]


def read_parquet(path):
    """The types and the values of its columns, each by name."""
    data = path.read_bytes()
    assert data[:4] == data[-4:] == b"PAR1"
    file = Stream(data)
    file.seek(len(data) - 8 - int.from_bytes(data[-8:-4], "little"))
    footer, types, columns = file.thrift(), {}, {}
    for place, element in enumerate(footer[2][1:]):
        name = element[4].decode()
        types[name], convert = logical_type(element)
        columns[name] = [None if value is None else convert(value) for group in footer[4]
                         for value in read_chunk(file, element, group[1][place][3])]
        assert len(columns[name]) == footer[3]
    return types, columns
