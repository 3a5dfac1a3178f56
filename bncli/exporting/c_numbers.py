"""What measurements add to the constants and the work space of the exported C."""

from collections.abc import Iterator

from bncli.exporting.c_arrays import Array, Constant
from bncli.exporting.measurements import bins_of, has_density
from bncli.exporting.schedule import Schedule
from bncli.model.variable import Variable


def number_constants(schedule: Schedule) -> Iterator[Constant]:
    outputs = dict(zip(schedule.targets, schedule.output_starts, strict=False))
    shapes: list[float] = []
    rows = []
    for v, variable in enumerate(schedule.network.variables):
        asked = v in outputs and variable.measurement is not None
        roles = variable.continuous + 2 * has_density(variable) + 4 * asked
        rows.append([len(shapes), roles, outputs.get(v, 0)])
        shapes += _shape(variable) if roles else []
    yield Constant("shapes", "real", "of warps and of bins", shapes)
    yield Constant("measurements", "measurement", "of each variable", [*rows, [len(shapes), 0, 0]])
    if schedule.blocks:
        yield from _block_constants(schedule)


def _shape(variable: Variable) -> list[float]:
    if variable.measurement and variable.continuous:
        return [number for knot in variable.measurement.warp for number in knot]
    shape = bins_of(variable)
    rows = ([*each[:-1], len(each.quantiles), *each.quantiles] for each in shape.bins)
    return [*shape[:-1], *(number for row in rows for number in row)]


def _block_constants(schedule: Schedule) -> Iterator[Constant]:
    blocks: list[list[int]] = []
    gaussians: list[list[int]] = []
    parents: list[int] = []
    regressors: list[int] = []
    for block in schedule.blocks:
        blocks.append([len(parents), len(gaussians), block.message])
        parents += block.parents
        for each in block.gaussians:
            gaussians.append([each.variable, each.start, each.axes, len(regressors)])
            regressors += each.regressors
    # The last rows only mark where those before them end.
    blocks.append([len(parents), len(gaussians), block.message + block.width])
    gaussians.append([0, 0, 0, len(regressors)])
    yield Constant("coefficients", "real", "of all Gaussians", schedule.coefficients)
    yield Constant("blocks", "block", "of continuous variables", blocks)
    yield Constant("gaussians", "gaussian", "block after block, parents first", gaussians)
    yield Constant("parents", "position", "of blocks; the one that runs fastest first", parents)
    yield Constant("regressors", "position", "by their places in their block", regressors)


def number_work(schedule: Schedule) -> Iterator[Array]:
    real, count = (schedule.precision.name, schedule.precision.bytes), len(schedule.network.names)
    yield Array("numbers", *real, count, "of the last query")
    yield Array("evidence", "int16_t", 2, count, "the same, with the numbers' bins")
    yield Array("posteriors", *real, max(1, schedule.output_starts[-1]), "the same")
    yield Array("progress", "int16_t", 2, 1, "how much of its answer is worked out")
    if schedule.blocks:
        members = max(len(block.gaussians) for block in schedule.blocks)
        parts = max(block.width for block in schedule.blocks)
        yield Array("triangle", *real, (members + 1) * (members + 4) // 2, "one block's equations")
        yield Array("z", *real, members, "of its observed members")
        yield Array("columns", "uint16_t", 2, members, "of the others")
        yield Array("means", *real, parts, "of one variable's mixture")
        yield Array("deviations", *real, parts, "the same")
