"""Small changes to the benchmark's events, for the parts that upsert them."""

import itertools
import random
from pathlib import Path

UPSERT = ["--strategy", "upsert", "--key", "event_id"]
NO_UPKEEP = ["--table-property", "lakeql.upkeep.enabled=false"]


class Events:
    """The first rows of events.csv, whose ids count from 0."""

    def __init__(self, data: Path, rows: int | None, scratch: Path) -> None:
        self.file, self._changes, self._chance = data / "events.csv", scratch / "changes.csv", random.Random(1)
        with self.file.open() as lines:
            self._header = next(lines)
            self._sample = list(itertools.islice(lines, 1000))
            self.rows = rows or len(self._sample) + sum(1 for _ in lines)
        if rows:
            with self.file.open() as lines, (scratch / "first.csv").open("w") as first:
                first.writelines(itertools.islice(lines, rows + 1))
            self.file = scratch / "first.csv"

    def changes(self, count: int) -> Path:
        """A file with new values for so many rows, chosen at random."""
        ids, values = self._chance.sample(range(self.rows), count), self._chance.choices(self._sample, k=count)
        rows = (f"{key},{line.partition(',')[2]}" for key, line in zip(ids, values, strict=True))
        self._changes.write_text(self._header + "".join(rows))
        return self._changes
