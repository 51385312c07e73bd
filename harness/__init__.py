"""Which text classifier is better, is the difference real, and where does it fail?

Everything that users and plugins need is listed in `__init__.pyi`. Names load on first use, so
that `harness --help` does not pay for numpy.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
