"""The base classes: scikit-learn's interface, and the validation around each formula."""

from collections.abc import Callable
from copy import deepcopy
from functools import cache
from html import escape
from inspect import Parameter, signature
from typing import Any, ClassVar, Self

import numpy as np

from normlab.errors import UserError, require
from normlab.scalers._engine import validation
from normlab.scalers._engine.blocks import UFUNC_BUFFER_SIZE
from normlab.scalers._engine.inputs import (
    OutOfBoundsError,
    ScalerInput,
    convert_input,
    convert_sample_weight,
    make_dataframe,
)
from normlab.scalers._engine.sklearn_compat import (
    NotFittedError,
    Transformer,
    available_if,
    get_config,
)
from normlab.scalers._engine.statistics import ColumnStatistics
from normlab.scalers._engine.validation import LARGE_INTEGER, Domain

PICKLE_VERSION = 2  # stored as "_layout", which version 1 lacks
MAX_DISPLAYED_FEATURES = 20


class Scaler(Transformer):
    """The base class of all scalers.

    A subclass implements `_estimate_parameters`, `_apply_formula` and, if it is invertible,
    `_apply_inverse_formula`. The last axis of each fitted array indexes the features.

    Attributes
    ----------
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Defined only if all column labels are strings, as in scikit-learn.
    column_names_ : list of str or None
        The column labels as strings, including numeric labels such as years.
    data_min_, data_max_ : ndarray of shape (n_features,)
        The extremes of the training set. Chains and stateless scalers do not define them.
    """

    # Descriptions for the docs, the course and the Jupyter display.
    family: str
    formula: str
    output_range: str
    outliers: str
    use_when: str
    sklearn_equivalent = ""

    domain = validation.BOUNDED
    inverse_domain = validation.FINITE
    requires_fit = True
    accepts_sparse = False
    _boolean_parameters: tuple[str, ...] = ()
    _sparse_hint = 'Use "maxabs" or "unit", which preserve sparsity'

    # Metadata routing passes sample_weight to a scaler without an explicit request.
    __metadata_request__fit: ClassVar = {"sample_weight": True}

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Estimate the scaling parameters from the training set, and return the scaler.

        Parameters
        ----------
        X : {array-like, DataFrame, sparse matrix} of shape (n_samples, ..., n_features)
            The training set. Missing values are ignored.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. A sample of weight 3 counts as three samples.
        """
        self._fit(self._validate_input(X, sample_weight))
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit to `X` and return it scaled. See `fit` for the parameters."""
        data = self._validate_input(X, sample_weight)
        return data.restore_shape(self._fit_transform(data))

    def transform(self, X: Any) -> Any:
        """Scale `X` with the fitted parameters.

        Parameters
        ----------
        X : {array-like, DataFrame, sparse matrix} of shape (n_samples, ..., n_features)
            The features of `fit`, in the same order. It is not modified.

        Returns
        -------
        X_scaled : {ndarray, sparse matrix} of the same shape, or the DataFrame of `set_output`
            Missing values are NaN. The dtype is float64, unless `X` is float32 or float16.
        """
        data = self._validate_input(X, check_features=validation.check_input_features)
        return data.restore_shape(self._transform(data))

    @available_if(lambda self: self._has_inverse())
    def inverse_transform(self, X: Any) -> Any:
        """Return the scaled `X` in its original units. Shapes and types are as in `transform`."""
        data = self._validate_input(X, check_features=validation.check_output_features)
        out = self._inverse_transform(data)
        output_config = getattr(self, "_sklearn_output_config", {})
        library = output_config.get("transform") or get_config()["transform_output"]
        if library == "default" or data.is_sparse or len(data.original_shape or ()) > 2:
            return data.restore_shape(out)
        return make_dataframe(out, library, getattr(self, "column_names_", data.names), X)

    def select(self, *columns: str | int) -> Self:
        """Return a fitted scaler for a subset of the features.

        Parameters
        ----------
        *columns : str or int
            The names or indices of the features, in the order that the new scaler expects.

        Examples
        --------
        >>> from normlab import MinMaxScaler
        >>> scaler = MinMaxScaler().fit([[1, 100], [3, 500]])
        >>> scaler.select(1).inverse_transform([0.25, 0.5])
        array([200., 300.])
        """
        self._check_is_fitted()
        require(columns, 'select needs at least one column, as in select("price") or select(0, 2).')
        require(
            self.family != "across columns",
            f"{self._quoted_name} mixes features, so it does not support select. Transform all "
            "features, or fit another scaler on the subset.",
        )
        indices = [validation.get_column_index(self, column) for column in columns]

        def select_features(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: select_features(item) for key, item in value.items()}
            if isinstance(value, Scaler):
                return value.select(*indices)
            if isinstance(value, list):
                return [value[j] for j in indices]
            return value[..., indices] if isinstance(value, np.ndarray) else value

        subset = self._clone_unfitted()
        subset.__dict__.update(select_features(self._get_fitted_attributes()))
        subset.n_features_in_ = len(indices)
        return subset

    def _check_parameters(self) -> None:
        """Raise `UserError` if a constructor parameter is invalid."""
        for name in self._boolean_parameters:
            if (value := getattr(self, name)) not in (True, False):
                raise UserError(f"{name} must be True or False, not {value!r}.")

    def _estimate_parameters(self, column: ColumnStatistics) -> None:
        """Set the fitted attributes."""
        raise NotImplementedError

    def _apply_formula(self, data: ScalerInput) -> Any:
        """Return the scaled values, computed by one of the `map_*` functions in `blocks`."""
        raise NotImplementedError

    def _summarize_features(self) -> dict[str, np.ndarray]:
        """Return the per-feature values that the Jupyter display shows."""
        return {}

    @property
    def _quoted_name(self) -> str:
        return repr(type(self).__name__.removesuffix("Scaler").lower())

    def _has_inverse(self) -> bool:
        return hasattr(self, "_apply_inverse_formula")

    @classmethod
    @cache
    def _get_parameter_names(cls) -> tuple[str, ...]:
        return tuple(signature(cls).parameters)

    def _get_fitted_attributes(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def _clone_unfitted(self) -> Self:
        """Return an unfitted copy, like scikit-learn's `clone`."""
        clone = object.__new__(type(self))
        parameters = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        clone.__dict__.update(deepcopy(parameters))
        return clone

    def _check_is_fitted(self) -> None:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit on the training set."
            )

    def _validate_input(
        self, X: Any, sample_weight: Any = None, check_features: Callable[..., None] | None = None
    ) -> ScalerInput:
        """Convert `X` to floats. `check_features` compares its features with those of `fit`."""
        self._check_parameters()
        n_features = getattr(self, "n_features_in_", 0) if check_features else 0
        if check_features and self.requires_fit and not n_features:
            self._check_is_fitted()
        data = convert_input(X, allow_1d=n_features == 1)
        if data.is_sparse and not self.accepts_sparse:
            raise UserError(
                f"{self._quoted_name} would make sparse input dense. {self._sparse_hint}, or pass "
                "X.toarray()."
            )
        if check_features and n_features:
            check_features(self, data)
        if sample_weight is not None:
            data.sample_weight = convert_sample_weight(sample_weight, data)
        return data

    def _fit(self, data: ScalerInput, previous: Any = None) -> None:
        """Validate before setting attributes, so that a rejected batch leaves the fit intact."""
        if self.requires_fit:
            with np.errstate(all="ignore"):  # also restores the buffer size
                np.setbufsize(UFUNC_BUFFER_SIZE)
                column = ColumnStatistics(
                    data.values, data.sample_weight, previous, data.describe_column
                )
                low, high = np.fmin.reduce(column.minimum), np.fmax.reduce(column.maximum)
                if low < self.domain.low or high > self.domain.high:
                    validation.check_domain(data, self.domain, self._quoted_name, low, high)
                if np.fmin.reduce(column.raw_range) < validation.MIN_RANGE:
                    validation.check_resolution(data, column.raw_range)
                if max(-low, high) >= LARGE_INTEGER:
                    validation.check_training_integers(data, column)
                self._estimate_parameters(column)
            self.data_min_, self.data_max_ = column.minimum, column.maximum
        else:
            self._check_values(data, self.domain, self._quoted_name)
        if previous is None:
            self._record_features(data)

    def _record_features(self, data: ScalerInput) -> None:
        self.n_features_in_ = data.values.shape[1]
        self.column_names_ = data.names
        self.__dict__.pop("feature_names_in_", None)
        if data.names and data.names == data.labels:
            self.feature_names_in_ = np.array(data.names, object)

    def _fit_transform(self, data: ScalerInput) -> Any:
        if not self.requires_fit:
            out = self._transform(data)
            self._record_features(data)
            return out
        self._fit(data)
        if data.sample_weight is not None:  # _fit does not validate samples of weight zero
            return self._transform(data)
        return self._run_formula(self._apply_formula, data)

    def _transform(self, data: ScalerInput) -> Any:
        """Check bounds block by block, and validate the whole input only if that check fails."""
        if not data.is_copy:  # a copy is overwritten, so it could not be validated afterwards
            limit = LARGE_INTEGER if self.requires_fit else np.inf
            data.bounds = max(self.domain.low, -limit), min(self.domain.high, limit)
            try:
                return self._run_formula(self._apply_formula, data)
            except OutOfBoundsError:
                data.bounds = None
        magnitude = self._check_values(data, self.domain, self._quoted_name)
        if self.requires_fit and magnitude >= LARGE_INTEGER:
            validation.check_new_integers(data, self.data_min_, self.data_max_)
        return self._run_formula(self._apply_formula, data)

    def _inverse_transform(self, data: ScalerInput) -> Any:
        self._check_values(data, self.inverse_domain, f"the inverse of {self._quoted_name}")
        formula = self._apply_inverse_formula  # type: ignore[attr-defined]
        return self._run_formula(formula, data, name_prefix="the inverse of ")

    def _check_values(self, data: ScalerInput, domain: Domain, formula_name: str) -> float:
        """Reject values outside `domain`, and return the largest absolute value."""
        values = data.values if isinstance(data.values, np.ndarray) else data.values.data
        low = float(np.fmin.reduce(values, axis=None, initial=np.inf))
        high = float(np.fmax.reduce(values, axis=None, initial=-np.inf))
        validation.check_domain(data, domain, formula_name, low, high)
        return max(-low, high)

    def _run_formula(self, formula: Callable, data: ScalerInput, name_prefix: str = "") -> Any:
        """Detect overflow from the floating-point flags, which needs no pass over the output."""
        errors: list[tuple] = []
        with np.errstate(
            all="ignore", over="call", divide="call", call=lambda *error: errors.append(error)
        ):
            np.setbufsize(UFUNC_BUFFER_SIZE)
            out = formula(data)
        if errors:
            validation.check_finite_output(data, out, name_prefix + self._quoted_name)
        return out

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_layout": PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self.__dict__.pop("_layout", 1) == 1:
            _migrate_version_1(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.requires_fit
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        tags.input_tags.sparse = self.accepts_sparse
        tags.input_tags.positive_only = self.domain.low >= -1
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _repr_html_(self) -> str:
        """Show the formula and the fitted parameters, unstyled so as to suit any theme."""
        if not self.requires_fit:
            body = "<p>Stateless: it has no fitted parameters.</p>"
        elif not hasattr(self, "n_features_in_"):
            body = "<p>Not fitted yet: call <code>fit</code> on the training set.</p>"
        else:
            import pandas as pd  # an optional dependency of the scalers

            names = self.column_names_ or [f"column {j}" for j in range(self.n_features_in_)]
            extremes = {"training min": self.data_min_, "training max": self.data_max_}
            body = pd.DataFrame(self._summarize_features() | extremes, index=names).to_html(
                float_format="{:,.7g}".format, na_rep="–", max_rows=MAX_DISPLAYED_FEATURES, border=0
            )
        title = f"<b>{escape(repr(self))}</b>: <code>{escape(self.formula)}</code>"
        return f"<div><p>{title}</p>{body}</div>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if get_config()["display"] == "diagram" else {}
        return {"text/plain": repr(self)} | html


class IncrementalScaler(Scaler):
    """A scaler whose statistics can be accumulated batch by batch."""

    __metadata_request__partial_fit: ClassVar = {"sample_weight": True}
    statistics_: dict[str, np.ndarray]

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Update the fit with one batch, as if `fit` had seen all batches. See `fit`."""
        if not hasattr(self, "statistics_"):
            return self.fit(X, y, sample_weight)
        data = self._validate_input(X, sample_weight, validation.check_input_features)
        self._fit(data, self.statistics_)
        return self

    def _estimate_parameters(self, column: ColumnStatistics) -> None:
        super()._estimate_parameters(column)
        n_samples = column.X.shape[0] if column.weights is None else column.weights.sum()
        n_previous = column.previous["rows"] if column.previous else np.zeros(column.n_features)
        self.statistics_ = column.accumulated | {"rows": n_previous + n_samples}


def _migrate_version_1(scaler: Scaler) -> None:
    """Add the attributes that normlab 0.1 did not pickle, with values that preserve the output."""
    state = scaler.__dict__
    for name, parameter in signature(type(scaler)).parameters.items():
        if parameter.default is not Parameter.empty:
            state.setdefault(name, parameter.default)
    if not (n_features := state.get("n_features_in_")):
        return
    if "data_range_" in state:
        state["range_"] = state.pop("data_range_")
    if "statistics_" in state:
        state["statistics_"] = state["statistics_"] | {"rows": np.full(n_features, np.nan)}
    if "spread_" in state and "center_remainder_" in state:  # 0.1 ignored a negligible remainder
        scale = np.minimum(state["data_max_"] - state["data_min_"], abs(state["spread_"]))
        if not (abs(state["center_remainder_"]) > 1e-14 * scale).any():
            state["center_remainder_"] = np.zeros(n_features)
    if "lambdas_" in state:  # 0.1 had no linear tails
        state["knots_"] = np.full((2, n_features), [[-np.inf], [np.inf]])
        state["slopes_"] = np.ones((2, n_features))
