"""What each classifier's predictions cost, in an order in which money counts before time."""

from typing import NamedTuple

from ..suite.answers import Models


class Price(NamedTuple):
    dollars: float
    """For 1,000 rows."""
    seconds: float
    """For one row."""
    costly: bool
    """It is paid, served or as slow as a transformer, so that doing without it is a saving."""

    @property
    def order(self) -> tuple[float, float]:
        """Time decides only among free models: a provider's latency varies too much."""
        return self.dollars, 0.0 if self.dollars else self.seconds


def prices(models: Models) -> dict[str, Price]:
    """For those that were timed. Empty if none is costly: there is then nothing to save."""
    found = {
        name: Price(
            model.cost.dollars_per_1k or 0.0,
            1 / model.cost.rows_per_second,
            model.candidate.traits.costly or model.cost.latency_median is not None,
        )
        for name, model in models.items()
        if model.cost.rows_per_second
    }
    return found if any(price.costly for price in found.values()) else {}
