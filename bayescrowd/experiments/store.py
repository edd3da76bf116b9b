"""Finished runs in a folder, one small file each, named by all that decides the run."""

import json
import os
from hashlib import sha256
from pathlib import Path

import numpy as np

from bayescrowd.errors import Message
from bayescrowd.experiments.replays import Curve
from bayescrowd.storage.atomic import replacing


class RunStore:
    """A file is a checksum on one line and JSON on the next. Grids can share a folder."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder).expanduser()
        if self._folder.exists() and not self._folder.is_dir():
            raise NotADirectoryError(
                Message("{} is a file. {store=} takes a folder, old or new.", folder)
            )
        self._folder.mkdir(parents=True, exist_ok=True)

    def put(self, key: str, curve: Curve) -> None:
        """Store a run, whole or not at all."""
        scores = {name: values.tolist() for name, values in curve.scores.items()}
        body = json.dumps([curve.checkpoints.tolist(), scores, curve.totals]).encode()
        with replacing(self._path(key)) as scratch:
            scratch.write_bytes(_checksum(key, body) + b"\n" + body)

    def get(self, key: str) -> Curve | None:
        """A stored run; None if there is none, or if it is damaged."""
        if not self._path(key).exists():
            return None
        checksum, _, body = self._path(key).read_bytes().partition(b"\n")
        if checksum != _checksum(key, body):
            return None
        checkpoints, scores, totals = json.loads(body)
        arrays = {name: np.array(values) for name, values in scores.items()}
        return Curve(np.array(checkpoints), arrays, totals)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.run"


def _checksum(key: str, body: bytes) -> bytes:
    return sha256(key.encode() + body).hexdigest().encode()
