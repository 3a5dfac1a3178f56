"""What a network keeps of how it was learned. All of it is JSON, and is stored with the model."""

from typing import Any, TypedDict


class Candidate(TypedDict, total=False):
    """A kind of model that best fit tried. `lambda` is there too, which Python cannot name."""

    score: str
    tables: str
    hidden: int
    valid_ll: float | None  # per held-out row
    finished: bool  # more time would not have changed it


class BestFit(Candidate, total=False):
    candidates: list[Candidate]
    discount: float  # how many rows that are alike counted as one case


class Learned(TypedDict, total=False):
    options: dict[str, Any]  # those that are not at their defaults
    rows: int
    cases: float  # what the rows count as, if that is not the sum of their weights
    steps: int  # of the search
    ll: float  # of the rows, under the network as it is saved
    bic: float  # for tables counted from complete rows the textbook one, which has no smoothing
    jt_size_search: int
    timed_out: bool  # there only if true
    interrupted: bool  # likewise
    best_fit: BestFit
    target: dict[str, Any]
    resamples: int
    strength: list[list[Any]]
