"""What a value is likely to be, going by its name. Sizes are small, and fit one another and the guessed inputs."""

from __future__ import annotations

import re

BATCH = 2
WIDTH = 16
LENGTH = 16
IMAGE = 32

# These say nothing about the network, so they are used even where the project gives another value.
_ALWAYS = [
    (r"^(train_|eval_|test_|per_)?batch_?size$|^(bs|batch|n_batch)$", str(BATCH)),
    (r"device_target|^platform$|^target$", "'CPU'"),
    (r"pre_?train|distribut|sync_?bn|^(is_|use_)?parallel$|^resume$|modelarts", "False"),
    (r"device_num|group_size|rank_size|^(dp|mp)$", "1"),
]
_USUAL = [
    (
        r"^(use|is|has|with|do|enable|no|need|add|apply|return|include)_(?!.*(size|dim|channels?)$)|_flag$|^(bias|affine|training)$",
        "False",
    ),
    (r"dtype|(compute|dst|init|data|float)_type", "ms.float32"),
    (r"keep_?prob", "0.8"),
    (r"drop|prob$|^p$", "0.2"),
    (r"momentum", "0.9"),
    (r"^eps|_eps", "1e-5"),
    (r"init.*range|std$|^sigma$", "0.02"),
    (r"(weight|bias)_init", "'normal'"),
    (r"pad_?mode", "'pad'"),
    (r"^(act|activation|hidden_act|act_type|act_func|nonlinearity)$", "'relu'"),
    (r"^(phase|mode)$", "'train'"),
    (r"kernel|^k$|^k_?size$|^ks$|filter_size", "3"),
    (r"output_stride", "16"),
    (r"stride|dilat|^groups?$|^s$|^rate$|^(width|depth)_mult", "1"),
    (r"^pad(ding)?(_size)?$", "1"),
    (r"class|^(num|n)_labels$", "10"),
    (r"vocab|^(num|n)_(users?|items?|words?|tokens?)$|position_embed", "64"),
    (r"heads?$|^n_?head", "2"),
    (
        r"(layer|block|group|stage|module|stack|res|repeat)s?_?(num|count)|^(num|n|nb)_?\w*(layer|block|group|stage|stack)",
        "2",
    ),
    (r"^(depth|n|nb|repeats?|layers|blocks)$", "2"),
    (r"scale|factor|expan|ratio$|reduction|^r$", "2"),
    (r"patch|window", "4"),
    (r"(img|image|crop)_?(size|height|width|h|w)$|^(height|width|h|w|isize|resolution)$", str(IMAGE)),
    (r"n_colors|^(input_|output_)?nc$|(img|image)_(ch|dim)|in_chans", "3"),
    (r"seq|len(gth)?$|steps?$", str(LENGTH)),
    (r"alpha|beta|gamma|lambda|margin|smooth|thresh|weight$|temperature|slope|rate$", "0.5"),
    (r"^(axis|dimension)$", "1"),
    (r"idx$|index$|_id$", "0"),
    (r"name$|prefix|scope", "'net'"),
    (
        r"chan|planes|dim|hidden|feat|filter|embed|units|size$|^(in|out)|_(in|out)$|^(c|ch|n[fzg]\w?|d)(_|\d|$)",
        str(WIDTH),
    ),
]
SETTINGS = re.compile(r"config|cfg|^_*(args|opts?|options|hp|hps|hparams|params|conf|settings)(_|$)", re.IGNORECASE)
NETWORK = re.compile(r"^_*(net|network|backbone|model|encoder|decoder|generator|discriminator|module|fn|layer)$")


def _look_up(table: list[tuple[str, str]], name: str) -> str | None:
    return next((value for pattern, value in table if re.search(pattern, name.lower())), None)


def fixed_value(name: str) -> str | None:
    return _look_up(_ALWAYS, name)


def usual_value(name: str) -> str | None:
    return _look_up(_USUAL, name)
