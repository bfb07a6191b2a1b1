"""`mindspore.mint`: the operators of `ops` under the names, arguments and index dtypes of PyTorch."""
