"""What every stored record is made of."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Schemas are built on first use, which keeps start-up short.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Estimate(Record):
    """A figure with its 95% interval. All three numbers are None where the figure is undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    method: str = ""
    """The published name of the interval."""
    caution: str | None = None
    """Why the interval is only approximate, and made wide: `a class has only 4 rows`."""
