"""What a worker process is called to do for a job."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..contract.context import Context
from ..contract.references import map_paths
from ..support.cache import Cache, CacheFull, says_disk_is_full
from ..support.errors import UserError
from ..wording import series
from .job import Job, Recipe
from .keys import changed_sources, code_of
from .process import thread_limits
from .server import send
from .shipping import below_root
from .user_code import as_imported_here
from .work import execute

LOW_DISK = 2 << 30


@dataclass(frozen=True)
class Site:
    """Where a job runs, on a machine other than the one that planned it."""

    root: Path
    """The folder under which the job's files were written out."""
    cache: Cache
    code: Mapping[str, str | None]
    """The versions that the job was planned with."""

    def moved(self, value: Any) -> Any:
        return map_paths(value, lambda path: self.root / below_root(path))

    def recipe(self, recipe: Recipe) -> Recipe:
        names = ("options", "preprocess", "depends_on", "plugin_files", "sources")
        return replace(recipe, **self.moved({name: getattr(recipe, name) for name in names}))


def load_recipe(recipe: Recipe, site: Site | None) -> None:
    """Import the user's objects, once for all the jobs that are forked from this process."""
    recipe = site.recipe(recipe) if site else recipe
    # Its answers are cached under the code that was planned with, so must come from that code.
    changed = changed_sources(recipe.sources)
    if changed and site:
        raise UserError(
            f"A worker has another version of {series(changed)}. Install the same on every "
            "machine, or keep it beside the suite and list it in `depends_on`."
        )
    if changed:
        raise UserError(f"{series(changed)} changed during the run. Run it again.")
    for reference in recipe.references:
        reference.load()
    if recipe.traits.stateless and not recipe.shares_process and not recipe.traits.costly:
        # For the libraries that it imports, which each fit would otherwise import again.
        context = Context(recipe.labels.corpus, recipe.positive, aliases=recipe.aliases)
        as_imported_here(recipe.plugin).build(recipe.options, context)


def do_job(job: Job, threads: int, site: Site | None) -> bool:
    """Returns whether this process now holds a GPU."""
    if site:
        job = replace(job, recipe=site.recipe(job.recipe), cache=site.cache)
        _require_same_code(job.recipe, site)
    job = replace(job, cache=replace(job.cache, while_waiting=_not_timed))
    _limit_threads(threads)
    try:
        # On a cluster, the shards of a model that can be loaded are spread over the workers.
        execute(job, threads, send, stop_when_saved=bool(site) and job.train is not None)
    except Exception as error:
        # In the cache: for an entry, or for a checkpoint in the job's workspace.
        if isinstance(error, CacheFull) or (
            says_disk_is_full(error) and shutil.disk_usage(job.cache.root).free < LOW_DISK
        ):
            send("disk full", str(job.cache.root))
        raise
    torch = sys.modules.get("torch")
    return bool(torch and torch.cuda.is_initialized())


@contextmanager
def _not_timed() -> Iterator[None]:
    send("waiting")
    yield
    send("working")


def _require_same_code(recipe: Recipe, site: Site) -> None:
    """Its answers are cached under the client's code, so they must come from that code."""
    own = code_of(recipe.plugin, recipe.traits)
    if other := [name for name in own if name in site.code and own[name] != site.code[name]]:
        raise UserError(f"A worker has another version of {series(other)}.")


def _limit_threads(threads: int) -> None:
    """The variables hold the libraries that are yet to load; the calls, those that have."""
    if thread_limits(threads).items() <= os.environ.items():
        return
    from threadpoolctl import threadpool_limits

    os.environ.update(thread_limits(threads))
    threadpool_limits(threads)
    for module, setter in (("torch", "set_num_threads"), ("pyarrow", "set_cpu_count")):
        if module in sys.modules:
            getattr(sys.modules[module], setter)(threads)
