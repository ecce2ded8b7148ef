"""The scalers by name. An entry here adds a scaler to the commands, the gallery and the docs."""

from functools import reduce
from typing import Any

from normlab.errors import make_choice_error
from normlab.scalers import affine, power, ranks, unit, valuewise, whiten
from normlab.scalers._engine.base import Scaler
from normlab.scalers.chain import Chain, Unscaled

SCALERS: dict[str, type[Scaler]] = {
    "center": affine.CenterScaler,
    "standard": affine.StandardScaler,
    "minmax": affine.MinMaxScaler,
    "mean": affine.MeanScaler,
    "maxabs": affine.MaxAbsScaler,
    "robust": affine.RobustScaler,
    "mad": affine.MADScaler,
    "pareto": affine.ParetoScaler,
    "vast": affine.VastScaler,
    "decimal": affine.DecimalScaler,
    "log": valuewise.LogScaler,
    "log1p": valuewise.Log1pScaler,
    "sqrt": valuewise.SqrtScaler,
    "exp": valuewise.ExpScaler,
    "arcsinh": valuewise.ArcsinhScaler,
    "arctan": valuewise.ArctanScaler,
    "sigmoid": valuewise.SigmoidScaler,
    "tanh": valuewise.TanhScaler,
    "boxcox": power.BoxCoxScaler,
    "yeojohnson": power.YeoJohnsonScaler,
    "quantile": ranks.QuantileScaler,
    "winsor": ranks.WinsorScaler,
    "unit": unit.UnitScaler,
    "whiten": whiten.WhitenScaler,
}


def make_scaler(name: str, **params: Any) -> Scaler:
    """Return a new, unfitted scaler.

    Parameters
    ----------
    name : str
        A key of `SCALERS`, "none" for the identity, or a chain such as "log+standard".
    **params
        Constructor parameters. In a chain, each goes to every step that accepts it.

    Examples
    --------
    >>> make_scaler("log+minmax", base=10, clip=True)
    Chain(first=LogScaler(base=10), then=MinMaxScaler(clip=True))
    """
    classes = [_get_scaler_class(step.strip()) for step in str(name).split("+")]
    accepted = dict.fromkeys(key for cls in classes for key in cls._get_parameter_names())
    for key in params:
        if key not in accepted:
            raise make_choice_error(f"{name} parameter", key, accepted)
    steps = [
        cls(**{key: params[key] for key in cls._get_parameter_names() if key in params})
        for cls in classes
    ]
    return reduce(Chain, steps)


def _get_scaler_class(name: str) -> type[Scaler]:
    if name == "none":
        return Unscaled
    if name not in SCALERS:
        raise make_choice_error("scaler", name, [*SCALERS, "none"])
    return SCALERS[name]
