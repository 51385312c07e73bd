"""Runs the benchmarks and prints a Markdown table for each topic."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from .timing import Case, timed

HELPERS = {"__main__", "timing", "corpus", "peers", "simulations", "plain_script", "commands"}
TOPICS = sorted({m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)])} - HELPERS)


def report(case: Case) -> None:
    seconds, ours = timed(case.ours, case.repeats)
    if not case.peers:
        print(f"| {case.name} | {seconds:.3g} | | | | {case.compare(ours, None)} |", flush=True)
    for name, peer in case.peers.items():
        peer_seconds, theirs = timed(peer, case.repeats)
        cells = (
            *(case.name, f"{seconds:.3g}", name, f"{peer_seconds:.3g}"),
            *(f"{peer_seconds / seconds:.1f}x", case.compare(ours, theirs)),
        )
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; default: all")
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to see that it works")
    parser.add_argument("--match", default="", help="only cases whose name holds this")
    arguments = parser.parse_args()
    for topic in arguments.topics or TOPICS:
        print(f"\n## {topic}\n\n| work | ours, s | peer | peer, s | ratio | answers |")
        print("|---|--:|---|--:|--:|---|")
        for case in importlib.import_module(f"benchmarks.{topic}").cases(arguments.quick):
            if arguments.match in case.name:
                report(case)


if __name__ == "__main__":
    main()
