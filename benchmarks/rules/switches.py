"""Ways to switch a rule off for a while."""

from contextlib import contextmanager
from functools import partial
from unittest.mock import patch


def replaced(owner, name, value):
    """With a module's constant or function, or a class's method, replaced."""
    return partial(patch.object, owner, name, value)


def setting(record, name, value):
    """With one field of a frozen record of settings changed, in every module that has imported it."""

    @contextmanager
    def changed():
        before = getattr(record, name)
        object.__setattr__(record, name, value)
        try:
            yield
        finally:
            object.__setattr__(record, name, before)

    return changed
