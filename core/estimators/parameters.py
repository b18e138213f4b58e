"""Constructors made from annotations, so that a parameter is written once however many estimators have it."""

from collections.abc import Callable
from inspect import Parameter, Signature, get_annotations
from typing import Any, ClassVar, get_origin


def give_constructor(cls: Any) -> None:
    """Unless the class has one written by hand. Defaults follow the method resolution order, like any attribute."""
    if cls.__init__ is not object.__init__ and not hasattr(cls.__init__, "__signature__"):
        return
    hints = {name: hint for base in reversed(cls.__mro__) for name, hint in get_annotations(base).items()}
    declared = [name for name, hint in hints.items() if _is_parameter(name, hint) and hasattr(cls, name)]
    cls.__init__ = _constructor({name: getattr(cls, name) for name in declared})


def _is_parameter(name: str, hint: Any) -> bool:
    is_class_variable = hint is ClassVar or get_origin(hint) is ClassVar or str(hint).startswith("ClassVar")
    return not (is_class_variable or name.startswith("_") or name.endswith("_"))


def _constructor(defaults: dict[str, Any]) -> Callable:
    """As in scikit-learn, only `n_estimators` can be given by position."""
    kinds = dict.fromkeys(defaults, Parameter.KEYWORD_ONLY) | {"n_estimators": Parameter.POSITIONAL_OR_KEYWORD}
    parameters = [Parameter(name, kinds[name], default=default) for name, default in defaults.items()]
    signature = Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *sorted(parameters, key=lambda p: p.kind)])

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        given = signature.bind(self, *args, **kwargs).arguments
        for name, default in defaults.items():
            setattr(self, name, given.get(name, default))

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__
