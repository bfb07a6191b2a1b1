from __future__ import annotations

import ast
from collections.abc import Iterator

from ....releases import V2_1
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.values import Defined, DefinedInstance
from ....rewrite.source.syntax import FUNCTIONS
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite, Site
from ._records import schemas
from ._sequences import Sequences

RECORD_BYTES = Rule(
    "record-bytes",
    V2_1,
    evident=False,
    reason="`MindDataset` gave a `bytes` field as an array of uint8, and now gives it as one byte string.",
    evidence="ran on 2.0 and 2.5; the port is harmless on a release between that lacks the change",
    example='''
        + def as_uint8(field):
        +     """A `bytes` field of a MindRecord file as an array of uint8."""
        +     return np.frombuffer(field, np.uint8) if field.dtype.kind == "S" else field
          writer = ms.mindrecord.FileWriter("bytes.mindrecord", overwrite=True)
          writer.add_schema({"data": {"type": "bytes"}})
          writer.write_raw_data([{"data": bytes([3, 1, 4, 0])}])
          writer.commit()
        - result = list(ms.dataset.MindDataset("bytes.mindrecord"))
        + result = list(ms.dataset.MindDataset("bytes.mindrecord").map(as_uint8, "data"))
    ''',
)
_AS_UINT8 = '''
    def $name(field):
        """A `bytes` field of a MindRecord file as an array of uint8."""
        return ${:numpy}.frombuffer(field, ${:numpy}.uint8) if field.dtype.kind == "S" else field
'''
# These read the memory of their argument, which is the same in both forms.
_READ_MEMORY = frozenset("numpy.frombuffer numpy.fromstring io.BytesIO builtins.bytes builtins.bytearray".split())
_SOURCE_ONLY = ("use_sampler", "add_sampler", "sampler", "split")


@RECORD_BYTES.on_call("dataset.MindDataset")
def convert_bytes_fields(site: CallSite) -> Outcome | None:
    written, listed = list(schemas(site.resolver)), site.setting("columns_list")
    fields = sorted({name for schema in written for name, kind in schema.items() if kind == "bytes"})
    if isinstance(listed, (list, tuple)):
        fields = [name for name in fields if name in listed]
    if not fields:
        return None
    methods = list(_methods_called(site.resolver, site.node))
    fields = [name for name in fields if not _is_read_as_memory(site, name, methods)]
    if not fields:
        return None
    is_in_every_file = listed is None and all(name in schema for schema in written for name in fields)
    stays_a_source = site.form != "direct" or any(method.attr in _SOURCE_ONLY for method in methods)
    if stays_a_source or not (is_in_every_file or isinstance(listed, (list, tuple))):
        return review(
            f"if this reads the `bytes` field {' or '.join(map(repr, fields))}, it now comes as one byte string: "
            "apply `np.frombuffer(field, np.uint8)` before the field is measured, indexed or computed with"
        )
    helper = site.helper("as_uint8", _AS_UINT8)
    return fix(site.append(site.node, "".join(f".map({helper}, {site.string(name)})" for name in fields)))


def _methods_called(resolver: Resolver, dataset: ast.Call) -> Iterator[ast.Attribute]:
    """The attributes that are read on a dataset and on those made from it, nearest first."""
    seen = [dataset]
    for made in seen:
        for node, _ in resolver.calls.uses([made]):
            if isinstance(method := resolver.view.parent(node), ast.Attribute):
                yield method
                if (call := resolver.view.call_of(method)) and call not in seen:
                    seen.append(call)


def _is_read_as_memory(site: Site, field: str, methods: list[ast.Attribute]) -> bool:
    """Whether the first step that is mapped over the field takes it in either form."""
    for call in (site.resolver.view.call_of(method) for method in methods if method.attr == "map"):
        if call is None:
            continue
        passed = {**dict(zip(("operations", "input_columns"), call.args)), **{it.arg: it.value for it in call.keywords}}
        columns = site.constant(passed.get("input_columns"))
        columns = [columns] if isinstance(columns, str) else columns
        if isinstance(columns, (list, tuple)) and field in columns and "operations" in passed:
            steps = Sequences(site.resolver).first(passed["operations"])
            return bool(steps) and all(_takes_memory(site, step, columns.index(field)) for step in steps)
    return False


def _takes_memory(site: Site, step: ast.expr, place: int) -> bool:
    resolver, value = site.resolver, site.value(step)
    if _is_decoder(resolver, step):
        return True
    if isinstance(value, DefinedInstance):
        functions, place = resolver.classes.members(value.cls, "__call__"), place + 1
    else:
        functions = [value.node] if isinstance(value, Defined) else []
        place += isinstance(step, ast.Attribute) and isinstance(resolver.value(step.value), DefinedInstance)
    parameters = [it.args.args[place : place + 1] for it in functions if isinstance(it, (*FUNCTIONS, ast.Lambda))]
    reads = [read for found in parameters for parameter in found for read in resolver.storage.reads(parameter) or ()]
    if any(ast.unparse(resolver.view.parent(resolver.view.parent(read))).endswith(".dtype.kind") for read in reads):
        return True  # it tells the two forms apart, as the helper of this rule does
    return bool(reads) and all(_is_memory_use(resolver, node) for node, _ in resolver.calls.uses(reads))


def _is_decoder(resolver: Resolver, step: ast.expr) -> bool:
    """By its name, because projects import it from either of two homes, and `Decode` of their own is rare."""
    made = resolver.definition(step)
    name = (resolver.canonical(made.func) or ast.unparse(made.func)) if isinstance(made, ast.Call) else ""
    return "Decode" in name and not isinstance(resolver.value(made), DefinedInstance)


def _is_memory_use(resolver: Resolver, node: ast.expr) -> bool:
    holder = resolver.view.parent(node)
    if isinstance(holder, ast.Attribute):
        return holder.attr in ("tobytes", "tostring")
    if not isinstance(holder, ast.Call):
        return False
    return _is_decoder(resolver, holder.func) or resolver.canonical(holder.func) in _READ_MEMORY
