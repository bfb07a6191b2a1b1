from __future__ import annotations

from ....releases import V2_3
from ...api.porting import last_name, use_helper
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

_COMPILED_METRIC = '''
    class $name(${nn.METRIC}):
        """METRIC raises on MindSpore 2.10 unless it is compiled."""

        @${jit}
        def construct(self, img1, img2):
            return super().construct(img1, img2)
'''


IMAGE_METRICS = Rule(
    "image-metrics",
    V2_3,
    evidence="read in v2.2.14 and v2.3.1 ops/operations; ran on 2.0 and 2.5",
    reason="`nn.PSNR`, `nn.SSIM` and `nn.MSSSIM` raise in PyNative mode, in a `ScalarCast` of their own. Compiled, "
    "they still work.",
    example='''
        +
        +
        + class CompiledPSNR(nn.PSNR):
        +     """PSNR raises on MindSpore 2.10 unless it is compiled."""
        +
        +     @ms.jit
        +     def construct(self, img1, img2):
        +         return super().construct(img1, img2)
        +
        +
        - result = nn.PSNR()(img, img * 0.5)
        + result = CompiledPSNR()(img, img * 0.5)
    ''',
    evident=False,
)


@IMAGE_METRICS.on_call("nn.PSNR", "nn.SSIM", "nn.MSSSIM")
def compile_image_metric(site: CallSite) -> Outcome | None:
    metric = last_name(site)
    definition = _COMPILED_METRIC.replace("METRIC", metric)
    if site.form == "direct":
        return use_helper(site, f"Compiled{metric}", definition)
    if definition.split('"""')[1] in site.source.text:
        return None
    return review(f"from 2.3 {metric} raises in PyNative mode: compile its `construct` with `mindspore.jit`")
