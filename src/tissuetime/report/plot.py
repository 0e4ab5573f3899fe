"""One plot of a report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Plot:
    """A figure that is drawn only when it is asked for."""

    name: str
    caption: str
    draw: "Callable[[Figure], object]"
    size: tuple[float, float] = (4.6, 3.8)  # inches; narrow enough to stay legible on a phone
    choice: str = ""  # plots with a choice share one place, and a menu picks among them

    @property
    def shape(self) -> float:
        """Width over height."""
        return round(self.size[0] / self.size[1], 4)
