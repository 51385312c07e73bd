"""Offers the built-in metrics, which `harness.stats` declares, to suites."""

import harness
from harness.stats import BUILT_IN_METRICS


@harness.hookimpl
def harness_metrics() -> list[harness.Metric]:
    return list(BUILT_IN_METRICS)
