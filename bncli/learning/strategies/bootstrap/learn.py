"""`learn` with `bootstrap`: search each resample, and fit the consensus to all the rows."""

import math
from contextlib import closing
from dataclasses import replace

from bncli.learning.deadline import Deadline
from bncli.learning.options.declarations import Options
from bncli.learning.problem import Problem
from bncli.learning.strategies.bootstrap.consensus import consensus
from bncli.learning.strategies.bootstrap.processes import run_numbered
from bncli.learning.strategies.bootstrap.resamples import Resampler
from bncli.learning.strategies.bootstrap.votes import Tally
from bncli.learning.strategies.plain import learn_plain
from bncli.model.network import Network
from bncli.model.record import Learned
from bncli.native.threads import thread_count
from bncli.progress import note, without_repeats
from bncli.spelling import spelled

_COPIES = 4  # of the rows in a process: as sent, resampled, shuffled, and laid out for counting
_SEARCHING_SHARE = 0.8  # of a time limit; the rest starts the processes and each search


def learn_by_bootstrap(problem: Problem) -> Network:
    with without_repeats():
        tally, steps = _vote(problem, problem.options.bootstrap or 0)
    agreed = consensus(problem, tally)
    fitting = replace(problem, given=agreed.parents, start=agreed, deadline=Deadline())
    network, names = learn_plain(fitting), [variable.name for variable in problem.data.variables]
    strength = [
        [names[vote.a], names[vote.b], vote.joined / tally.resamples, vote.direction]
        for vote in tally.votes()
    ]
    record = Learned(steps=steps, resamples=tally.resamples, strength=strength)
    return replace(network, learned=network.learned | record)


def _vote(problem: Problem, resamples: int) -> tuple[Tally, int]:
    """The tally, and the steps of all searches."""
    options, deadline, tally, steps = problem.options, problem.deadline, Tally(problem), 0
    task = Resampler(problem.data, options, problem.constraints, _seconds_each(options, resamples))
    found = run_numbered(task, resamples, _COPIES * problem.data.codes.nbytes)
    with deadline.interruptible(lambda: tally.resamples), closing(found):
        for structure, timed_out in found:
            tally.add(structure.parents)
            steps += structure.steps
            if timed_out:
                deadline.cut_short()
            problem.progress(tally.resamples, resamples, "resamples")
            if tally.resamples < resamples and not deadline.allows():
                break
    if tally.resamples < resamples:
        cause = "Ctrl-C" if deadline.interrupted else spelled("time_limit", options.time_limit)
        done = f"{tally.resamples:,} of {resamples:,} resamples"
        note(f"the strengths rest on {done}, cut short by {cause}")
    return tally, steps


def _seconds_each(options: Options, resamples: int) -> float:
    """Annealing uses all the time that it gets. Other searches had better finish, if fewer."""
    if options.time_limit is None or options.search != "anneal":
        return options.time_limit or math.inf
    return _SEARCHING_SHARE * options.time_limit / math.ceil(resamples / thread_count())
