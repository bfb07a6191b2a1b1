from __future__ import annotations

import ast

from ....releases import V1_9
from ....rewrite.analysis.dtypes import is_dataset
from ....rewrite.analysis.origins import origins
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite, Site

DATASET_TEXT = Rule(
    "dataset-text",
    V1_9,
    evident=False,
    evidence="read in the release notes of v1.9.0; ran on 1.5 and 1.10",
    reason="A dataset gave its text as bytes. It now gives str, which cannot be decoded.",
    example='''
        + def as_text(column, *encoding):
        +     """The text of a dataset's column, whether it came as bytes or as str."""
        +     if isinstance(column, np.ndarray):
        +         return np.char.decode(column, *encoding or ["utf8"]) if column.dtype.kind == "S" else column
        +     return column.decode(*encoding) if isinstance(column, bytes) else column
          data = ms.dataset.NumpySlicesDataset({"name": ["a", "bc"]}, shuffle=False)
          rows = data.create_dict_iterator(output_numpy=True, num_epochs=1)
        - result = [row["name"].item().decode() for row in rows]
        + result = [as_text(row["name"].item()) for row in rows]
    ''',
)
_AS_TEXT = '''
    def $name(column, *encoding):
        """The text of a dataset's column, whether it came as bytes or as str."""
        if isinstance(column, ${:numpy}.ndarray):
            return ${:numpy}.char.decode(column, *encoding or ["utf8"]) if column.dtype.kind == "S" else column
        return column.decode(*encoding) if isinstance(column, bytes) else column
'''
_UNWRAPPING = ("item", "tolist", "asnumpy")


@DATASET_TEXT.on_attribute("decode")
def decode_only_bytes(site: Site) -> Outcome | None:
    call = site.index.call_of(site.node)
    function = site.resolver.canonical(site.node)
    if call is None or (function and not (function == "numpy.char.decode" and call.args)):
        return None
    return _through_helper(site, call, call.args if function else [site.node.value, *call.args])


@DATASET_TEXT.on_call("dataset.text.to_str")
def decode_only_arrays_of_bytes(site: CallSite) -> Outcome | None:
    return _through_helper(site, site.node, site.positional) if site.positional and site.form == "direct" else None


def _through_helper(site: Site, call: ast.Call, arguments: list[ast.expr]) -> Outcome | None:
    if _tests_the_type(site) or not _is_column(site, arguments[0]):
        return None
    named = {keyword.arg: keyword.value for keyword in call.keywords}
    if "errors" in named and len(arguments) < 2 and "encoding" not in named:
        passed = [site.code(arguments[0]), site.string("utf8"), site.code(named["errors"])]
    else:
        passed = [*map(site.code, arguments), *(site.code(named[it]) for it in ("encoding", "errors") if it in named)]
    return fix(site.replace(call, f"{site.helper('as_text', _AS_TEXT)}({', '.join(passed)})"))


def _tests_the_type(site: Site) -> bool:
    """Whether the code decodes only after it has asked for bytes, as the helper does."""
    tests = (node.test for node in site.index.ancestors(site.node) if isinstance(node, (ast.If, ast.IfExp)))
    return any(getattr(node, "id", "") == "isinstance" for test in tests for node in ast.walk(test))


def _is_column(site: Site, node: ast.expr) -> bool:
    resolver, pending = site.resolver, [node]
    for each in pending:
        for made, *_ in origins(resolver, each):
            if is_dataset(resolver, made):
                return True
            if isinstance(made, ast.arg) and resolver.calls.arguments(made)[1].is_data_step:
                return True
            method = getattr(made, "func", None)
            if isinstance(method, ast.Attribute) and method.attr in _UNWRAPPING and method.value not in pending:
                pending.append(method.value)
    return False
