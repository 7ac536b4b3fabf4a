"""Asset checks. Totals that do not add up are an error, and the rest are warnings."""

import dagster as dg

from corpus_assets.defs.deployment import ASSETS, Deployment
from corpus_assets.report.checks import CHECKS, totals_add_up
from corpus_assets.store.corpus import Corpus


def check_specs(deployment: Deployment, stage: str) -> list[dg.AssetCheckSpec]:
    key = deployment.key(ASSETS[stage])
    return [
        dg.AssetCheckSpec(
            check.__name__, asset=key, description=check.__doc__, blocking=check is totals_add_up
        )
        for check in CHECKS.get(stage, ())
    ]


def check_results(corpus: Corpus, stage: str) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(
            check_name=check.__name__,
            passed=not problems,
            severity=dg.AssetCheckSeverity.ERROR if check is totals_add_up else dg.AssetCheckSeverity.WARN,
            metadata={"problems": " ".join(problems)} if problems else {},
        )
        for check in CHECKS.get(stage, ())
        for problems in [list(check(corpus))]
    ]
