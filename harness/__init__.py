"""Which text classifier is better, is the difference real, and where does it fail?

Everything that users and plugins need is named here. Names load on first use, so that
`harness --help` does not pay for numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import compare as compare
    from .api import load as load
    from .api import predict as predict
    from .api import run as run
    from .cache import cache_dir as cache_dir
    from .classifier import Classifier as Classifier
    from .classifier import Explanation as Explanation
    from .classifier import Facts as Facts
    from .classifier import Output as Output
    from .classifier import Weights as Weights
    from .context import Context as Context
    from .dataset import About as About
    from .dataset import Dataset as Dataset
    from .dataset import Split as Split
    from .dataset import Submission as Submission
    from .digests import digest as digest
    from .digests import source_digest as source_digest
    from .errors import UserError as UserError
    from .errors import listing as listing
    from .errors import nearest as nearest
    from .escaping import file_name as file_name
    from .escaping import printable as printable
    from .escaping import spreadsheet_safe as spreadsheet_safe
    from .hookspecs import hookimpl as hookimpl
    from .labels import label_key as label_key
    from .metric import Metric as Metric
    from .options import NameOrPath as NameOrPath
    from .options import Options as Options
    from .options import SuitePath as SuitePath
    from .plugin import ClassifierPlugin as ClassifierPlugin
    from .plugin import DatasetPlugin as DatasetPlugin
    from .plugin import Destination as Destination
    from .plugin import Perturbation as Perturbation
    from .plugin import Reporter as Reporter
    from .plugin import Traits as Traits
    from .preprocessing import preprocess as preprocess
    from .references import Reference as Reference
    from .results import Results as Results

__version__ = "0.1.0"

_MODULES = {
    "api": ("compare", "load", "predict", "run"),
    "classifier": ("Classifier", "Explanation", "Facts", "Output", "Weights"),
    "context": ("Context",),
    "dataset": ("About", "Dataset", "Split", "Submission"),
    "digests": ("digest", "source_digest"),
    "errors": ("UserError", "listing", "nearest"),
    "escaping": ("file_name", "printable", "spreadsheet_safe"),
    "hookspecs": ("hookimpl",),
    "labels": ("label_key",),
    "metric": ("Metric",),
    "options": ("NameOrPath", "Options", "SuitePath"),
    "plugin": (
        *("ClassifierPlugin", "DatasetPlugin", "Destination"),
        *("Perturbation", "Reporter", "Traits"),
    ),
    "preprocessing": ("preprocess",),
    "references": ("Reference",),
    "results": ("Results",),
    "cache": ("cache_dir",),
}
_HOME = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOME)

    def __getattr__(name: str) -> Any:
        if name not in _HOME:
            raise AttributeError(f"module 'harness' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f".{_HOME[name]}", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
