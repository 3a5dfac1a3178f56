"""Networks and data, as plain values that every peer's environment can unpickle."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

import bncli
from bncli import bundled
from bncli.model.dataset import Dataset
from bncli.model.sampling import forward_sample, hide
from bncli.scoring.criteria import textbook_scores
from bncli.tables.encoding.encode import encode


def corpus() -> Path:
    if not os.environ.get("BNCLI_CORPUS"):
        raise SystemExit("set BNCLI_CORPUS to the folder of public data: see docs/performance.md")
    return Path(os.environ["BNCLI_CORPUS"])


def network(name: str) -> bncli.Network:
    if name in bundled.names("networks"):
        return bncli.read_network(name)
    plain = corpus() / "networks" / f"{name}.bif"
    return bncli.read_network(plain if plain.exists() else f"{plain}.gz")


def cases(name: str, rows: int, seed: int = 0, missing: float = 0.0) -> Dataset:
    data = forward_sample(network(name), rows, seed)
    return hide(data, missing, seed) if missing else data


def density_file(name: str, part: str) -> Path:
    return corpus() / "density" / f"{name}.{part}.data.gz"


def density(name: str) -> tuple[Dataset, Dataset]:
    """The training and test rows of one of the twenty data sets."""
    train, test = (pd.read_csv(density_file(name, part), header=None) for part in ("train", "test"))
    both = encode(pd.concat([train, test], ignore_index=True))
    return both.take_rows(slice(len(train))), both.take_rows(slice(len(train), None))


def plain_network(model: bncli.Network) -> dict[str, Any]:
    return {"cards": model.cards, "parents": model.parents, "tables": model.tables}


def plain_data(data: Dataset) -> dict[str, Any]:
    return {"cards": data.cards, "codes": data.codes}


def bic(data: Dataset, parents: list[list[int]]) -> float:
    return textbook_scores(data, parents)[1]
