import pickle

import cloudpickle

CELL = """
import threading
import harness

lock = threading.Lock()

class Own(harness.Options):
    size: int = 1
"""


def test_options_defined_in_a_notebook_travel_without_its_other_variables():
    """Before 2.9, pydantic kept all of the cell's variables in the class."""
    namespace = {"__name__": "__main__"}
    exec(CELL, namespace)
    assert pickle.loads(cloudpickle.dumps(namespace["Own"](size=2))).size == 2
