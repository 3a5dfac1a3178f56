"""What the exported step shares with `bncli monitor`."""

from bncli.inference.surprise.limits import plan_for
from bncli.inference.surprise.plan import Plan
from bncli.model.network import Network
from bncli.model.series import FALSE_ALARMS
from bncli.progress import muted, note


def monitor_plan(network: Network, false_alarms: float | None) -> Plan:
    if network.series and network.series.calibration is None:
        note("the model has no threshold, so that of the step is from simulated rows")
    with muted():  # the monitor's own note names a flag that an export lacks
        return plan_for(network, FALSE_ALARMS if false_alarms is None else false_alarms)


def step_constants() -> dict[str, float]:
    from bncli.inference.surprise import blame, errors, plan, signs, step  # these declare kernels

    return {
        "FAST": plan.FAST,
        "SLOW": plan.SLOW,
        "CLIP": plan.CLIP,
        "LARGEST_ERROR": plan.LARGEST,
        "STRANGE": errors.STRANGE,
        "STRANGE_SCORE": signs.STRANGE_SCORE,
        "LEAST_PROBABILITY": errors.LEAST_PROBABILITY,
        "FARTHEST_GUESS": errors.FARTHEST_GUESS,
        "CANCELLED": blame.CANCELLED,
        "TIED": blame.TIED,
        "TIED_IN_FLOAT": 1.0001,  # which cannot tell apart sensors that copy each other exactly
        "LARGEST_READING": step.LARGEST_READING,
    }
