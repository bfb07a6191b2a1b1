"""Writing and reading MindRecord files, which real MindSpore reads and writes too."""

from __future__ import annotations

import copy
import enum
import itertools
import json
import os
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core import V2_3, at_least, constant, export
from ...core.registry import member
from ...formats import record_format
from ...formats.record_format import Row, Schema

Status = enum.Enum("MSRStatus", {"SUCCESS": 0, "FAILED": 1})
for _status in Status:
    constant(f"mindrecord.{_status.name}", _status)

_NUMBERS = {"int32": int, "int64": int, "float32": float, "float64": float}
_TYPES = {**_NUMBERS, "string": str, "bytes": bytes}


def _error(name: str, message: str) -> Exception:
    """MindRecord has an exception class for each fault."""
    return _ERRORS[name](message)


_BASE = type("MindRecordException", (Exception,), {})
_ERRORS = {
    name: type(name, (_BASE,), {})
    for name in "ParamValueError ParamTypeError MRMInvalidSchemaError MRMDefineIndexError MRMGetMetaError".split()
}
for _name, _kind in {"MindRecordException": _BASE, **_ERRORS}.items():
    constant(f"mindrecord.common.exceptions.{_name}", _kind)


def _done() -> Any:
    return None if at_least(V2_3) else Status["SUCCESS"]


def _fits(schema: Schema, row: Row) -> bool:
    def fits(value: Any, column: dict[str, Any]) -> bool:
        if "shape" not in column:
            return isinstance(value.item() if isinstance(value, np.generic) else value, _TYPES[column["type"]])
        fixed = int(np.prod([size for size in column["shape"] if size != -1]))
        return isinstance(value, np.ndarray) and (
            value.size % fixed == 0 if -1 in column["shape"] else value.size == fixed
        )

    return all(name in row and fits(row[name], column) for name, column in schema.items())


class _WithReleaseMembers:
    _api_name: str

    def __getattr__(self, name: str) -> Any:
        found = member(self._api_name, name)
        return found.__get__(self) if hasattr(found, "__get__") else found


@export("mindrecord.FileWriter")
class FileWriter(_WithReleaseMembers):
    """Rows are held in memory until `commit`."""

    def __init__(self, file_name: str, shard_num: int = 1, overwrite: bool = False) -> None:
        if not (isinstance(file_name, str) and file_name and isinstance(shard_num, int) and 1 <= shard_num <= 1000):
            raise _error("ParamValueError", "a FileWriter needs a file name, and from 1 to 1000 shards")
        digits = len(str(shard_num - 1))
        self._paths = [f"{file_name}{n:0{digits}}" for n in range(shard_num)] if shard_num > 1 else [file_name]
        self._shards: list[list[Row]] = [[] for _ in self._paths]
        self._overwrite, self._sizes = overwrite, {"header_size": 1 << 24, "page_size": 1 << 25}
        self._schema: Schema = {}
        self._description, self._indexed, self._is_open = "", [], False

    def add_schema(self, content: Schema, desc: str | None = None) -> Any:
        for name, column in content.items() or [("", {})]:
            kinds = _NUMBERS if "shape" in column else _TYPES
            if not re.fullmatch(r"\w+", name, re.ASCII) or column.get("type") not in kinds:
                raise _error("MRMInvalidSchemaError", f"the field {name!r} of the schema has a bad name or type")
        self._schema, self._description = content, desc or ""
        return None if at_least(V2_3) else 0

    def add_index(self, index_fields: list[str]) -> Any:
        if not (index_fields and isinstance(index_fields, list)):
            raise _error("ParamTypeError", "'index_fields' must be a list of names")
        if blobs := set(index_fields) & set(record_format.blob_fields(self._schema)):
            raise _error("MRMDefineIndexError", f"the field {min(blobs)!r} holds arrays or bytes, so is no index")
        if unknown := set(index_fields) - set(self._schema):
            raise RuntimeError(f"the schema has no field called {min(unknown)!r}")
        self._indexed += index_fields
        return _done()

    def _set_size(self, name: str, size: int, least: int) -> Any:
        if not least <= size <= 1 << (27 if name == "header_size" else 28) or size % 4096:
            raise RuntimeError(f"'{name}' is out of range, or no multiple of 4 KB: {size}")
        self._sizes[name] = size
        return _done()

    def set_header_size(self, header_size: int) -> Any:
        return self._set_size("header_size", header_size, 1 << 14)

    def set_page_size(self, page_size: int) -> Any:
        return self._set_size("page_size", page_size, 1 << 15)

    def _open(self) -> None:
        existing = [file for path in self._paths for file in (path, f"{path}.db") if os.path.exists(file)]
        if existing and not (self._overwrite or self._is_open):
            raise RuntimeError(f"{existing[0]} exists already: remove it, or pass overwrite=True")
        self._is_open = True

    def write_raw_data(self, raw_data: list[Row], parallel_writer: bool = False) -> Any:
        """Rows that do not fit the schema are left out. The others are dealt to the shards in equal runs."""
        self._open()
        if not (isinstance(raw_data, list) and all(isinstance(row, dict) for row in raw_data)):
            raise _error("ParamTypeError", "'raw_data' must be a list of dicts")
        rows = [
            {
                name: row[name].item() if isinstance(row[name], np.generic) else copy.copy(row[name])
                for name in self._schema
            }
            for row in raw_data
            if _fits(self._schema, row)
        ]
        if not rows:
            raise RuntimeError("no row fits the schema")
        for shard, run in zip(self._shards, np.array_split(np.arange(len(rows)), len(self._shards))):
            shard += [rows[number] for number in run]
        return _done()

    def commit(self) -> Any:
        self._open()
        blobs = record_format.blob_fields(self._schema)
        header = {
            **self._sizes,
            "index_fields": [
                {"index_field": name, "schema_id": 0} for name in self._indexed or sorted(self._schema.keys() - blobs)
            ],
            "schema": [{"blob_fields": blobs, "desc": self._description, "schema": self._schema}],
            "shard_addresses": [os.path.basename(path) for path in self._paths],
            "compression_size": 0,
            "statistics": None,
            "version": "3.0",
        }
        for number, (path, rows) in enumerate(zip(self._paths, self._shards)):
            if os.path.exists(f"{path}.db"):
                os.remove(f"{path}.db")
            record_format.write(path, {**header, "shard_id": number}, rows)
        return _done()


constant("mindrecord.FileWriter.open_and_set_header", lambda writer: writer._open() or _done())


class _Reader(_WithReleaseMembers):
    def __init__(self, file_name: Any, num_consumer: int = 4) -> None:
        self._shards = record_format.open_shards(file_name)
        self._header = self._shards[0].header

    def _rows(self) -> Iterator[Row]:
        return itertools.chain.from_iterable(self._shards)


@export("mindrecord.FileReader")
class FileReader(_Reader):
    def get_next(self) -> Iterator[Row]:
        return self._rows()

    def close(self) -> None:
        self._shards = []


@export("mindrecord.MindPage")
class MindPage(_Reader):
    """Reads the rows that share a value of one indexed field, a page at a time."""

    _field: str | None = None

    @property
    def candidate_fields(self) -> list[str]:
        return [entry["index_field"] for entry in self._header["index_fields"]]

    @property
    def category_field(self) -> str | None:
        return self._field

    @category_field.setter
    def category_field(self, name: str) -> None:
        if name not in self.candidate_fields:
            raise _error("MRMDefineIndexError", f"the field {name!r} is not among the indexed ones")
        self._field = name

    def _categories(self) -> dict[str, list[Row]]:
        if self._field is None:
            raise RuntimeError("set 'category_field' first")
        found: dict[str, list[Row]] = {}
        for row in self._rows():
            found.setdefault(str(row[self._field]), []).append(row)
        return dict(sorted(found.items()))

    def read_category_info(self) -> str:
        listed = [
            {"count": len(rows), "id": n, "name": name} for n, (name, rows) in enumerate(self._categories().items())
        ]
        return json.dumps({"categories": listed, "key": f"{self._field}_0"}, separators=(",", ":"))

    def read_at_page_by_name(self, category_name: str, page: int, num_row: int) -> list[Row]:
        rows = self._categories().get(category_name, [])[page * num_row : (page + 1) * num_row]
        if not rows:
            raise RuntimeError(f"there is no page {page} of the category {category_name!r}")
        return rows

    def read_at_page_by_id(self, category_id: int, page: int, num_row: int) -> list[Row]:
        return self.read_at_page_by_name(dict(enumerate(self._categories())).get(category_id, ""), page, num_row)


def _set_category_field(page: MindPage, category_field: str) -> Any:
    page.category_field = category_field
    return _done()


constant("mindrecord.MindPage.set_category_field", _set_category_field)
constant("mindrecord.MindPage.get_category_fields", lambda page: page.candidate_fields)
