"""Watch one batch pass through a module, to learn its layers. Functions such as `F.relu` count as layers too."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from inkdigit.recipes.summary import INPUT, LayerSummary


class Trace(TorchFunctionMode):
    """`output` is what the module gave. `digest` tells it from modules that compute something else."""

    def __init__(self, network: nn.Module, images: Tensor) -> None:
        super().__init__()
        self.layers: list[LayerSummary] = []
        self._names = {id(parameter): name for name, parameter in network.named_parameters()}
        self._batch, self._depth, self._hash = len(images), 0, hashlib.sha256()
        self._counts = Counter[str]()
        self._listed: dict[object, str] = {}
        # For each tensor, the layers that it comes from. Holding the tensor keeps its id from being used again.
        self._sources: dict[int, tuple[Tensor, tuple[str, ...]]] = {id(images): (images, (INPUT,))}
        self._paths = {module: name for name, module in network.named_modules() if name and _is_layer(module)}
        with ExitStack() as hooks:
            for module in self._paths:
                hooks.enter_context(module.register_forward_pre_hook(self._enter))
                hooks.enter_context(module.register_forward_hook(self._leave, with_kwargs=True))
            with self:
                self.output = network(images)
        self.digest = self._hash.hexdigest()[:16]

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        if not self._depth and any(True for _ in _tensors(result)):
            kind, given = func.__name__.strip("_"), [*args, *kwargs.values()]
            words = [str(x) for x in args if _is_setting(x)]
            words += [
                f"{key}={x}"
                for key, x in kwargs.items()
                if _is_setting(x) and not isinstance(x, bool) and key[0] != "_"
            ]
            weights = [x for x in _tensors(given) if id(x) in self._names]
            is_listed = bool(weights) or hasattr(nn.functional, kind)
            self._record(kind if is_listed else None, kind, ", ".join(words), given, result, weights)
        return result

    def _enter(self, module: nn.Module, args: object) -> None:
        self._depth += 1

    def _leave(self, module: nn.Module, args: object, kwargs: dict[str, object], result: object) -> None:
        if self._depth == 1:
            kind, given = type(module).__name__, [args, *kwargs.values()]
            self._record(self._paths[module], kind, module.extra_repr(), given, result, [*module.parameters()])
        self._depth -= 1

    def _record(
        self, name: str | None, kind: str, details: str, given: object, result: object, weights: Sequence[Tensor]
    ) -> None:
        """Without a `name`, it only passes its inputs on, as a reshape does."""
        known = (self._sources[id(x)][1] for x in _tensors(given) if id(x) in self._sources)
        sources = tuple(dict.fromkeys(source for each in known for source in each))
        shapes = {self._names[id(x)]: tuple(x.shape) for x in weights}
        self._hash.update(repr((kind, details, sources, shapes)).encode())
        if name and (first := next(_tensors(result), None)) is not None:
            # A loop over rows runs the same layers again, and they are listed once.
            if (key := tuple(shapes) or (name, sources)) not in self._listed:
                self._counts[name] += 1
                self._listed[key] = name if self._counts[name] == 1 else f"{name}_{self._counts[name]}"
                output = [*first.shape]
                if self._batch in output:
                    output.remove(self._batch)
                self.layers.append(LayerSummary(self._listed[key], kind, details, sources, tuple(output), shapes))
            sources = (self._listed[key],)
        self._sources |= {id(x): (x, sources) for x in _tensors(result)}


def _is_layer(module: nn.Module) -> bool:
    return isinstance(module, nn.MultiheadAttention) or not any(True for _ in module.children())


def _is_setting(value: object) -> bool:
    return all(map(_is_setting, value)) if isinstance(value, tuple | list) else isinstance(value, int | float)


def _tensors(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, tuple | list):
        for part in value:
            yield from _tensors(part)
