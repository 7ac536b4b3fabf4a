"""Asset checks. Totals that do not add up are an error, and the rest are warnings."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from corpus_assets.defs.deployment import ASSETS, Deployment
from corpus_assets.experiments.published import Experiment, staleness
from corpus_assets.experiments.upkeep import status_of, statuses
from corpus_assets.report.checks import CHECKS, totals_add_up

IS_CURRENT = "is_current"
_WARN, _ERROR = dg.AssetCheckSeverity.WARN, dg.AssetCheckSeverity.ERROR


def check_specs(deployment: Deployment, stage: str) -> list[dg.AssetCheckSpec]:
    if stage not in CHECKS:
        return []
    key = deployment.key(ASSETS[stage])
    about = {check.__name__: check.__doc__ for check in CHECKS[stage]}
    about[IS_CURRENT] = "No experiment's result is stale. The keep_in_step sensor keeps this up to date."
    return [
        dg.AssetCheckSpec(name, asset=key, description=text, blocking=name == totals_add_up.__name__)
        for name, text in about.items()
    ]


def check_results(experiment: Experiment, stage: str) -> list[dg.AssetCheckResult]:
    if stage not in CHECKS:
        return []
    results = [
        dg.AssetCheckResult(
            check_name=check.__name__,
            passed=not problems,
            severity=_ERROR if check is totals_add_up else _WARN,
            metadata={"experiment": experiment.name} | ({"problems": " ".join(problems)} if problems else {}),
        )
        for check in CHECKS[stage]
        for problems in [list(check(experiment.results.stages[stage]))]
    ]
    # This run's results may not be published yet.
    own = status_of(stage, staleness(experiment.folder, experiment.name, results=experiment.results))
    return [*results, dg.AssetCheckResult(**currency(statuses(experiment.folder)[stage] | {experiment.name: own}))]


def currency(status_of: Mapping[str, str]) -> dict[str, Any]:
    """The outcome of is_current, which names each stale experiment and why it is."""
    stale = {name: status for name, status in status_of.items() if status}
    return {"check_name": IS_CURRENT, "passed": not stale, "metadata": stale, "severity": _WARN}
