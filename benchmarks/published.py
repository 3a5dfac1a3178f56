"""Test log-likelihoods per row on the twenty data sets. docs/performance.md has the sources."""

from typing import NamedTuple


class Published(NamedTuple):
    learnspn: float
    id_spn: float
    hclt: float
    expc: float
    best: float  # of any tractable model in those sources, whatever its size
    best_by: str


PUBLISHED = {
    "nltcs": Published(-6.11, -6.02, -5.99, -6.00, -5.99, "HCLT"),
    "msnbc": Published(-6.11, -6.04, -6.05, -6.12, -6.04, "ID-SPN"),
    "kdd": Published(-2.18, -2.13, -2.18, -2.12, -2.12, "EXPC"),
    "plants": Published(-12.98, -12.54, -14.26, -12.24, -11.99, "XCNet40"),
    "baudio": Published(-40.50, -39.79, -39.77, -39.75, -39.75, "EXPC"),
    "jester": Published(-53.48, -52.86, -52.46, -52.51, -52.46, "HCLT"),
    "bnetflix": Published(-57.33, -56.36, -56.27, -56.38, -56.27, "HCLT"),
    "accidents": Published(-30.04, -26.98, -26.74, -29.54, -26.74, "HCLT"),
    "tretail": Published(-11.04, -10.85, -10.84, -10.79, -10.79, "EXPC"),
    "pumsb_star": Published(-24.78, -22.40, -23.64, -23.53, -22.251, "ID-SPN, rerun"),
    "dna": Published(-82.52, -81.21, -79.05, -84.83, -79.05, "HCLT"),
    "kosarek": Published(-10.99, -10.60, -10.66, -10.61, -10.60, "ID-SPN"),
    "msweb": Published(-10.25, -9.73, -9.98, -9.78, -9.66, "XCNet40"),
    "book": Published(-35.89, -34.14, -33.83, -34.14, -33.83, "HCLT"),
    "tmovie": Published(-52.49, -51.51, -50.81, -52.38, -50.81, "HCLT"),
    "cwebkb": Published(-158.20, -151.84, -152.77, -152.44, -151.680, "ID-SPN, rerun"),
    "cr52": Published(-85.07, -83.35, -86.26, -84.70, -83.35, "ID-SPN"),
    "c20ng": Published(-155.93, -151.47, -153.4, -152.26, -151.47, "ID-SPN"),
    "bbc": Published(-250.69, -248.93, -251.04, -237.96, -237.42, "CNet40-bag"),
    "ad": Published(-19.73, -19.00, -16.07, -13.45, -13.45, "EXPC"),
}
