"""Mocks for unit tests of a program that uses NodeNetwork. Copy this file into your project.

Pulumi's mocks see a NodeNetwork as one registration with no children, so these pass its inputs to
`pulumi-resource-nodenetwork render`, which must be on PATH and applies the real validation and rendering.
"""

import asyncio
import base64
import contextvars
import json
import runpy
import shutil
import subprocess
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pulumi
import yaml
from pulumi.runtime.rpc import unwrap_rpc_secret

# An object has the keys of its YAML, such as "podAntiAffinity".
Object = dict[str, Any]

_PLUGIN = "pulumi-resource-nodenetwork"


class RefusedError(Exception):
    """The plugin has refused some inputs. The message lists them all."""


@dataclass
class Cluster:
    """The objects that a program would create. A field that it leaves to Kubernetes' defaults is absent."""

    objects: list[Object] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def all(self, kind: str) -> list[Object]:
        return [each for each in self.objects if each["kind"] == kind]

    def get(self, kind: str, name: str) -> Object:
        by_name = {each["metadata"]["name"]: each for each in self.all(kind)}
        if name not in by_name:
            raise LookupError(f"no {kind} is named {name}; there are: {', '.join(by_name)}")
        return by_name[name]

    def stateful_set(self, name: str) -> Object:
        return self.get("StatefulSet", name)

    def service(self, name: str) -> Object:
        return self.get("Service", name)

    def files(self, stateful_set: str, name: str) -> dict[str, str]:
        """File name to content, for a `files` volume of one StatefulSet."""
        volumes = self.stateful_set(stateful_set)["spec"]["template"]["spec"].get("volumes", [])
        volume: Object = next((each for each in volumes if each["name"] == name), {})
        if "configMap" in volume:
            return dict(self.get("ConfigMap", volume["configMap"]["name"])["data"])
        if "secret" in volume:
            encoded = self.get("Secret", volume["secret"]["secretName"])["data"]
            return {file: base64.b64decode(content).decode() for file, content in encoded.items()}
        raise LookupError(f"{stateful_set} has no files named {name}")


def run(program: Callable[[], object] | Path, config: Mapping[str, str] | None = None) -> Cluster:
    """Runs a function, or a folder's `__main__.py`, under mocks. The config keys lack the project's prefix."""
    mocks = _Mocks()

    def declare() -> None:
        if isinstance(program, Path):
            runpy.run_path(str(program), run_name="__main__")
        else:
            program()

    async def run_mocked() -> None:
        pulumi.runtime.set_mocks(mocks, project="project", preview=False)
        pulumi.runtime.set_all_config({f"project:{key}": value for key, value in (config or {}).items()})
        pulumi.runtime.test(declare)()  # type: ignore[no-untyped-call]

    try:
        # Pulumi keeps a program's state in an event loop and in context variables, so each run gets its own.
        with closing(asyncio.new_event_loop()) as loop:
            contextvars.Context().run(loop.run_until_complete, run_mocked())
    finally:
        # A refusal comes before whatever the program made of the missing outputs.
        if mocks.refusals:
            raise mocks.refusals[0] from None
    return mocks.cluster


class _Mocks(pulumi.runtime.Mocks):
    def __init__(self) -> None:
        self.cluster = Cluster()
        self.refusals: list[RefusedError] = []

    def new_resource(self, args: pulumi.runtime.MockResourceArgs) -> tuple[str, Object]:
        inputs = _plain(args.inputs)
        if args.typ == "nodenetwork:index:NodeNetwork":
            settings = {"network": args.name, "namespace": "default", **inputs}
            rendered = self._rendered(settings)
            self.cluster.objects.extend(rendered.objects)
            self.cluster.warnings.extend(rendered.warnings)
            return args.name, _outputs(settings["network"], settings["namespace"], rendered)
        if args.typ == "nodenetwork:index:SpreadDeployment":
            settings = {"name": args.name, "namespace": "default", **inputs}
            return args.name, {**settings, "selector": {"deployment": settings["name"]}}
        if args.typ.startswith("kubernetes:") and "kind" in inputs:
            inputs["metadata"] = {"name": args.name, **inputs.get("metadata", {})}
            self.cluster.objects.append(inputs)
        return args.name, inputs

    def call(self, args: pulumi.runtime.MockCallArgs) -> tuple[Object, list[tuple[str, str]]]:
        if args.token != "nodenetwork:index:getNodes":
            raise NotImplementedError(f"no mock answers {args.token}")
        query = _plain(args.args)
        layouts = {
            name: {key: instance.get(key) for key in ("replicas", "statefulSetName")}
            for name, instance in query["instances"].items()
        }
        template = {"spec": {"containers": [{"name": "node", "image": "any"}]}}
        return {"nodes": _nodes(query["namespace"], self._rendered({**query, "instances": layouts, "template": template}))}, []

    def _rendered(self, inputs: Object) -> Cluster:
        try:
            return _render(inputs)
        except RefusedError as refusal:
            # Raised from a mock, it would also be logged once for each of the resource's outputs.
            self.refusals.append(refusal)
            return Cluster()


def _plain(value: Any) -> Any:
    """Pulumi hands a mock its secrets in wrappers, and every number as a float."""
    value = unwrap_rpc_secret(value)
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _render(inputs: Object) -> Cluster:
    if not shutil.which(_PLUGIN):
        raise FileNotFoundError(f"{_PLUGIN} must be on PATH")
    text = json.dumps(inputs, ensure_ascii=False)
    result = subprocess.run([_PLUGIN, "render"], input=text, capture_output=True, encoding="utf-8", check=False)
    if result.returncode != 0:
        raise RefusedError(result.stderr)
    # The warning about rollout.strategy is for those who apply the rendered objects without Pulumi.
    warnings = [line for line in result.stderr.splitlines() if not line.startswith("warning: rollout.strategy:")]
    return Cluster(list(yaml.safe_load_all(result.stdout)), warnings)


def _outputs(network: str, namespace: str, rendered: Cluster) -> Object:
    instances = _instances(rendered)
    headless = {each["spec"]["serviceName"] for each in instances.values()}
    clients = {each["metadata"]["name"] for each in rendered.all("Service")} - headless
    return {
        "network": network,
        "namespace": namespace,
        "selector": {"role": "node", "network": network},
        "statefulSets": {instance: each["metadata"]["name"] for instance, each in instances.items()},
        "nodes": _nodes(namespace, rendered),
        "endpoints": {name: {"cluster": f"{name}.{namespace}.svc"} for name in sorted(clients)},
        "placement": {},
    }


def _instances(rendered: Cluster) -> dict[str, Object]:
    return {each["spec"]["selector"]["matchLabels"]["instance"]: each for each in rendered.all("StatefulSet")}


def _nodes(namespace: str, rendered: Cluster) -> list[Object]:
    nodes = []
    for instance, stateful_set in sorted(_instances(rendered).items()):
        for ordinal in range(stateful_set["spec"]["replicas"]):
            name = f"{stateful_set['metadata']['name']}-{ordinal}"
            address = f"{name}.{stateful_set['spec']['serviceName']}.{namespace}.svc"
            nodes.append({"name": name, "instance": instance, "ordinal": ordinal, "address": address})
    return nodes
