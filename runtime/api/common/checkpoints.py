"""Saving and loading parameters, in files that real MindSpore reads and writes too."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from typing import Any

from ...core import V2_0, V2_3, V2_5, Tensor, at_least, concrete, export, wrap
from ...core.arguments import typed
from ...core.registry import Namespace
from ...formats import checkpoint_format
from .parameter import Parameter

_nn = Namespace("nn")
_READS_CHECKSUMS = V2_3


@export("save_checkpoint")
def save_checkpoint(
    save_obj: Any,
    ckpt_file_name: str,
    integrated_save: bool = True,
    async_save: Any = False,
    append_dict: dict[str, Any] | None = None,
    choice_func: Callable[[str], bool] | None = None,
    crc_check: bool = False,
) -> None:
    typed("save_obj", save_obj, _nn.Cell, list, *((dict,) if at_least(V2_5) else ()))
    if isinstance(save_obj, list):
        values = dict(
            (item.name, item) if isinstance(item, Parameter) else (item["name"], item["data"]) for item in save_obj
        )
    else:
        values = save_obj if isinstance(save_obj, dict) else save_obj.parameters_dict()
    chosen = {name: value for name, value in values.items() if choice_func is None or choice_func(name)}
    path = os.path.abspath(typed("ckpt_file_name", ckpt_file_name, str).removesuffix(".ckpt") + ".ckpt")
    entries = {**chosen, **(append_dict or {})}.items()
    content = [
        checkpoint_format.encode(name, value if isinstance(value, str) else concrete(value)) for name, value in entries
    ]
    # An earlier checkpoint is replaced only by a complete one.
    with tempfile.NamedTemporaryFile(dir=os.path.dirname(path), delete=False) as file:
        file.writelines([*content, checkpoint_format.checksum(content)] if crc_check else content)
    os.replace(file.name, path)


def _prefixes(value: Any) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())


@export("load_checkpoint")
def load_checkpoint(
    ckpt_file_name: str,
    net: Any = None,
    strict_load: bool = False,
    filter_prefix: Any = None,
    specify_prefix: Any = None,
    choice_func: Callable[[str], bool] | None = None,
    crc_check: bool = False,
) -> dict[str, Any]:
    if not typed("ckpt_file_name", ckpt_file_name, str).endswith(".ckpt") or not os.path.isfile(ckpt_file_name):
        raise ValueError(f"{ckpt_file_name}: there is no such checkpoint file; its name must end in .ckpt")
    with open(ckpt_file_name, "rb") as file:
        content, checksum = checkpoint_format.split_checksum(file.read())
    if checksum and not at_least(_READS_CHECKSUMS):
        raise ValueError(f"{ckpt_file_name}: it was saved with crc_check, which needs MindSpore {_READS_CHECKSUMS}")
    if checksum and crc_check and checksum != checkpoint_format.checksum([content]):
        raise ValueError(f"{ckpt_file_name}: the checkpoint is damaged: its checksum does not match")
    try:
        stored = checkpoint_format.decode(content)
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{ckpt_file_name}: the checkpoint is damaged or encrypted") from error
    loaded = {
        name: value if isinstance(value, str) else Parameter(wrap(value), name)
        for name, value in stored.items()
        if name.startswith(_prefixes(specify_prefix) or "")
        and not name.startswith(_prefixes(filter_prefix))
        and (choice_func is None or choice_func(name))
    }
    if not loaded:
        raise ValueError(f"{ckpt_file_name}: no parameter is left to load")
    if net is not None:
        load_param_into_net(net, loaded, strict_load)
    return loaded


def _load(parameter: Parameter, value: Tensor, strict: bool) -> None:
    """2.5 drops trailing axes of size 1. Unless `strict`, a float may change its width, and so may an integer."""
    values, own = concrete(value), parameter._held.dtype
    if value.shape != parameter.shape + (1,) * (value.ndim - parameter.ndim):
        raise RuntimeError(f"{parameter.name} has shape {parameter.shape}, but the value to load has {value.shape}")
    if value.shape != parameter.shape and not at_least(V2_5):
        raise ValueError(f"{parameter.name} has shape {parameter.shape}, but the value to load has {value.shape}")
    if values.dtype != own and (strict or values.dtype.kind != own.kind):
        raise RuntimeError(f"{parameter.name} is {parameter.dtype}, but the value to load is {value.dtype}")
    fits = (value.shape, values.dtype) == (parameter.shape, own)
    parameter.set_data(value if fits else Tensor(values.reshape(parameter.shape).astype(own)))


@export("load_param_into_net")
def load_param_into_net(net: Any, parameter_dict: dict[str, Any], strict_load: bool = False) -> Any:
    """Returns the names that got no value; from 2.0 on, paired with the names of the values that were not used."""
    typed("net", net, _nn.Cell)
    for name, value in typed("parameter_dict", parameter_dict, dict).items():
        typed(name, value, Parameter, str)
    waiting = list(net.get_parameters())
    own_names = {parameter.name for parameter in waiting}
    unused = [name for name in parameter_dict if name not in own_names]
    prefix: str | None = ""
    while prefix is not None:
        for parameter in waiting:
            if prefix + parameter.name in parameter_dict:
                _load(parameter, parameter_dict[prefix + parameter.name], strict_load)
        waiting = [parameter for parameter in waiting if prefix + parameter.name not in parameter_dict]
        # Values saved from inside a larger network carry its prefix.
        prefixes = (
            name.removesuffix(own.name) for own in waiting for name in parameter_dict if name.endswith(own.name)
        )
        prefix = None if strict_load else next(prefixes, None)
    missing = [parameter.name for parameter in waiting]
    return (missing, unused) if at_least(V2_0) else missing
