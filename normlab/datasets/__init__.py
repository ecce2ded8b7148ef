"""Small real datasets. Nothing is downloaded. SOURCES.md beside this file credits them."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
lazy from sklearn.datasets import load_breast_cancer, load_digits, load_wine

__all__ = [
    "Dataset",
    "ames",
    "breast_cancer",
    "corpus",
    "digits",
    "series",
    "us_cities",
    "us_states",
    "wine",
]

DATA_DIRECTORY = Path(__file__).parent


@dataclass(frozen=True)
class Dataset:
    """Numeric features with no missing values, and an optional target.

    Parameters
    ----------
    name : str
        The name to show in figures and claims.
    X : DataFrame of shape (n_samples, n_features)
        The features.
    y : Series of shape (n_samples,), default=None
        The target.
    task : {"classification", "regression"}, default=None
        The kind of target.
    shared_unit : bool, default=None
        Whether all features have the same unit, if known.
    description : str, default=""
        The source of the data, or notes on how it was prepared.
    """

    name: str
    X: pd.DataFrame
    y: pd.Series | None = None
    task: str | None = None
    shared_unit: bool | None = None
    description: str = ""


def corpus() -> dict[str, Dataset]:
    """Load thirty real datasets from many fields, by name. `shared_unit` is model-labelled."""
    datasets = {}
    for row in pd.read_csv(DATA_DIRECTORY / "corpus" / "index.csv").itertuples():
        X = pd.read_csv(DATA_DIRECTORY / "corpus" / f"{row.name}.csv")
        y = X.pop("target")
        datasets[row.name] = Dataset(row.name, X, y, row.task, row.units == "same", row.uci_name)
    return datasets


def ames() -> pd.DataFrame:
    """Load 2,930 houses sold in Ames, Iowa, from 2006 to 2010.

    living_area and lot_area are in square feet, age in years at the sale and price in dollars.
    rooms, bedrooms and (full) bathrooms are counted above ground.
    """
    return pd.read_csv(DATA_DIRECTORY / "ames.csv")


def us_cities() -> pd.DataFrame:
    """Load 158 US cities of over 100,000 people in 1990, indexed by name, as in "Austin, TX".

    area is in square miles, crime in violent crimes a year per 100,000 people, and income is the
    median household's, in dollars. education (adults with a degree) and unemployment are in
    percent.
    """
    return pd.read_csv(DATA_DIRECTORY / "cities.csv", index_col="city")


def us_states() -> pd.DataFrame:
    """Load the 50 US states in the 1970s, indexed by name.

    population is in thousands, income in dollars a head, illiteracy and (high-school) graduates
    in percent, life_expectancy in years, murder per 100,000 people, frost in days a year and
    area in square miles.
    """
    return pd.read_csv(DATA_DIRECTORY / "states.csv", index_col="state")


def series() -> dict[str, pd.Series]:
    """Load six time series, by name. Each is indexed by year, with 1965.5 for July 1965.

    These rise: co2 (at Mauna Loa, in parts per million, monthly), gdp (of the US, in billions of
    2005 dollars a year, quarterly) and prices (the US consumer price index, quarterly). These are
    mean-reverting: unemployment (in the US, in percent, quarterly), sunspots
    (their number, yearly) and sea (the Pacific's surface off Peru, in °C, monthly).
    """
    table = pd.read_csv(DATA_DIRECTORY / "series.csv", index_col="year")
    return {name: rows["value"].rename(name) for name, rows in table.groupby("series", sort=False)}


def wine() -> tuple[pd.DataFrame, pd.Series]:
    """Load 13 chemical measurements of wines, X (178, 13), and the cultivar, y (178,)."""
    return load_wine(return_X_y=True, as_frame=True)


def breast_cancer() -> tuple[pd.DataFrame, pd.Series]:
    """Load 30 measurements of cell nuclei, X (569, 30), and y (569,), which is 1 if benign."""
    return load_breast_cancer(return_X_y=True, as_frame=True)


def digits() -> tuple[pd.DataFrame, pd.Series]:
    """Load 8 × 8 images with pixels from 0 to 16, X (1797, 64), and the digit, y (1797,)."""
    return load_digits(return_X_y=True, as_frame=True)
