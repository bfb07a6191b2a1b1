"""One shard of a MindRecord file.

It is a JSON header and then pages of a fixed size. The arrays and bytes of a row lie in a blob page, and its other
fields, as MessagePack, in a raw page. An SQLite file beside it says where each row is.
"""

from __future__ import annotations

import contextlib
import json
import os
import pathlib
import sqlite3
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

Schema = dict[str, dict[str, Any]]
Row = dict[str, Any]
_PLACES = "ROW_ID PAGE_ID_RAW PAGE_OFFSET_RAW PAGE_OFFSET_RAW_END ROW_GROUP_ID PAGE_ID_BLOB PAGE_OFFSET_BLOB".split()
_PLACES.append("PAGE_OFFSET_BLOB_END")
_SQL_TYPES = {"string": "TEXT", "int32": "INTEGER", "int64": "INTEGER", "float32": "NUMERIC", "float64": "NUMERIC"}
_NUMBERS = dict(zip(range(0xCA, 0xD4), "fdBHIQbhiq"))  # MessagePack's markers, with their formats for `struct`
_LENGTHS = {0xD9: "B", 0xDA: "H", 0xDB: "I", 0xDE: "H"}


def blob_fields(schema: Schema) -> list[str]:
    return sorted(name for name, column in schema.items() if "shape" in column or column["type"] == "bytes")


def _packed(value: Any) -> bytes:
    if isinstance(value, dict):
        return struct.pack(">BH", 0xDE, len(value)) + b"".join(_packed(part) for pair in value.items() for part in pair)
    if isinstance(value, str):
        return struct.pack(">BI", 0xDB, len(value.encode())) + value.encode()
    return struct.pack(">Bd", 0xCB, value) if isinstance(value, float) else struct.pack(">Bq", 0xD3, value)


def _unpacked(stream: Iterator[int]) -> Any:
    def read(code: str) -> Any:
        return struct.unpack(f">{code}", bytes(next(stream) for _ in range(struct.calcsize(f">{code}"))))[0]

    marker = next(stream)
    if marker in _NUMBERS:
        return read(_NUMBERS[marker])
    if marker < 0x80 or marker >= 0xE0:
        return marker - 0x100 * (marker >= 0xE0)
    is_map = marker < 0x90 or marker == 0xDE
    length = read(_LENGTHS[marker]) if marker in _LENGTHS else marker & (0x0F if is_map else 0x1F)
    return {_unpacked(stream): _unpacked(stream) for _ in range(length)} if is_map else read(f"{length}s").decode()


def _narrowed(values: Any) -> bytes:
    """Integers, each in 1, 2, 4 or 8 bytes: their count, two bits for the width of each, and then themselves."""
    numbers = values.astype("<i8").ravel()
    codes = np.searchsorted([1 << 7, 1 << 15, 1 << 31], np.maximum(numbers, ~numbers), side="right")
    widths = np.packbits(np.stack(np.divmod(codes, 2), axis=1).ravel()).tobytes()
    digits = numbers.view(np.uint8).reshape(-1, 8)[np.arange(8) < (1 << codes)[:, None]]
    return struct.pack(">I", len(numbers)) + widths + digits.tobytes()


def _widened(data: bytes) -> Any:
    count = int.from_bytes(data[:4], "big")
    bits = np.unpackbits(np.frombuffer(data, np.uint8, (count + 3) // 4, offset=4))[: 2 * count].astype(np.int64)
    sizes, digits = 1 << (2 * bits[::2] + bits[1::2]), np.zeros((count, 8), np.uint8)
    digits[np.arange(8) < sizes[:, None]] = np.frombuffer(data[4 + (count + 3) // 4 :], np.uint8)
    unused = 64 - 8 * sizes
    return digits.view("<i8").ravel() << unused >> unused  # the shifts extend the sign


def _blob(schema: Schema, row: Row) -> bytes:
    parts = []
    for name in blob_fields(schema):
        values = row[name] if schema[name]["type"] == "bytes" else row[name].astype(schema[name]["type"])
        parts.append(_narrowed(values) if "int" in schema[name]["type"] else memoryview(values).tobytes())
    return parts[0] if len(parts) == 1 else b"".join(struct.pack(">Q", len(part)) + part for part in parts)


def _from_blob(schema: Schema, blob: bytes) -> Row:
    row, names = {}, blob_fields(schema)
    for name in names:
        start, end = (0, len(blob)) if len(names) == 1 else (8, 8 + int.from_bytes(blob[:8], "big"))
        part, blob, kind = blob[start:end], blob[end:], schema[name]["type"]
        if kind != "bytes":
            values = _widened(part).astype(kind) if "int" in kind else np.frombuffer(part, kind)
            part = values.reshape(schema[name]["shape"])
        row[name] = part
    return row


def _page(kind: str, number: int, size: int, rows: range) -> dict[str, Any]:
    group = number // 2
    page = {"page_id": number, "page_size": size, "page_type": kind, "page_type_id": group}
    return {**page, "start_row_id": rows.start, "end_row_id": rows.stop, "row_group_ids": [{"id": group, "offset": 0}]}


def write(path: str, header: dict[str, Any], rows: list[Row]) -> None:
    """`header` lacks only the pages. Each group of rows fills one blob page and the raw page after it."""
    schema, page_size = header["schema"][0]["schema"], header["page_size"]
    indexed = [entry["index_field"] for entry in header["index_fields"]]
    groups: list[tuple[bytearray, bytearray, list[int]]] = []
    places = []
    for number, row in enumerate(rows):
        plain = {name: row[name] for name in sorted(schema.keys() - blob_fields(schema))}
        blob, raw = (struct.pack("<Q", len(part)) + part for part in (_blob(schema, row), _packed(plain)))
        if max(len(blob), len(raw)) > page_size:
            raise RuntimeError(f"{path}: a row is larger than a page; call set_page_size with a larger size")
        if not groups or max(len(groups[-1][0]) + len(blob), len(groups[-1][1]) + len(raw)) > page_size:
            groups.append((bytearray(), bytearray(), []))
        (blobs, raws, numbers), group = groups[-1], len(groups) - 1
        where = [number, 2 * group + 1, len(raws), len(raws) + len(raw), group, 2 * group, len(blobs)]
        places.append([*where, len(blobs) + len(blob), *(part for name in indexed for part in (0, row[name]))])
        blobs += blob
        raws += raw
        numbers.append(number)
    pages = []
    with open(path, "wb") as file:
        for blobs, raws, numbers in groups:
            span = range(numbers[0], numbers[-1] + 1)
            for kind, content, held in (("BLOB_DATA", blobs, span), ("RAW_DATA", raws, range(0))):
                file.seek(header["header_size"] + len(pages) * page_size)
                file.write(content)
                pages.append({**_page(kind, len(pages), len(content), held), "shard_id": header["shard_id"]})
        text = json.dumps({**header, "page": pages}).encode()
        file.seek(0)
        file.write(struct.pack("<Q", len(text)) + text)
    columns = [f"{name} INT NOT NULL" for name in _PLACES]
    for number, name in enumerate(indexed):
        columns += [f"INC_{number} INT", f"{name}_0 {_SQL_TYPES[schema[name]['type']]}"]
    with contextlib.closing(sqlite3.connect(f"{path}.db")) as index, index:
        index.execute(f"CREATE TABLE INDEXES({', '.join(columns)}, PRIMARY KEY(ROW_ID))")
        index.executemany(f"INSERT INTO INDEXES VALUES({', '.join('?' * len(columns))})", places)
        index.execute("CREATE TABLE SHARD_NAME(NAME TEXT NOT NULL)")
        index.execute("INSERT INTO SHARD_NAME VALUES(?)", [os.path.basename(path)])


class Shard:
    """A file that is open for reading. Only the header and the index are held in memory."""

    def __init__(self, path: str) -> None:
        if not (os.path.isfile(path) and os.path.isfile(f"{path}.db")):
            raise RuntimeError(f"{path}: there is no such MindRecord file, or its index {path}.db is missing")
        self.path = os.path.abspath(path)
        address = f"{pathlib.Path(self.path).as_uri()}.db?mode=ro"
        with self._opened() as file, contextlib.closing(sqlite3.connect(address, uri=True)) as index:
            self.header = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), os.path.getsize(path))))
            self.schema: Schema = self.header["schema"][0]["schema"]
            self._places = index.execute(f"SELECT {', '.join(_PLACES)} FROM INDEXES ORDER BY ROW_ID").fetchall()

    @contextlib.contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with open(self.path, "rb") as file:
            try:
                yield file
            except (ValueError, LookupError, StopIteration, sqlite3.Error, struct.error) as error:
                raise RuntimeError(f"{self.path}: the MindRecord file is damaged or encrypted") from error

    def _part(self, file: BinaryIO, page: int, start: int, end: int) -> bytes:
        file.seek(self.header["header_size"] + page * self.header["page_size"] + start + 8)
        if len(content := file.read(end - start - 8)) < end - start - 8:
            raise ValueError("a row is cut short")
        return content

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, number: int) -> Row:
        place, has_plain = self._places[number], len(blob_fields(self.schema)) < len(self.schema)
        with self._opened() as file:
            plain = _unpacked(iter(self._part(file, *place[1:4]))) if has_plain else {}
            # MindSpore gives a whole float back as an int.
            plain = {key: int(x) if isinstance(x, float) and x.is_integer() else x for key, x in plain.items()}
            return {**plain, **_from_blob(self.schema, self._part(file, *place[5:]))}

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))


def open_shards(paths: str | list[str]) -> list[Shard]:
    """A list names exactly the files to read. The name of one shard, alone, stands for all of them."""
    if isinstance(paths, str):
        paths = [os.path.join(os.path.dirname(paths), name) for name in Shard(paths).header["shard_addresses"]]
    return [Shard(path) for path in paths]
