from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.values import Plain
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import Site
from ._libraries import as_code, is_guarded, ports, renames

PILLOW = Rule(
    "pillow-names",
    V2_0,
    reason="A new installation brings Pillow 10 or later, which has lost this name.",
    evidence="ran on Pillow 9.5, 11.3 and 13.0",
    example="""
          from PIL import Image
          image = Image.fromarray(np.full((4, 4), 9, np.uint8))
        - result = np.asarray(image.resize((2, 2), Image.ANTIALIAS))
        + result = np.asarray(image.resize((2, 2), Image.LANCZOS))
    """,
)
RENAMED = {"ANTIALIAS": "LANCZOS", "LINEAR": "BILINEAR", "CUBIC": "BICUBIC"}
renames(PILLOW, "PIL.Image", RENAMED)
ports(
    PILLOW,
    "PIL.Image",
    dict.fromkeys(
        ("NORMAL", "SEQUENCE", "CONTAINER"), lambda _: manual("Pillow 10 has no image categories: read `is_animated`")
    ),
)
ports(
    PILLOW,
    "PIL.ImageFont",
    {f"LAYOUT_{name}": as_code(f"{{0}}.Layout.{name}", "PIL.ImageFont") for name in ("BASIC", "RAQM")},
)

_TEXT_SIZE = '''
    def $name(text, font, spacing=4):
        """The width and the height of a text, measured from the top of its first line."""
        boxes = [font.getbbox(line) for line in text.split("\\n")]
        width = max(right - left for left, _, right, _ in boxes)
        if len(boxes) == 1:
            return width, boxes[0][3]
        return width, len(boxes) * (font.getbbox("A")[3] + spacing) - spacing
'''
_LINE_SIZE = '''
    def $name(text, font):
        """The width and the height of one line of text, measured from the top of the line."""
        left, _, right, bottom = font.getbbox(text)
        return right - left, bottom
'''


@PILLOW.on_attribute("textsize", "getsize", "getoffset", "multiline_textsize", "getsize_multiline")
def measure_by_box(site: Site) -> Outcome | None:
    node, call = site.node, site.index.call_of(site.node)
    if call is None or not _is_pillows(site) or is_guarded(site):
        return None
    if node.attr == "getoffset":
        return fix(site.rename(node, "getbbox"), site.append(call, "[:2]"))
    parameters = ("text", "font", "spacing") if node.attr == "textsize" else ("text",)
    passed = {**dict(zip(parameters, call.args)), **{keyword.arg: keyword.value for keyword in call.keywords}}
    is_plain = len(call.args) <= len(parameters) and ast.Starred not in map(type, call.args)
    if "multiline" in node.attr or not is_plain or not {"text"} <= passed.keys() <= set(parameters):
        return manual(f"`{node.attr}` is gone in Pillow 10: take the size from `getbbox` or `textbbox`")
    if not site.is_pure(node.value) and not all(map(site.is_pure, passed.values())):
        return manual(f"`{node.attr}` is gone in Pillow 10: take the size from `getbbox` or `textbbox`")
    code = {name: site.code(value) for name, value in passed.items()}
    if node.attr == "getsize":
        return fix(
            site.replace(call, f"{site.helper('line_size', _LINE_SIZE)}({code['text']}, {site.code(node.value)})")
        )
    own_font = f"{site.operand(node.value)}.getfont()"
    if "font" not in passed or site.constant(passed["font"]) is None:
        code["font"] = own_font
    elif site.resolver.value(passed["font"]) is None:  # it may be None
        code["font"] = f"{site.operand(passed['font'])} or {own_font}"
    arguments = ", ".join(code[name] for name in parameters if name in code)
    return fix(site.replace(call, f"{site.helper('text_size', _TEXT_SIZE)}({arguments})"))


def _is_pillows(site: Site) -> bool:
    """Whether the receiver is a font or a drawing of Pillow's. Where that is not known, its name decides."""
    receiver, method = site.node.value, site.node.attr
    made = site.resolver.definition(receiver)
    if isinstance(made, ast.Call) and (maker := site.resolver.canonical(made.func)):
        return maker.startswith(("PIL.ImageFont.", "PIL.ImageDraw."))
    value = site.value(receiver)
    if value is not None and not (isinstance(value, Plain) and value.kind == "array"):
        return False
    is_named_so = ("draw" if "textsize" in method else "font") in site.code(receiver).lower()
    modules = ("ImageDraw", "ImageFont")
    return is_named_so and any(
        it.scopes.is_taken(name) for name in modules for it in site.resolver.view.mentioning(name)
    )
