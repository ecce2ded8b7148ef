"""Claims, the evidence that determines their verdicts, and causes tested by ablation."""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from normlab.errors import make_choice_error, require
from normlab.harness.sources import Source
from normlab.model_selection.intervals import compute_mean_interval

type Relation = Literal[">", ">=", "<", "<="]
type Role = Literal["setting", "control", "caveat"]

COMPARISONS = frozendict({">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le})
# Fractions of the effect. All causes share them, so that no threshold is tuned to one result.
MAX_EFFECT_WITHOUT_CAUSE = 0.25
MIN_EFFECT_WITHOUT_RIVAL = 0.5


@dataclass(frozen=True)
class Evidence:
    """One measurement, and the test that it passes if the claim is true.

    Parameters
    ----------
    setting : str
        The dataset or configuration.
    quantity : str
        What was measured.
    measured : float
        The measured value.
    relation : {">", ">=", "<", "<="}
        How the claim requires `measured` to compare with `threshold`.
    threshold : float
        The value to compare with.
    interval : (float, float), default=None
        A confidence interval. If it contains `threshold`, the evidence does not vote.
    role : {"setting", "control", "caveat"}, default="setting"
        Only a setting votes. A control shows that the test works, and a caveat records a library's
        quirk or an extreme case.

    Examples
    --------
    >>> evidence = Evidence("Ames", "explained variance ratio", 0.695, ">", 0.99)
    >>> evidence.test, evidence.supports
    ('explained variance ratio > 0.99', False)
    """

    setting: str
    quantity: str
    measured: float
    relation: Relation
    threshold: float
    interval: tuple[float, float] | None = None
    role: Role = "setting"

    def __post_init__(self) -> None:
        if self.relation not in COMPARISONS:
            raise make_choice_error("relation", self.relation, COMPARISONS)
        if self.role not in (roles := get_args(Role.__value__)):
            raise make_choice_error("role", self.role, roles)
        # NaN fails every comparison, so a failed measurement would count as a refutation.
        for value in (self.measured, *(self.interval or ())):
            require(
                math.isfinite(value),
                f"Cannot evaluate '{self.test}' in '{self.setting}': it measured {value}.",
            )

    @classmethod
    def sampled(
        cls,
        setting: str,
        quantity: str,
        repeats: ArrayLike,
        relation: Relation,
        threshold: float,
        role: Role = "setting",
    ) -> Self:
        """Make evidence from the mean of `repeats`, with its 95% confidence interval.

        `repeats`, of shape (n_repeats,), holds independent measurements. The other parameters are
        those of `Evidence`.

        >>> gain = Evidence.sampled("Wine", "gain", [2, 9, 4, 13], ">", 5)
        >>> gain.measured, gain.supports, gain.votes  # the interval contains 5
        (7.0, True, False)
        """
        values = np.asarray(repeats, dtype=float)
        require(
            len(values) > 1,
            f"'{quantity}' in '{setting}' needs at least 2 repeats, not {len(values)}.",
        )
        mean = float(values.mean())
        return cls(
            setting, quantity, mean, relation, threshold, compute_mean_interval(values), role
        )

    @property
    def test(self) -> str:
        """The test as text."""
        return f"{self.quantity} {self.relation} {self.threshold:g}"

    @property
    def supports(self) -> bool:
        """Whether the measured value passes the test."""
        return self._passes_test(self.measured)

    @property
    def clear(self) -> bool:
        """Whether the entire interval lies on one side of the threshold."""
        return all(self._passes_test(bound) == self.supports for bound in self.interval or ())

    @property
    def votes(self) -> bool:
        """Whether this evidence counts towards the verdict."""
        return self.role == "setting" and self.clear

    def to_record(self) -> dict[str, Any]:
        """Return the evidence as stored in result.json."""
        return {
            "setting": self.setting,
            "test": self.test,
            "measured": float(self.measured),
            "supports": self.supports,
            "quantity": self.quantity,
            "relation": self.relation,
            "threshold": float(self.threshold),
            "interval": [float(bound) for bound in self.interval] if self.interval else None,
            "clear": self.clear,
            "role": self.role,
        }

    def _passes_test(self, value: float) -> bool:
        return bool(COMPARISONS[self.relation](value, self.threshold))


def make_evidence_by_setting(
    values: pd.Series, quantity: str, relation: Relation, threshold: float, role: Role = "setting"
) -> list[Evidence]:
    """Make evidence for each label in the index of `values`. Duplicate labels are repeats.

    >>> gains = pd.Series([7, 2, 9, 4, 13], ["Wine", "Ames", "Ames", "Ames", "Ames"])
    >>> [(e.setting, e.measured, e.votes) for e in make_evidence_by_setting(gains, "gain", ">", 5)]
    [('Wine', 7.0, True), ('Ames', 7.0, False)]
    """
    return [
        Evidence.sampled(setting, quantity, repeats, relation, threshold, role)
        if len(repeats) > 1
        else Evidence(setting, quantity, float(repeats.iloc[0]), relation, threshold, role=role)
        for setting, repeats in values.groupby(level=0, sort=False)
    ]


@dataclass(frozen=True)
class Cause:
    """An explanation of an effect, tested by ablation.

    Parameters
    ----------
    explanation : str
        The supposed cause, in one sentence.
    effect : str
        A quantity that is positive if the effect is present, and 0 if it is absent.
    measured : float or array-like of shape (n_repeats,)
        The effect size with no ablation.
    removed : mapping from str to float or array-like
        The effect size in each ablation that removes the cause. It must be under 25% of `measured`.
    rivals : mapping from str to float or array-like, default={}
        The effect size in each ablation that removes a rival cause. It must be over 50%.

    Examples
    --------
    >>> rescaled, centered = {"Rescaled": 40}, {"Centered": 800}
    >>> Cause("The variances are low.", "extra iterations", 960, rescaled, centered).confirmed
    True
    >>> Cause("The means are not 0.", "extra iterations", 960, centered, rescaled).confirmed
    False
    """

    explanation: str
    effect: str
    measured: ArrayLike
    removed: Mapping[str, ArrayLike]
    rivals: Mapping[str, ArrayLike] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require(self.removed, f"`removed` needs at least one ablation for: {self.explanation}")

    @property
    def size(self) -> float:
        """The mean effect size with no ablation."""
        return float(np.mean(np.asarray(self.measured, dtype=float)))

    @property
    def evidence(self) -> list[Evidence]:
        """The test that the effect exists, then one test for each ablation."""
        return [
            *self._make_tests({"As it is": self.measured}, ">", 0),
            *self._make_tests(self.removed, "<", MAX_EFFECT_WITHOUT_CAUSE),
            *self._make_tests(self.rivals, ">", MIN_EFFECT_WITHOUT_RIVAL),
        ]

    @property
    def confirmed(self) -> bool:
        """Whether every test passes, including its confidence interval."""
        return all(test.supports and test.clear for test in self.evidence)

    def to_record(self) -> dict[str, Any]:
        """Return the cause as stored in result.json."""
        return {
            "explanation": self.explanation,
            "confirmed": self.confirmed,
            "evidence": [test.to_record() for test in self.evidence],
        }

    def _make_tests(
        self, effect_sizes: Mapping[str, Any], relation: Relation, fraction: float
    ) -> list[Evidence]:
        threshold = fraction * self.size
        return [
            Evidence.sampled(ablation, self.effect, size, relation, threshold)
            if np.ndim(size)
            else Evidence(ablation, self.effect, float(size), relation, threshold)
            for ablation, size in effect_sizes.items()
        ]


@dataclass(frozen=True)
class Claim:
    """A statement about feature scaling, whose verdict is computed from its evidence.

    Parameters
    ----------
    id : str
        A unique identifier, which is also the claim's anchor in the ledger.
    statement : str
        The claim, as strongly as its source words it.
    evidence : sequence of Evidence
        At least one item must have the role "setting".
    correction : str, default=""
        The statement that the evidence supports.
    figure : str, default=""
        The name of the figure that shows the evidence.
    finding : str, default=""
        One sentence with a measured value.
    source : Source, default=None
        Who makes the claim.
    cause : Cause, default=None
        The tested explanation.
    """

    id: str
    statement: str
    evidence: Sequence[Evidence]
    correction: str = ""
    figure: str = ""
    finding: str = ""
    source: Source | None = None
    cause: Cause | None = None

    def __post_init__(self) -> None:
        require(
            any(test.role == "setting" for test in self.evidence),
            f"The claim '{self.id}' needs at least one Evidence with role='setting'.",
        )

    @property
    def verdict(self) -> Literal["holds", "fails", "depends"]:
        """`holds` if every vote supports the claim, `fails` if every vote is against it."""
        votes = {test.supports for test in self.evidence if test.votes}
        return "holds" if votes == {True} else "fails" if votes == {False} else "depends"

    def to_record(self) -> dict[str, Any]:
        """Return the claim as stored in result.json."""
        return {
            "id": self.id,
            "statement": self.statement,
            "verdict": self.verdict,
            "correction": self.correction,
            "finding": self.finding,
            "figure": self.figure,
            "source": asdict(self.source) if self.source else None,
            "cause": self.cause.to_record() if self.cause else None,
            "evidence": [test.to_record() for test in self.evidence],
        }
