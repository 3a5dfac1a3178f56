"""`learn` with `bootstrap`: search each resample, and fit the consensus to all the rows."""

import math
import time
from contextlib import closing
from dataclasses import replace

from bncli.learning.bootstrap.consensus import consensus
from bncli.learning.bootstrap.processes import run_numbered
from bncli.learning.bootstrap.resamples import Resampler
from bncli.learning.bootstrap.votes import Tally
from bncli.learning.learn import Learned, fit_structure
from bncli.learning.options import Options
from bncli.learning.problem import Problem, Structure, build_problem, with_constants
from bncli.model.dataset import Dataset
from bncli.native.threads import thread_count
from bncli.progress import Progress, note, without_repeats
from bncli.spelling import spelled

_COPIES = 4  # of the rows in a process: as sent, resampled, shuffled, and laid out for counting
_SEARCHING_SHARE = 0.8  # of a time limit; the rest starts the processes and each search


def learn_by_bootstrap(data: Dataset, options: Options, progress: Progress) -> Learned:
    started, problem = time.perf_counter(), build_problem(data, options, progress)
    with without_repeats():
        tally, effort = _vote(problem, options.bootstrap or 0)
    agreed = consensus(problem, tally)
    structure = with_constants(effort._replace(parents=agreed.parents, order=agreed.order), data)
    learned = fit_structure(data, replace(problem, deadline=math.inf), structure, started)
    names = [variable.name for variable in problem.data.variables]
    strength = [
        [names[vote.a], names[vote.b], vote.joined / tally.resamples, vote.direction]
        for vote in tally.votes()
    ]
    record = {**learned.network.learned, "resamples": tally.resamples, "strength": strength}
    return learned._replace(network=replace(learned.network, learned=record))


def _vote(problem: Problem, resamples: int) -> tuple[Tally, Structure]:
    """The tally, and a structure that tells only the steps of all searches and what ended them."""
    options, tally = problem.options, Tally(problem)
    task = Resampler(problem.data, options, problem.constraints, _seconds_each(options, resamples))
    task_bytes = _COPIES * problem.data.codes.nbytes
    steps, interrupted, timed_out = 0, False, False
    try:
        with closing(run_numbered(task, resamples, task_bytes)) as structures:
            for structure in structures:
                tally.add(structure.parents)
                steps, timed_out = steps + structure.steps, timed_out or structure.timed_out
                problem.progress(tally.resamples, resamples, "resamples")
                if tally.resamples < resamples and problem.out_of_time():
                    timed_out = True
                    break
    except KeyboardInterrupt:
        if not tally.resamples:
            raise
        interrupted = True
    if tally.resamples < resamples:
        cause = "Ctrl-C" if interrupted else spelled("time_limit", options.time_limit)
        done = f"{tally.resamples:,} of {resamples:,} resamples"
        note(f"the strengths rest on {done}, cut short by {cause}")
    return tally, Structure((), steps, interrupted=interrupted, timed_out=timed_out)


def _seconds_each(options: Options, resamples: int) -> float:
    """Annealing uses all the time that it gets. Other searches had better finish, if fewer."""
    if options.time_limit is None or options.search != "anneal":
        return options.time_limit or math.inf
    return _SEARCHING_SHARE * options.time_limit / math.ceil(resamples / thread_count())
