"""Feature scalers with scikit-learn's interface.

The formulas are in affine, valuewise, power, ranks, unit and whiten; `registry` maps names to
classes. Browser pages run this package on Python 3.14, with numpy and `normlab.errors` alone.
"""

from normlab.scalers._engine.base import Scaler
from normlab.scalers.affine import (
    AffineScaler,
    CenterScaler,
    DecimalScaler,
    MADScaler,
    MaxAbsScaler,
    MeanScaler,
    MinMaxScaler,
    ParetoScaler,
    RobustScaler,
    StandardScaler,
    VastScaler,
)
from normlab.scalers.chain import Chain
from normlab.scalers.power import BoxCoxScaler, YeoJohnsonScaler
from normlab.scalers.ranks import QuantileScaler, WinsorScaler
from normlab.scalers.registry import SCALERS, make_scaler
from normlab.scalers.saving import load_scaler, save_scaler
from normlab.scalers.unit import UnitScaler
from normlab.scalers.valuewise import (
    ArcsinhScaler,
    ArctanScaler,
    ExpScaler,
    Log1pScaler,
    LogScaler,
    SigmoidScaler,
    SqrtScaler,
    TanhScaler,
    ValueScaler,
)
from normlab.scalers.whiten import WhitenScaler

__all__ = [
    "SCALERS",
    "AffineScaler",
    "ArcsinhScaler",
    "ArctanScaler",
    "BoxCoxScaler",
    "CenterScaler",
    "Chain",
    "DecimalScaler",
    "ExpScaler",
    "Log1pScaler",
    "LogScaler",
    "MADScaler",
    "MaxAbsScaler",
    "MeanScaler",
    "MinMaxScaler",
    "ParetoScaler",
    "QuantileScaler",
    "RobustScaler",
    "Scaler",
    "SigmoidScaler",
    "SqrtScaler",
    "StandardScaler",
    "TanhScaler",
    "UnitScaler",
    "ValueScaler",
    "VastScaler",
    "WhitenScaler",
    "WinsorScaler",
    "YeoJohnsonScaler",
    "load_scaler",
    "make_scaler",
    "save_scaler",
]
