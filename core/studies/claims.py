"""The schema of a study's claims.

A claim is about one set of runs, or compares two sets, which are called its sides.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from antlab.core.base.setting_errors import SettingsConflictError
from antlab.core.base.settings import ValidatedModel
from antlab.core.errors import InputError, format_suggestion
from antlab.core.utils.formatting import format_brief

SOLVE_TIME_METRIC = "solved_at"
"""A censored metric: for an unsolved run, it is only known to exceed the last generation."""
Selector = dict[str, Any]
"""Factors that a run must have, such as {"arm": "neat"}. {"any": [...]} allows several values."""


class Claim(ValidatedModel):
    """One entry of `[[study.claims]]`. The field names are its keys; see docs/studies.md."""

    text: str
    metric: str | None = None
    """By default `test_score`, or `test_value` where normalised scores are not comparable."""
    of: Selector = Field({})
    """The runs of the first side."""
    above: Selector | None = None
    matches: Selector | None = None
    their_metric: str | None = None
    """The metric of the second side, if it differs from `metric`."""
    at_least: float | None = None
    at_most: float | None = None
    correlates_with: str | None = None
    """If set, the value is the correlation of two mean curves: `metric` and this one."""
    reaches: float | None = None
    """If set, the value is the fraction of runs in which `metric` is at least this threshold."""
    margin: float = Field(0.01, ge=0)
    """The smallest difference that matters."""

    @model_validator(mode="after")
    def _validate_test_keys(self) -> Self:
        """Require exactly one of the four tests, and reject incompatible options."""
        tests = ("above", "matches", "at_least", "at_most")
        given_tests = [test for test in tests if getattr(self, test) is not None]
        if len(given_tests) != 1:
            given_text = " and ".join(given_tests) or "none"
            raise SettingsConflictError(
                f"a claim must have exactly one of these keys; got {given_text}.", *tests
            )
        if self.correlates_with and self.at_least is None and self.at_most is None:
            raise SettingsConflictError(
                f"requires at_least or at_most; got {given_tests[0]}.", "correlates_with"
            )
        if self.reaches is not None and (self.correlates_with or self.their_metric):
            other_key = "correlates_with" if self.correlates_with else "their_metric"
            raise SettingsConflictError(
                "a claim must have at most one of these keys; got both.", "reaches", other_key
            )
        if self.reaches is not None and self.metric == SOLVE_TIME_METRIC:
            raise SettingsConflictError(
                f"requires a metric that every run has; got metric = {SOLVE_TIME_METRIC}.",
                "reaches",
            )
        return self

    @property
    def second_selector(self) -> Selector | None:
        """The selector of the second side, from `above` or `matches`. None if there is one side."""
        return self.matches if self.above is None else self.above

    def validate_names(
        self, factors: Mapping[str, Sequence[Any]], metrics: Collection[str]
    ) -> None:
        """Raise `InputError` if the claim names something that is not in `factors` or `metrics`.

        `factors` maps each factor to its values. `their_metric` without a second side is rejected
        too.
        """
        for selector in (self.of, self.above, self.matches):
            for key, values in flatten_selector(selector or {}).items():
                _require_known(key, factors)
                if not values:
                    raise InputError(f"{key}: any must list at least one value; got [].")
                for value in values:
                    _require_known(value, factors[key], f"{key} ")
        metric = "test_score" if self.metric is None else self.metric
        for name in (metric, *filter(None, (self.their_metric, self.correlates_with))):
            _require_known(name, metrics, "curve " if self.correlates_with else "")
        if self.their_metric and self.second_selector is None:
            raise InputError("their_metric requires above or matches; got neither.")


def _require_known(name: Any, known_names: Collection[Any], prefix: str = "") -> None:
    """Raise `InputError`, with a suggestion, unless `name` is in `known_names`."""
    if name not in list(known_names):
        hint = format_suggestion(format_brief(name), map(format_brief, known_names))
        raise InputError(f"the study has no {prefix}{format_brief(name)}. {hint}")


def flatten_selector(selector: Selector, prefix: str = "") -> dict[str, list[Any]]:
    """Return the list of values that `selector` allows for each factor, by dotted key.

    TOML parses an unquoted `task.size` as nested tables, which are flattened here.
    """
    allowed: dict[str, list[Any]] = {}
    for key, value in selector.items():
        if isinstance(value, dict) and not isinstance(value.get("any"), list):
            allowed |= flatten_selector(value, f"{prefix}{key}.")
        else:
            allowed[prefix + key] = value["any"] if isinstance(value, dict) else [value]
    return allowed
