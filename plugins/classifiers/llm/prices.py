"""From tokens to dollars."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

import harness

from .options import LLMOptions, Price


@dataclass(frozen=True)
class Tokens:
    input: int
    output: int
    cached: int = 0
    """Those of `input` that the server had cached, which may cost less."""


Pricing = Callable[[Tokens, float], float]
"""Takes a request's tokens and its Unix time, since prices change, and gives dollars."""


def pricing(options: LLMOptions) -> Pricing:
    """The suite's price, else nothing on this machine, else the bundled table's."""
    if options.price or options.is_loopback:
        price = options.price or Price(input=0, output=0)
        return lambda tokens, _: (tokens.input * price.input + tokens.output * price.output) / 1e6

    from genai_prices import Usage, calc_price

    def from_table(tokens: Tokens, time: float) -> float:
        usage = Usage(
            input_tokens=tokens.input, cache_read_tokens=tokens.cached, output_tokens=tokens.output
        )
        found = calc_price(
            usage,
            options.model,
            provider_api_url=options.url,
            genai_request_timestamp=datetime.fromtimestamp(time, UTC),
        )
        return float(found.total_price)

    try:
        # The table also lists models for which it has no price.
        if from_table(Tokens(1, 1), datetime.now(UTC).timestamp()) > 0:
            return from_table
    except LookupError:
        pass
    raise harness.UserError(
        f"No price is known for {options.model!r} at {options.url}. Give it in dollars a million "
        "tokens, as in price = { input = 0.15, output = 0.60 }, with zeros if it is free."
    )
