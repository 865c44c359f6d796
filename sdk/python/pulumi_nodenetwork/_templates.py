# *** WARNING: this file was copied from tools/generate/pymodules. Do not edit it here. ***

"""The types of pod templates: a class, a dict, or an output of either.

They are recursive because mypy then leaves them folded. Unfolding them to word an error, even one about another
argument, takes it about a minute.
"""

from collections.abc import Awaitable
from typing import TypeAlias, Union

import pulumi
from pulumi_kubernetes.core import v1

PodTemplateSpecInput: TypeAlias = Union[
    v1.PodTemplateSpecArgs,
    v1.PodTemplateSpecArgsDict,
    Awaitable["PodTemplateSpecInput"],
    "pulumi.Output[PodTemplateSpecInput]",
    None,
]

PodTemplateSpecPatchInput: TypeAlias = Union[
    v1.PodTemplateSpecPatchArgs,
    v1.PodTemplateSpecPatchArgsDict,
    Awaitable["PodTemplateSpecPatchInput"],
    "pulumi.Output[PodTemplateSpecPatchInput]",
    None,
]
