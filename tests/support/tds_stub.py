"""Enough of SQL Server's protocol (TDS 7.4) for a real driver to log in, query and insert.

It understands no SQL. It notes what it is sent, and answers any SELECT with its one table.
"""

import struct
from contextlib import suppress
from datetime import date

BATCH, RPC, REPLY, ATTENTION, LOGIN, PRELOGIN = 1, 3, 4, 6, 16, 18
COLLATION = bytes.fromhex("0904d00034")
LONG_NULL = b"\xff" * 8


def wide(text):
    return text.encode("utf-16-le")


def sized(data, size="<B"):
    return struct.pack(size, len(data)) + data


def name(text):
    return bytes([len(wide(text)) // 2]) + wide(text)


def done(status=0, token=0xFD):
    return struct.pack("<BHHQ", token, status, 0, 0)


def error(number, message):
    body = struct.pack("<IBBH", number, 1, 16, len(message)) + wide(message) + b"\0\0\1\0\0\0"
    return b"\xaa" + sized(body, "<H") + done(2)


def days(year, month, day):
    return (date(year, month, day).toordinal() - 1).to_bytes(3, "little")


def datetime2(day, ticks):
    """Ticks are tenths of a microsecond since midnight."""
    return ticks.to_bytes(5, "little") + days(*day)


def decimal(scaled):
    return bytes([scaled >= 0]) + abs(scaled).to_bytes(16, "little")


def long_text(text):
    return struct.pack("<Q", len(wide(text))) + sized(wide(text), "<I") + bytes(4)


# For each type: its description, how a value is spelled, and how a null is.
TYPES = {
    "datetimeoffset": (b"\x2b\7", lambda day, ticks, minutes:
                       sized(datetime2(day, ticks) + struct.pack("<h", minutes)), b"\0"),
    "datetime2": (b"\x2a\7", lambda *value: sized(datetime2(*value)), b"\0"),
    "datetime": (b"\x6f\x08", lambda *value: sized(struct.pack("<iI", *value)), b"\0"),
    "smalldatetime": (b"\x6f\x04", lambda *value: sized(struct.pack("<HH", *value)), b"\0"),
    "date": (b"\x28", lambda *day: sized(days(*day)), b"\0"),
    "decimal(38,10)": (b"\x6a\x11\x26\x0a", lambda scaled: sized(decimal(scaled)), b"\0"),
    "money": (b"\x6e\x08", lambda scaled: sized(struct.pack("<iI", *divmod(scaled, 2 ** 32))),
              b"\0"),
    "bigint": (b"\x26\x08", lambda value: sized(struct.pack("<q", value)), b"\0"),
    "float": (b"\x6d\x08", lambda value: sized(struct.pack("<d", value)), b"\0"),
    "real": (b"\x6d\x04", lambda value: sized(struct.pack("<f", value)), b"\0"),
    "nvarchar(max)": (b"\xe7\xff\xff" + COLLATION, long_text, LONG_NULL),
    "varchar(20)": (b"\xa7\x14\0" + COLLATION, lambda text: sized(text.encode("cp1252"), "<H"),
                    b"\xff\xff"),
}


def result(columns, rows):
    out = struct.pack("<BH", 0x81, len(columns))
    for title, kind in columns.items():
        out += struct.pack("<IH", 0, 1) + TYPES[kind][0] + name(title)
    for row in rows:
        out += b"\xd1"
        for kind, value in zip(columns.values(), row, strict=True):
            _, spell, null = TYPES[kind]
            out += null if value is None else spell(*value if type(value) is tuple else [value])
    return out


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        return self.data[self.at - size:self.at]

    def number(self, size):
        return int.from_bytes(self.take(size), "little")

    def long_value(self):
        if self.take(8) == LONG_NULL:
            return None
        return b"".join(iter(lambda: self.take(self.number(4)), b""))

    def parameter(self):
        """Its text, or None if it is null or an integer."""
        self.take(2 * self.number(1) + 1)
        kind = self.number(1)
        if kind == 0x26:
            self.take(1)
            self.take(self.number(1))
            return None
        width = {0xE7: 2, 0x63: 4}[kind]  # nvarchar and ntext
        most, null = self.number(width), 256 ** width - 1
        self.take(len(COLLATION))
        if most == 0xFFFF and width == 2:
            value = self.long_value()
        else:
            value = None if (size := self.number(width)) == null else self.take(size)
        return value if value is None else value.decode("utf-16-le")


class TdsStub:
    """`columns` is None while there is no table. `ending` follows the rows; None hangs up."""

    def __init__(self, password):
        self.password = password
        self.columns, self.rows, self.ending = None, [], done()
        self.refuses_inserts = False
        self.statements, self.values = [], []

    def log_in(self, message):
        offset, length = struct.unpack_from("<HH", message, 44)
        scrambled = (byte ^ 0xA5 for byte in message[offset:offset + 2 * length])
        if bytes(byte << 4 & 0xFF | byte >> 4 for byte in scrambled) != wide(self.password):
            return error(18456, "Login failed for user.")
        accepted = b"\1\x74\0\0\4" + name("Microsoft SQL Server") + b"\x10\0\0\0"
        return (b"\xe3" + sized(b"\7" + sized(COLLATION) + b"\0", "<H") +
                b"\xad" + sized(accepted, "<H") + done())

    def run_batch(self, sql):
        self.statements.append(sql)
        if not sql.startswith("SELECT"):
            return done()
        if self.columns is None:
            return error(208, "Invalid object name.")
        if sql.endswith("1 = 0"):
            return result(self.columns, []) + done()
        return result(self.columns, self.rows) + (self.ending or b"")

    def run_procedure(self, message):
        cursor = Cursor(message)
        cursor.take(6)  # sp_executesql by its number, and flags
        parameters = []
        while cursor.at < len(message):
            parameters.append(cursor.parameter())
        self.statements.append(parameters[0])
        self.values += parameters[2:]
        return error(2627, "Violation of PRIMARY KEY.") if self.refuses_inserts else done(0, 0xFE)

    def answer(self, kind, message):
        if kind == PRELOGIN:  # a version, and that there is no encryption
            return bytes.fromhex("00000b0006 0100110001 ff 100000000000 02")
        if kind == LOGIN:
            return self.log_in(message)
        if kind == ATTENTION:
            return done(0x20)
        body = message[struct.unpack_from("<I", message)[0]:]
        return self.run_procedure(body) if kind == RPC else self.run_batch(body.decode("utf-16-le"))

    def serve(self, connection):
        with connection, connection.makefile("rb") as incoming, suppress(OSError):
            message = b""
            while header := incoming.read(8):
                kind, last, size = struct.unpack_from(">BBH", header)
                message += incoming.read(size - 8)
                if not last & 1:
                    continue
                reply, message = self.answer(kind, message), b""
                hangs_up = self.ending is None and reply.startswith(b"\x81")
                for start in range(0, len(reply), 4000):
                    part, final = reply[start:start + 4000], start + 4000 >= len(reply)
                    connection.sendall(struct.pack(">BBHHBB", REPLY, final and not hangs_up,
                                                   len(part) + 8, 51, 0, 0) + part)
                if hangs_up:
                    return
