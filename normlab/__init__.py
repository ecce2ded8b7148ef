"""What feature scaling does to machine learning: scalers, experiments and lessons."""

# The imports are lazy, so that `normlab --help` does not wait for scikit-learn.
lazy import normlab.advisor as advisor
lazy import normlab.datasets as datasets
lazy import normlab.figures as figures
lazy from normlab.advisor.comparison import Comparison, compare
lazy from normlab.cli import run_script
lazy from normlab.errors import UserError, require
lazy from normlab.harness.claims import Cause, Claim, Evidence
lazy from normlab.harness.pictures import Picture
lazy from normlab.harness.result import Result
lazy from normlab.harness.runner import run
lazy from normlab.harness.sources import Source
lazy from normlab.scalers import (
    SCALERS,
    AffineScaler,
    ArcsinhScaler,
    ArctanScaler,
    BoxCoxScaler,
    CenterScaler,
    Chain,
    DecimalScaler,
    ExpScaler,
    Log1pScaler,
    LogScaler,
    MADScaler,
    MaxAbsScaler,
    MeanScaler,
    MinMaxScaler,
    ParetoScaler,
    QuantileScaler,
    RobustScaler,
    Scaler,
    SigmoidScaler,
    SqrtScaler,
    StandardScaler,
    TanhScaler,
    UnitScaler,
    ValueScaler,
    VastScaler,
    WhitenScaler,
    WinsorScaler,
    YeoJohnsonScaler,
    load_scaler,
    make_scaler,
    save_scaler,
)
lazy from normlab.tables.io.reader import read_table

__all__ = [name for name in dir() if not name.startswith("_")]
