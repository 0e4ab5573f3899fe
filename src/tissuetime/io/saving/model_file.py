"""Model files: plain JSON with a format version, checked against the model's types when read."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from tissuetime.core.errors import InputError, require
from tissuetime.core.spelling import spell_verb
from tissuetime.io.saving.migrations import MIGRATIONS

BUNDLED = Path(__file__).parents[2] / "bundled"
FORMAT = "tissuetime-model"
FORMAT_VERSION = 3
_MOST_BYTES = 200_000_000
_LARGEST_NUMBER = 1e15
Model = TypeVar("Model")


class _Envelope(msgspec.Struct):
    format: str = ""
    format_version: int = 0
    model: dict[str, Any] = {}


def encode_model(model: object) -> bytes:
    """A model as JSON bytes, wrapped with the format's name and version."""
    content = {"format": FORMAT, "format_version": FORMAT_VERSION, "model": model}
    return msgspec.json.encode(content, enc_hook=lambda array: array.tolist()) + b"\n"


def write_model(model: object, path: Path) -> None:
    """Save a model as a JSON file in the current format."""
    path.write_bytes(encode_model(model))


def _array(_: type, stored: Any) -> Any:
    array = np.array(stored)
    if array.dtype.kind not in "fi" or not (np.abs(array) < _LARGEST_NUMBER).all():
        raise ValueError("expected numbers of an ordinary size")
    return array


def read_model(path: Path, kinds: type[Model]) -> Model:
    """Load a model file, migrate it from any older format, and validate it against the type `kinds`."""
    require(path.stat().st_size <= _MOST_BYTES, f"{path}: at over {_MOST_BYTES // 10**6} MB, this is not a model file.")
    fix = f"Give the model.json that {spell_verb('train')} or {spell_verb('refine')} wrote."
    try:
        envelope = msgspec.json.decode(path.read_bytes().removeprefix(b"\xef\xbb\xbf"), type=_Envelope)
        require(envelope.format == FORMAT, f"{path}: not a tissuetime model. {fix}")
        require(
            envelope.format_version <= FORMAT_VERSION,
            f"{path}: the model is in format {envelope.format_version}, and this release reads formats up to "
            f"{FORMAT_VERSION}. Upgrade to a newer tissuetime.",
        )
        stored = envelope.model
        for version in range(envelope.format_version, FORMAT_VERSION):
            stored = MIGRATIONS[version](stored)
        return msgspec.convert(stored, kinds, dec_hook=_array)
    except (
        msgspec.DecodeError,
        UnicodeError,
        RecursionError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
    ) as error:
        raise InputError(f"{path}: the model file is damaged, or is not a model ({error}). {fix}") from error
