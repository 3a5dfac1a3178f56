"""Finished steps, one file each, named by a digest of all that the step depends on.

Files appear whole or not at all, and two writers of one file write the same numbers, so
processes can share a store without locks.
"""

import json
from pathlib import Path

from bncli.experiment.execution.isolation import Outcome, exceeded
from bncli.files import write_text


class Store:
    def __init__(self, folder: Path, limits: dict[str, float]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self.limits = folder, limits

    def get(self, key: str) -> Outcome | None:
        """The stored outcome, if the step would end the same way under the present limits."""
        try:
            outcome = json.loads((self._folder / f"{key}.json").read_bytes())
        except (FileNotFoundError, ValueError):  # a power cut can leave a file short
            return None
        if "exceeded" in outcome:
            name, limit = outcome["exceeded"]
            return outcome if self.limits.get(name) == limit else None
        return None if exceeded(outcome, self.limits) else outcome

    def put(self, key: str, outcome: Outcome) -> None:
        """Keep results and passed limits. Any other failure may be chance, and is tried again."""
        if "result" in outcome or "exceeded" in outcome:
            write_text(self._folder / f"{key}.json", json.dumps(outcome))
