"""A live layer with a `call` of its own, which runs on a twin of the layer.

It first runs on Keras's symbolic tensors, which record each function of keras.ops. Code that uses
the back end directly refuses those. It then runs on zeros, and what it does between one layer and
the next is unknown.
"""

import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, Protocol

import keras

from kernelwalk.core.errors import InputError
from kernelwalk.networks import ops
from kernelwalk.networks.graph import MisfitError, Tensor, constant, current_graph, misfit, weight


class NodeFollower(Protocol):
    """What it needs of `live.LiveTrace`."""

    def variable(self, variable: Any) -> Tensor: ...
    def follow(self, node: Any, inner: Any, made: dict[int, Tensor]) -> None: ...


class OwnCode:
    def __init__(
        self, trace: NodeFollower, layer: Any, inner: Callable[..., Any], trainable: bool
    ) -> None:
        self.trace, self.layer, self.inner, self.trainable = trace, layer, inner, trainable
        self.attributes: dict[str, Any] = {}
        """Those that its code has set, or could change in place."""
        self.is_symbolic, self.is_built = True, layer.built
        self.made: dict[int, Tensor] = {}
        self._handed_out: list[Any] = []

    def call(self, *args: Any, **options: Any) -> Any:
        nodes = current_graph().nodes
        before, attempts = len(nodes), []
        for is_symbolic in (True, False):
            self.is_symbolic = is_symbolic
            try:
                return self._run(args, options)
            except (MisfitError, InputError):
                raise
            except Exception as error:
                attempts.append((error, nodes[before:]))
                del nodes[before:]
                self.attributes, self.is_built = {}, self.layer.built
        nodes += attempts[0][1]
        # Where both fail, a ValueError from Keras is the one that names the shapes.
        cause = next((e for e, _ in attempts if "shape" in str(e)), attempts[-1][0])
        said = " ".join(str(cause).split())[:200].rstrip(".")
        inputs = [x for x in keras.tree.flatten(args) if isinstance(x, Tensor)]
        raise misfit(
            "call", inputs, f"its code raises {type(cause).__name__}: {said}", axes=(0, 1, 2)
        )

    def _run(self, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        self.made, self._handed_out = {}, []
        twin, kind = _Twin(self), type(self.layer)
        if not self.is_built and kind.build not in (keras.Layer.build, keras.Model.build):
            shapes = keras.tree.map_structure(lambda x: getattr(x, "shape", None), list(args))
            kind.build(twin, *shapes[: len(inspect.signature(kind.build).parameters) - 1])
        self.is_built = True
        if "training" in inspect.signature(kind.call).parameters and len(args) < 2:
            options = options | {"training": False}
        return self.ours(kind.call(twin, *self.theirs(args), **self.theirs(options)))

    def theirs(self, value: Any) -> Any:
        """What the layer's code gets in place of a value."""
        if isinstance(value, keras.Variable):
            value = self.trace.variable(value)
        if isinstance(value, Tensor):
            given = (keras.KerasTensor if self.is_symbolic else keras.ops.zeros)(value.shape)
            self.made[id(given)] = value
            self._handed_out.append(given)
            return given
        if isinstance(value, keras.Layer) and not isinstance(value, _Inner):
            return _Inner(self, value)
        if isinstance(value, keras.random.SeedGenerator):
            return 0  # drawing from it would change its state
        if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
            return (list if isinstance(value, list) else tuple)(map(self.theirs, value))
        if isinstance(value, dict):
            return {key: self.theirs(each) for key, each in value.items()}
        return value

    def ours(self, values: Any) -> Any:
        return keras.tree.map_structure(self._tensor, values)

    def _tensor(self, value: Any) -> Any:
        if isinstance(value, keras.KerasTensor):
            self._catch_up(value)
        elif id(value) not in self.made and hasattr(value, "shape"):
            if self.is_symbolic:
                return constant(tuple(value.shape))
            sources = list(dict.fromkeys(self.made.values()))
            self.made[id(value)] = ops.unknown("own_code", sources, tuple(value.shape))
            self._handed_out.append(value)
        return self.made.get(id(value), value)

    def _catch_up(self, symbol: Any) -> None:
        """Follows what Keras has recorded on the way to this tensor."""
        waiting = [symbol]
        while waiting:
            if id(waiting[-1]) in self.made:
                waiting.pop()
                continue
            operation, index, _ = waiting[-1]._keras_history
            node = operation._inbound_nodes[index]
            if missing := [x for x in node.input_tensors if id(x) not in self.made]:
                waiting += reversed(missing)
            else:
                self.trace.follow(node, self.inner, self.made)
                self._handed_out.append(node)
                if id(waiting.pop()) not in self.made:
                    raise TypeError("a function gives other results than Keras says")


class _Twin:
    """Stands for `self` in the layer's code, and keeps what that code sets."""

    def __init__(self, code: OwnCode) -> None:
        vars(self)["_code"] = code

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that super() and isinstance take it for the layer."""
        return type(self._code.layer)

    def __setattr__(self, name: str, value: Any) -> None:
        code = self._code
        code.attributes[name] = code.made.get(id(value), value)

    def __getattr__(self, name: str) -> Any:
        code = self._code
        if name not in code.attributes:
            member = getattr(type(code.layer), name, None)
            if isinstance(member, property) and member.fget and not hasattr(keras.Model, name):
                return member.fget(self)
            value = getattr(code.layer, name)
            if isinstance(member, FunctionType) and isinstance(value, MethodType):
                return MethodType(member, self)
            if not isinstance(value, list | dict) or code.is_built:
                return code.theirs(value)
            code.attributes[name] = list(value) if isinstance(value, list) else dict(value)
        value = code.attributes[name]
        return value if not code.is_built and isinstance(value, list | dict) else code.theirs(value)

    def add_weight(self, *args: Any, **options: Any) -> Any:
        given = inspect.signature(keras.Layer.add_weight).bind_partial(self, *args, **options)
        shape = options.get("shape", next((a for a in args if not isinstance(a, str)), ()))
        trainable = self._code.trainable and given.arguments.get("trainable", True)
        return self._code.theirs(weight(tuple(shape or ()), trainable))

    def add_loss(self, loss: Any) -> None:
        pass


class _Inner:
    """Stands for a layer that the code calls."""

    def __init__(self, code: OwnCode, layer: Any) -> None:
        vars(self).update(_code=code, _layer=layer)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._layer)

    def __call__(self, *args: Any, **options: Any) -> Any:
        code = self._code
        return code.theirs(code.inner(self._layer)(*code.ours(args), **code.ours(options)))

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self)[name] = value

    def __getattr__(self, name: str) -> Any:
        if name == "call":
            return self
        if name == "build":  # it is built when it is called
            return lambda *_, **__: None
        return self._code.theirs(getattr(self._layer, name))
