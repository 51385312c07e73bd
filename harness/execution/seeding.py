"""Seeds the global random generators, which a user's model may draw from."""

import importlib.util
import random
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np


def seed_generators(seed: int) -> None:
    """Those of `random`, NumPy and torch. Torch is not imported, but seeded whenever it is."""
    random.seed(seed)
    np.random.seed(seed)
    _torch_seeder.seed = seed
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    elif _torch_seeder not in sys.meta_path:
        sys.meta_path.insert(0, _torch_seeder)


class _TorchSeeder:
    """An import hook, for a model that imports torch within `fit` or `predict`."""

    seed = 0

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != "torch":
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        sys.meta_path.insert(0, self)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute(module)
                module.manual_seed(self.seed)

            spec.loader.exec_module = execute_and_seed
        return spec


_torch_seeder = _TorchSeeder()
