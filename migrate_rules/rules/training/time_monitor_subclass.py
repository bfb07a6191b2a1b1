from __future__ import annotations

import ast
from collections.abc import Iterator

from ....releases import V2_2
from ....rewrite.analysis.names import name_of
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.editing.statements import insert_before, starts_line
from ...api.rule import Outcome, Rule, fix, manual, review
from ...api.site import Site

TIME_MONITOR = Rule(
    "time-monitor-subclass",
    V2_2,
    evident=False,
    reason="`TimeMonitor` has gained hooks of its own for each step. They need what its constructor sets, and they "
    "no longer call the `step_begin` and `step_end` of a subclass.",
    evidence="ran on 2.0 and 2.5; read in v2.1.1 and v2.2.14 train/callback/_time_monitor.py",
    example="""
          class Steps(ms.TimeMonitor):
              def __init__(self):
        +         super().__init__()
                  self.seen, self.data_size = [], 1
        +     def on_train_step_end(self, run_context):
        +         self.step_end(run_context)
              def step_end(self, run_context):
                  self.seen.append(run_context.original_args().cur_step_num)
          data = ms.dataset.NumpySlicesDataset((x.asnumpy(), x.asnumpy()), shuffle=False).batch(1)
          layer, steps = nn.Dense(4, 4, "ones", "zeros"), Steps()
          model = ms.Model(layer, nn.MSELoss(), nn.SGD(layer.trainable_params(), 0.1))
          model.train(1, data, callbacks=steps, dataset_sink_mode=False)
          result = steps.seen
    """,
)
_BASE = name_of("mindspore.train.callback.TimeMonitor").canonical
_NEW_ATTRIBUTES = ("data_time", "data_time_start", "data_time_sum", "data_sink")


def _methods(resolver: Resolver, *names: str) -> Iterator[ast.AST]:
    for cls in resolver.index.nodes(ast.ClassDef):
        if cls.bases and resolver.classes.derives_from(cls, _BASE):
            yield from (node for node in cls.body if isinstance(node, ast.FunctionDef) and node.name in names)


@TIME_MONITOR.on_found(lambda resolver: _methods(resolver, "__init__"))
def call_base_constructor(site: Site) -> Outcome | None:
    cls, classes = site.index.enclosing(site.node, ast.ClassDef), site.resolver.classes
    if cls is None:
        return None
    if taken := [name for name in _NEW_ATTRIBUTES if site.resolver.storage.attribute_binders(cls, name)]:
        return review(f"from 2.2, `TimeMonitor` itself reads and writes `{taken[0]}`: give your attribute another name")
    if any(getattr(node, "attr", None) == "__init__" for node in ast.walk(site.node)):
        return None
    if all(classes.members(cls, f"on_train_{hook}") for hook in ("step_begin", "step_end", "epoch_begin", "epoch_end")):
        return None
    body = site.node.body[bool(ast.get_docstring(site.node)) :]
    # The base's constructor must take no arguments, do nothing else, and hide no attribute of the class.
    is_plain = len(cls.bases) == 1 and not any(classes.members(cls, name) for name in ("data_size", "epoch_time"))
    if (
        not is_plain
        or classes.members(cls, "__init__", inherited=True)
        or not body
        or not starts_line(site.source, body[0])
    ):
        return manual("from 2.2, the hooks of `TimeMonitor` read `data_time`: call its constructor first", evident=True)
    message = "the hooks of `TimeMonitor` now read what its constructor sets"
    return fix(insert_before(site.source, body[0], "super().__init__()"), message=message, evident=True)


@TIME_MONITOR.on_found(lambda resolver: _methods(resolver, "step_begin", "step_end"))
def pass_hook_on(site: Site) -> Outcome | None:
    method, cls = site.node, site.index.enclosing(site.node, ast.ClassDef)
    if cls is None or site.resolver.classes.members(cls, f"on_train_{method.name}"):
        return None
    step = site.source.indent(method.body[0]).removeprefix(site.source.indent(method)) or "    "
    hook = f"def on_train_{method.name}(self, run_context):\n{step}self.{method.name}(run_context)\n"
    message = f"`TimeMonitor` no longer calls `{method.name}` during training"
    return fix(insert_before(site.source, method, hook), message=message)
