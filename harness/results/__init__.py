"""Every figure of a run, as stored in `results.json`. Reporters read these and compute nothing."""

from .base import *  # noqa: F403
from .classifier import *  # noqa: F403
from .comparison import *  # noqa: F403
from .dataset import *  # noqa: F403
from .diagnostics import *  # noqa: F403
from .overall import *  # noqa: F403
from .run import *  # noqa: F403
from .statistics import *  # noqa: F403
