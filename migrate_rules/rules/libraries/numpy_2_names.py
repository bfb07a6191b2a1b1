from __future__ import annotations

import ast
from collections.abc import Iterator

from ....releases import V2_0
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.values import Plain
from ....rewrite.source.syntax import is_read, literal
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import Site
from ._libraries import Port, as_code, is_guarded, moved, on_members, owner_code, ports, renames

NUMPY_2 = Rule(
    "numpy-2-names",
    V2_0,
    reason="A new installation may bring NumPy 2, which has lost this name.",
    evidence="ran on NumPy 1.23, 1.26 and 2.4",
    in_hook=False,
    example="""
        - result = np.product(x.shape), np.full(2, np.NINF, np.float_), np.in1d(i.asnumpy(), [7, 9])
        + result = np.prod(x.shape), np.full(2, -np.inf, np.float64), np.isin(i.asnumpy(), [7, 9]).ravel()
    """,
)
RENAMED = {
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), "inf"),
    **dict.fromkeys(("NaN", "NAN"), "nan"),
    **dict.fromkeys(("complex_", "cfloat"), "complex128"),
    **dict.fromkeys(("clongfloat", "longcomplex"), "clongdouble"),
    **dict.fromkeys(("string_", "bytes0"), "bytes_"),
    **dict.fromkeys(("unicode_", "str0"), "str_"),
    **{module: f":{module}" for module in ("math", "os", "sys", "warnings")},
    "float_": "float64",
    "singlecomplex": "complex64",
    "longfloat": "longdouble",
    "bool8": "bool_",
    "int0": "intp",
    "uint0": "uintp",
    "object0": "object_",
    "void0": "void",
    "alltrue": "all",
    "sometrue": "any",
    "product": "prod",
    "cumproduct": "cumprod",
    "round_": "round",
    "row_stack": "vstack",
    "mat": "asmatrix",
    "safe_eval": ":ast.literal_eval",
}
EXPRESSIONS = {
    "NINF": "-{0}.inf",
    "PZERO": "0.0",
    "NZERO": "-0.0",
    "compare_chararrays": "{0}.char.compare_chararrays",
    "format_parser": "{0}.rec.format_parser",
    "trapz": '({0}.trapezoid if hasattr({0}, "trapezoid") else {0}.trapz)',
    **{
        name: f'getattr({{0}}, "exceptions", {{0}}).{name}'
        for name in "AxisError ComplexWarning ModuleDeprecationWarning TooHardError VisibleDeprecationWarning".split()
    },
}
# Names that no one spelling replaces on every version.
ADVICE = {
    "cast": "use `np.asarray(a, dtype)`",
    "find_common_type": "use `np.result_type` or `np.promote_types`",
    "sctypes": "list the types that you need",
    "RankWarning": "it is in `np.exceptions` there",
    "DataSource": "it is in `np.lib.npyio` there",
    "byte_bounds": "it is in `np.lib.array_utils` there",
    "nbytes": "use `np.dtype(t).itemsize`",
    "obj2sctype": "use `np.dtype(t).type`",
    "sctype2char": "use `np.dtype(t).char`",
    "fastCopyAndTranspose": "use `a.T.copy()`",
    **dict.fromkeys(("issctype", "issubsctype", "issubclass_"), "use `np.issubdtype` or `issubclass`"),
    **dict.fromkeys(("recfromcsv", "recfromtxt"), "use `np.genfromtxt`"),
    **dict.fromkeys(("geterrobj", "seterrobj"), "use `np.errstate`"),
    **dict.fromkeys(("deprecate", "deprecate_with_doc"), "call `warnings.warn` with `DeprecationWarning`"),
    **dict.fromkeys(
        "add_docstring add_newdoc add_newdoc_ufunc compat disp get_array_wrap lookfor maximum_sctype set_numeric_ops "
        "set_string_function source tracemalloc_domain who".split(),
        "replace it, or remove the code that uses it",
    ),
}


def _report(name: str, advice: str) -> Outcome:
    return review(f"`{name}` works on NumPy 1 and fails on NumPy 2: {advice}")


renames(NUMPY_2, "numpy", RENAMED)
ports(NUMPY_2, "numpy", {name: as_code(template, "numpy") for name, template in EXPRESSIONS.items()})
ports(NUMPY_2, "numpy", {name: lambda _, name=name: _report(f"numpy.{name}", ADVICE[name]) for name in ADVICE})


def _as_call(name: str, template: str, count: int, keywords: tuple[str, ...] = ()) -> Port:
    """Port a call with `count` arguments by position. In the template, `{0}` is NumPy and `{1}` the arguments."""

    def port(site: Site) -> Outcome:
        call = site.index.call_of(site.node)
        is_plain = call and len(call.args) == count and ast.Starred not in map(type, call.args)
        if not call or not is_plain or any(keyword.arg not in keywords for keyword in call.keywords):
            return _report(f"numpy.{name}", f"write `{template.format('np', '...')}`")
        arguments = [*map(site.code, call.args), *(f"{it.arg}={site.code(it.value)}" for it in call.keywords)]
        code = template.format(owner_code(site, "numpy"), ", ".join(arguments))
        return fix(site.replace(call, code), message=f"`numpy.{name}` is gone in NumPy 2")

    return port


def _as_float_array(site: Site) -> Outcome | None:
    """`asfarray` took float64 in place of any dtype that is not a float."""
    call = site.index.call_of(site.node)
    dtypes = [*call.args[1:], *(keyword.value for keyword in call.keywords)] if call else []
    if isinstance(site.node, ast.Attribute) and any("float" in site.code(dtype) for dtype in dtypes):
        return moved(site, "numpy", "numpy.asarray")
    return _as_call("asfarray", "{0}.asarray({1}, dtype=float)", 1)(site)


ports(
    NUMPY_2,
    "numpy",
    {
        "asfarray": _as_float_array,
        "in1d": _as_call("in1d", "{0}.isin({1}).ravel()", 2, ("assume_unique", "invert")),
        "msort": _as_call("msort", "{0}.sort({1}, axis=0)", 1),
    },
)


def _from_bytes(site: Site) -> Outcome | None:
    """With a separator, `fromstring` parses text, and still does."""
    call = site.index.call_of(site.node)
    if call is None or any(keyword.arg is None for keyword in call.keywords):
        return None
    separators = [*call.args[3:], *(keyword.value for keyword in call.keywords if keyword.arg == "sep")]
    if not call.args or any(literal(separator) != "" for separator in separators):
        return None
    return _report("numpy.fromstring", "use `np.frombuffer(data, dtype).copy()`, after `encode()` if it is a str")


on_members(NUMPY_2, "numpy", {"fromstring": _from_bytes})


@NUMPY_2.on_attribute("ptp", "tostring", "itemset", "newbyteorder")
def port_array_method(site: Site) -> Outcome | None:
    node, call, owner = site.node, site.index.call_of(site.node), site.value(site.node.value)
    is_array = isinstance(owner, Plain) and owner.kind == "array" and "dtype" not in site.code(node.value)
    if call is None or not is_array or is_guarded(site):
        return None
    if node.attr == "tostring":
        return None if call.args else fix(site.rename(node, "tobytes"), message="`tostring` is now `tobytes`")
    if node.attr == "ptp" and all(keyword.arg for keyword in call.keywords):
        arguments = [
            *map(site.code, [node.value, *call.args]),
            *(f"{k.arg}={site.code(k.value)}" for k in call.keywords),
        ]
        code = f"{site.spell(':numpy')}.ptp({', '.join(arguments)})"
        return fix(site.replace(call, code), message="in NumPy 2, `ptp` is only a function")
    advice = {"ptp": "use `np.ptp`", "itemset": "assign to the item", "newbyteorder": "use `view` with the new dtype"}
    return _report(f"ndarray.{node.attr}", advice[node.attr])


# NumPy 2 has made these modules private. Their public functions were always in `numpy` itself too.
PRIVATE_MODULES = frozenset(
    f"numpy.lib.{name}"
    for name in "arraypad arraysetops function_base histograms index_tricks nanfunctions polynomial shape_base "
    "twodim_base type_check ufunclike".split()
)
_LIB_FUNCTIONS = "pad unique interp meshgrid tile split median percentile histogram load save loadtxt savetxt".split()
renames(NUMPY_2, "numpy.lib", {name: f":numpy.{name}" for name in _LIB_FUNCTIONS})


def _from_private_modules(resolver: Resolver) -> Iterator[ast.AST]:
    for statement, alias in resolver.imports:
        if getattr(statement, "module", None) in PRIVATE_MODULES:
            yield alias
    for node in resolver.index.attributes.get("lib", ()):
        module = resolver.index.parents[node]
        member = resolver.index.parents[module]
        if isinstance(member, ast.Attribute) and is_read(member) and resolver.canonical(module) in PRIVATE_MODULES:
            yield member


@NUMPY_2.on_found(_from_private_modules)
def use_main_namespace(site: Site) -> Outcome | None:
    node = site.node
    name = node.name if isinstance(node, ast.alias) else node.attr
    module = site.parent().module if isinstance(node, ast.alias) else site.resolver.canonical(node.value)  # pyright: ignore[reportAttributeAccessIssue]
    if is_guarded(site):
        return None
    if name[0] in "_*":
        return _report(str(module), "use the public functions of `numpy`")
    return moved(site, str(module), f"numpy.{name}")
