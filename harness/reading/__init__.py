"""Reads users' files: any format to a `Table`, and tables to labelled rows.

Names load on first use, so that a plugin can declare its options without importing pyarrow.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
