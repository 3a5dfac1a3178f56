"""The result of `query`, as text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bncli.api.notation import number_text
from bncli.cli.probabilities import aligned, bar, probability
from bncli.errors import shown

_STATES_FOUND = {
    "map": "Likeliest joint state of the targets",
    "mpe": "Most probable explanation",
}

Result = Mapping[str, Any]


def answer_lines(
    result: Result,
    states: Mapping[str, Sequence[str]],
    marks: Mapping[str, str],
    thresholds: Mapping[str, str],
    density: bool,
) -> Iterator[str]:
    """`states` has those to show for each variable, and `marks` what follows its name."""
    width = max((len(shown(state)) for some in states.values() for state in some), default=0)
    for name, some in states.items():
        yield shown(name) + marks.get(name, "")
        if name in result.get("numbers", ()):
            yield from _number(result["numbers"][name])
        yield from (_state(result, name, state, width) for state in some)
    if thresholds:
        yield ""
    for name, x in thresholds.items():
        yield f"P({shown(name)} > {shown(x)}) = {probability(result['above'][name]).strip()}"
    if "intervals" in result and any(states.values()):
        yield "\nIn brackets: 90% credible intervals, if the model's arcs are right."
    nats = round(result["log_evidence"], 6) + 0.0
    log = f"{nats:.6f}" if abs(nats) < 1e9 else f"{nats:.6g}"
    yield f"\nlog density of the evidence = {log}" if density else f"\nlog P(evidence) = {log}"
    if "joint" in result:
        yield from _joint(list(states), result["joint"])
    for key, title in _STATES_FOUND.items():
        if result.get(key):
            yield f"\n{title}"
            yield from (f"  {shown(name)} = {shown(state)}" for name, state in result[key].items())


def _number(number: Result) -> Iterator[str]:
    mean, sd = number["mean"], number["sd"]
    texts = {p: number_text(x, sd) for p, x in number["quantiles"].items()}
    if not sd:
        yield f"  {mean:.12g}"
        return
    yield f"  mean {number_text(mean, sd)}, sd {number_text(sd, sd)}"
    yield "  quantiles  " + "  ".join(f"{float(p):.0%}: {text}" for p, text in texts.items())


def _state(result: Result, name: str, state: str, width: int) -> str:
    p, ends = result["marginals"][name][state], ""
    if "intervals" in result:
        ends = f"[{', '.join(map(probability, result['intervals'][name][state]))}]  "
    return f"  {shown(state):<{width}}  {probability(p)}  {ends}{bar(p)}".rstrip()


def _joint(names: Sequence[str], joint: Sequence[tuple[Sequence[str], float]]) -> Iterator[str]:
    yield "\nJoint posterior"
    rows = [[*map(shown, states), probability(p), bar(p)] for states, p in joint]
    yield from aligned([[*map(shown, names), "", ""], *rows])
