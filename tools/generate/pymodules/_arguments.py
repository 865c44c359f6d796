"""Turns a function's dict arguments into classes.

Pulumi gives the keys of a dict their schema names in a resource's inputs, but not in a function's arguments, where
`stateful_set_name` would reach the plugin as it is. It does rename the fields of a class.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import pulumi


def as_class(cls: type, value: Any) -> Any:
    return _convert(value, lambda fields: cls(**fields))


def as_map_of(cls: type, value: Any) -> Any:
    return _convert(value, lambda entries: {key: as_class(cls, entry) for key, entry in entries.items()})


def _convert(value: Any, conversion: Callable[[Mapping[str, Any]], Any]) -> Any:
    if isinstance(value, pulumi.Output) or inspect.isawaitable(value):
        return pulumi.Output.from_input(value).apply(lambda known: _convert(known, conversion))
    return conversion(value) if isinstance(value, Mapping) else value
