from __future__ import annotations

from ....releases import V2_0
from ...api.porting import last_name, pin_defaults
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

SINK_MODE = Rule(
    "sink-mode",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="The default `dataset_sink_mode` of `Model` went from True to False, which changes when callbacks run.",
    example="""
          data = ms.dataset.NumpySlicesDataset((x.asnumpy(), x.asnumpy()), shuffle=False).batch(3)
          model = ms.Model(nn.ReLU(), nn.MSELoss(), metrics={"mae"})
        - result = model.eval(data)["mae"]
        + result = model.eval(data, dataset_sink_mode=True)["mae"]
    """,
)


@SINK_MODE.on_method("Model.train", "Model.eval")
@SINK_MODE.on_method("Model.fit")
def keep_sinking(site: CallSite) -> Outcome | None:
    names = ["dataset_sink_mode", *["valid_dataset_sink_mode"] * (last_name(site) == "fit")]
    outcome = pin_defaults(site, dict.fromkeys(names, "True"))
    if site.is_certain or outcome is None:
        return outcome
    has_own_keyword = any(keyword.arg in ("callbacks", "sink_size") for keyword in site.node.keywords)
    is_named_so = getattr(site.receiver, "id", "") == "model" and site.resolver.scopes.is_taken("Model")
    if (has_own_keyword or is_named_so) and last_name(site) != "fit":
        return review(f"{SINK_MODE.reason} If this is a MindSpore Model, pass dataset_sink_mode=True.")
    return None
