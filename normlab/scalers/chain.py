"""The composition of two scalers, and the identity scaler."""

from dataclasses import replace
from typing import Any

import numpy as np

from normlab.errors import require
from normlab.scalers._engine.base import Scaler
from normlab.scalers._engine.inputs import ScalerInput
from normlab.scalers._engine.statistics import ColumnStatistics
from normlab.scalers._engine.validation import check_finite_output, check_training_integers
from normlab.scalers.affine import AffineScaler, CenterAndSpread


class Unscaled(AffineScaler):
    """The identity, named "none": the baseline that scalers are compared with."""

    formula = "x"
    output_range = "unchanged"
    outliers = "are unchanged"
    use_when = "the model is scale-invariant, as trees are"
    accepts_sparse = True
    _quoted_name = "'none'"

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        return 0, 1


class Chain(Scaler):
    """Apply two scalers in sequence.

    Unlike a Pipeline, it uses float64 between the steps, and its inverse checks feature names.

    Parameters
    ----------
    first, then : Scaler
        The steps. They are cloned before fitting.

    Attributes
    ----------
    first_, then_ : Scaler
        The fitted steps.

    Examples
    --------
    >>> from normlab.scalers import LogScaler, MinMaxScaler
    >>> Chain(LogScaler(10), MinMaxScaler()).fit_transform([[1], [10], [10_000]]).ravel()
    array([0.  , 0.25, 1.  ])
    """

    family = "chain"

    def __init__(self, first: Scaler, then: Scaler) -> None:
        self.first = first
        self.then = then

    @property
    def formula(self) -> str:  # type: ignore[override]
        return f"{self.first.formula}, then {self.then.formula}"

    @property
    def accepts_sparse(self) -> bool:  # type: ignore[override]
        return self.first.accepts_sparse and self.then.accepts_sparse

    @property
    def _quoted_name(self) -> str:
        return f"{self.first._quoted_name[:-1]}+{self.then._quoted_name[1:]}"

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the output feature names of the last step."""
        names = super().get_feature_names_out(input_features)
        return self.then_.get_feature_names_out(self.first_.get_feature_names_out(names))

    def _check_parameters(self) -> None:
        for step in self.first, self.then:
            require(isinstance(step, Scaler), "A Chain takes only normlab scalers. Use a Pipeline.")
            step._check_parameters()

    def _has_inverse(self) -> bool:
        return self.first._has_inverse() and self.then._has_inverse()

    def _fit(self, data: ScalerInput, previous: Any = None) -> None:
        self._fit_transform(_to_float64(data))

    def _fit_transform(self, data: ScalerInput) -> Any:
        first, then = self.first._clone_unfitted(), self.then._clone_unfitted()
        if then.requires_fit and not first.requires_fit:  # merged integers would look constant
            check_training_integers(data, ColumnStatistics(data.values, data.sample_weight))
        intermediate = first._fit_transform(_to_float64(data))
        result = then._fit_transform(_make_next_input(intermediate, data, first._quoted_name))
        self.first_, self.then_ = first, then
        self._record_features(data)
        return self._restore_dtype(result, data)

    def _transform(self, data: ScalerInput) -> Any:
        intermediate = self.first_._transform(_to_float64(data))
        next_input = _make_next_input(intermediate, data, self.first._quoted_name)
        return self._restore_dtype(self.then_._transform(next_input), data)

    def _inverse_transform(self, data: ScalerInput) -> Any:
        intermediate = self.then_._inverse_transform(_to_float64(data))
        next_input = _make_next_input(intermediate, data, f"inverting {self.then._quoted_name}")
        return self._restore_dtype(self.first_._inverse_transform(next_input), data)

    def _restore_dtype(self, result: Any, data: ScalerInput) -> Any:
        with np.errstate(over="ignore"):
            out = result.astype(data.values.dtype, copy=False)
        if out is not result:
            check_finite_output(data, out, self._quoted_name)
        return out

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.first.__sklearn_tags__().input_tags.positive_only
        return tags

    def _repr_html_(self) -> str:
        steps = (self.first_, self.then_) if hasattr(self, "first_") else (self.first, self.then)
        return "<p><i>and then</i></p>".join(step._repr_html_() for step in steps)


def _to_float64(data: ScalerInput) -> ScalerInput:
    values = data.values.astype(np.float64, copy=False)
    return replace(data, values=values, is_copy=data.is_copy or values is not data.values)


def _make_next_input(values: Any, data: ScalerInput, step_name: str) -> ScalerInput:
    """Wrap the output `values` of one step as the input of the next."""
    return replace(
        data,
        values=values,
        original=values,
        is_copy=True,
        is_sparse=not isinstance(values, np.ndarray),
        previous_step=step_name,
        bounds=None,
    )
