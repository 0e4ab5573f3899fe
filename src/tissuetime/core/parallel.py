"""Independent pieces of work, run through joblib, with their progress shown where an interface asks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from tissuetime.core.errors import InputError
from tissuetime.core.spelling import Spelling, current_spelling, spell, spelling_as

Item = TypeVar("Item")
Returned = TypeVar("Returned")

Tracker = Callable[[Iterable[Any], str, int], Iterable[Any]]  # passes on steps, given their label and their count
tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> Any:
    """A context in which BLAS uses one thread: no oversubscription, and the same sums on any number of workers."""
    return _thread_pools().limit(limits=1, user_api="blas")


def _run_alone(work: Callable[[Item], Returned], item: Item, spelling: Spelling) -> Returned:
    token = tracker.set(None)
    try:
        with one_blas_thread(), spelling_as(spelling):
            return work(item)
    finally:
        tracker.reset(token)


def parallel_map(
    work: Callable[[Item], Returned],
    items: Iterable[Item],
    jobs: int | None = 1,
    label: str = "",
    count: int | None = None,
) -> list[Returned]:
    """`work` on each item, in order. With `jobs=None`, an enclosing `joblib.parallel_config` decides where.

    Items may be made one by one, so that they are not all in memory at once; `count` then says how many there are.
    """
    from joblib import Parallel, delayed

    spelling = current_spelling.get()  # other threads and machines do not inherit it
    if count is None:
        items = list(items)
        count = len(items)
    with one_blas_thread():
        outcomes: Iterable[Returned]
        if jobs == 1 or count < 2:
            outcomes = (_run_alone(work, item, spelling) for item in items)
        else:
            runner = Parallel(jobs, return_as="generator", prefer="threads")
            outcomes = runner(delayed(_run_alone)(work, item, spelling) for item in items)
        if label and (track := tracker.get()) and count > 1:
            outcomes = track(outcomes, label, count)
        return list(outcomes)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """A context in which `parallel_map` sends its work to a Dask scheduler, if there is an address."""
    if not address:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            f"{spell('cluster')} needs Dask. Install tissuetime with its 'dask' extra.", option="cluster"
        ) from error
    from joblib import parallel_config

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"{spell('cluster')}: no Dask scheduler answers at {address}.", option="cluster") from error
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield
