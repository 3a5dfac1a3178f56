"""The copies of an experiment's data and models that are there for people. Nothing reads them."""

from collections.abc import Collection
from pathlib import Path

from bncli.experiment.identity import RUN_ID
from bncli.experiment.trials import Trial
from bncli.files import write_text
from bncli.tables.frames import decode
from bncli.tables.writer import write_table


def export_data(folder: Path, replicate: int, trial: Trial) -> None:
    """Write a replicate's cases, unless a stamp shows that the files hold these already."""
    (folder / "data").mkdir(parents=True, exist_ok=True)
    parts = {"train": trial.train, "test": trial.test}
    files = {folder / f"data/r{replicate}-{part}.csv.gz": data for part, data in parts.items()}
    stamp = folder / f"data/.r{replicate}"
    if _holds(stamp, trial.key) and all(path.exists() for path in files):
        return
    stamp.unlink(missing_ok=True)
    for path, data in files.items():
        assert data is not None
        write_table(decode(data), path)
    write_text(stamp, trial.key)


def export_model(folder: Path, run_id: str, model: str) -> None:
    path = folder / f"models/{run_id}.json"
    if not _holds(path, model):
        path.parent.mkdir(exist_ok=True)
        write_text(path, model)


def drop_other_models(folder: Path, run_ids: Collection[str]) -> None:
    """Remove the models of runs that the config no longer has. The store keeps them."""
    for path in folder.glob("models/*.json"):
        if RUN_ID.fullmatch(path.stem) and path.stem not in run_ids:
            path.unlink(missing_ok=True)


def _holds(path: Path, text: str) -> bool:
    return path.exists() and path.read_bytes() == text.encode()
