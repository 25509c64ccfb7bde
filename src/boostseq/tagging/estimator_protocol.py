"""What scikit-learn asks of an estimator, without importing scikit-learn.

That import would take longer than all else that a server does before its first answer.
"""

import inspect
from collections.abc import Callable
from typing import Any, Self

from boostseq.errors import InputError, unknown_name


def available_if(check: Callable[[Any], bool]) -> Callable[[Any], Any]:
    """Decorate a method so that `hasattr` finds it only on the objects that pass `check`."""

    class Conditional:
        def __init__(self, method: Any) -> None:
            self._method = method

        def __get__(self, owner: Any, kind: Any = None) -> Any:
            if owner is not None and not check(owner):
                raise AttributeError(f"This {kind.__name__} has no {self._method.__name__}.")
            return self._method.__get__(owner, kind)

    return Conditional


class EstimatorProtocol:
    """The settings are the arguments of `__init__`, which stores them under their own names."""

    _is_clone = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings. With `deep`, those of a part are listed too, as in `method__C`."""
        settings = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for name, part in list(settings.items()):
            if deep and hasattr(part, "get_params") and not isinstance(part, type):
                settings |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return settings

    def set_params(self, **params: Any) -> Self:
        """Change settings. Those of a part are named as in `method__C`."""
        known = self.get_params(deep=False)
        # A part is replaced before its own settings are changed.
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, inner = key.partition("__")
            if name not in known:
                raise InputError(unknown_name("setting", name, known))
            if not inner:
                setattr(self, name, params[key])
            elif hasattr(getattr(self, name), "set_params"):
                getattr(self, name).set_params(**{inner: params[key]})
            else:
                raise InputError(
                    f"{key} needs an estimator as {name}, not {getattr(self, name)!r}."
                )
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        shown = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = [f"{k}={text}" for k, text in shown.items() if text != repr(defaults[k].default)]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_clone__(self) -> Self:
        from sklearn.base import clone

        unfitted = type(self)(**clone(self.get_params(deep=False), safe=False))
        unfitted._is_clone = True
        return unfitted

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))
