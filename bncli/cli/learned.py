"""What `bncli learn` prints of the model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bncli.cli.strengths import strength_lines
from bncli.errors import shown

if TYPE_CHECKING:
    from bncli.model.network import Network


def figures(network: "Network", seconds: float) -> dict[str, Any]:
    record = {key: value for key, value in network.learned.items() if key != "options"}
    sizes = {"cpt_size": network.cpt_size, "jt_size": network.jt_size}
    return {"learn_s": seconds, "timed_out": False} | record | sizes


def _exported_size(network: "Network") -> dict[str, str]:
    if (limit := network.learned["options"].get("max_bytes")) is None:
        return {}
    from bncli.exporting.c_memory import float_bytes

    return {"ROM and RAM": f"{float_bytes(network):,} of {limit:,} bytes, exported with --float"}


def summary(network: "Network", seconds: float, output: str) -> str:
    from bncli.model.network import count_text

    continuous = len(network.continuous)
    lines = {
        "Rows": f"{network.learned['rows']:,}",
        "Variables": f"{len(network.variables):,}"
        + f", {continuous:,} continuous" * (continuous > 0),
        "Arcs": f"{len(network.arcs):,}",
        "Log-likelihood": f"{network.learned['ll']:,.1f}",
        "BIC": f"{network.learned['bic']:,.1f}",
        "Table cells": f"{network.cpt_size:,}",
        "Junction tree": f"{count_text(network.jt_size)} entries",
        **_series_lines(network),
        **_target_lines(network.target, network.learned.get("target")),
        **_best_fit_lines(network.learned.get("best_fit")),
        **_exported_size(network),
        "Learned in": f"{seconds:.2f} s",
        "Saved as": output,
    }
    figures = [f"{name:<16}{value}" for name, value in lines.items()]
    return "\n".join([*figures, *strength_lines(network)])


def _best_fit_lines(chosen: Mapping[str, Any] | None) -> dict[str, str]:
    if chosen is None:
        return {}
    tried, states = chosen["candidates"], chosen["hidden"]
    parts = [
        f"{states:,} hidden states" if states > 1 else "no hidden variable",
        "log-linear tables" if chosen["tables"] == "loglinear" else "tables from counts",
        f"arcs by BIC at lambda {chosen['lambda']:g}"
        if chosen["lambda"]
        else "arcs by leave-one-out score",
    ]
    lines = {"Chosen": f"{', '.join(parts)} (of {len(tried)} tried)"}
    if chosen["valid_ll"] is not None:
        lines["Held-out fit"] = f"{chosen['valid_ll']:,.3f} nats per row"
        plain = (tried[0]["lambda"], tried[0]["tables"]) == (0.5, "counts") and chosen[
            "discount"
        ] == 1
        if plain and tried[0]["finished"] and tried[0]["valid_ll"]:
            lines["Held-out fit"] += f"; plain BIC with counts has {tried[0]['valid_ll']:,.3f}"
    return lines


def _number_lines(target: str, chosen: dict[str, Any]) -> dict[str, str]:
    kind = f"{chosen['hidden']:,} hidden states" if chosen["hidden"] > 1 else chosen["model"]
    lines = {"Target": f"{shown(target)} (inputs: {chosen['inputs']:,}, {kind})"}
    if chosen["rmse"] is not None:
        errors = f"{chosen['rmse']:,.4g} on held-out rows"
        lines["RMSE"] = f"{errors}; the prior's is {chosen['prior_rmse']:,.4g}"
        lines["90% intervals"] = f"cover {chosen['coverage']:.1%} of those rows"
    return lines


def _series_lines(network: "Network") -> dict[str, str]:
    if (series := network.series) is None:
        return {}
    arcs = len(series.lagged(network.names))
    return {"From the past": f"arcs: {arcs:,}, longest lag: {series.lags:,}" if arcs else "nothing"}


def _target_lines(target: str | None, chosen: dict[str, Any] | None) -> dict[str, str]:
    if target is None or chosen is None:
        return {}
    if "rmse" in chosen:
        return _number_lines(target, chosen)
    used = f"inputs: {chosen['inputs']:,}, interactions: {len(chosen['interactions']):,}"
    lines = {"Target": f"{shown(target)} ({used})"}
    if chosen["log_loss"] is not None:
        losses = f"{chosen['log_loss']:.4f} on held-out rows"
        lines["Log-loss"] = f"{losses}; the prior's is {chosen['prior_log_loss']:.4f}"
    return lines
