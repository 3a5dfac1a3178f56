"""The episodes of `bncli monitor`, for a person to read."""

from collections.abc import Iterable

import click

from bncli.errors import shown
from bncli.inference.surprise.episodes import Episode, Episodes, Watched
from bncli.model.network import Network

_LISTED = 10


class Listing:
    """Of a file it prints the largest episodes at the end; of a `live` stream, each as it comes."""

    def __init__(self, network: Network, live: bool) -> None:
        self.live, self._names, self._in_time = live, network.names, bool(network.series)
        self._episodes = Episodes(joined=self._in_time)
        self._largest: list[tuple[int, Episode]] = []  # each with its place among all
        self._announced: dict[str, Episode] = {}
        self.rows = self._alarms = self._count = 0

    def add(self, batch: Iterable[Watched]) -> None:
        for watched in batch:
            self.rows += len(watched.score)
            self._ended(self._episodes.add(watched))
            begun = self._episodes.open.get(watched.group)
            if self.live and begun and begun is not self._announced.get(watched.group):
                self._announced[watched.group] = begun
                click.echo(f"{_group(begun)}{shown(begun.start)}: alarm; {self._blamed(begun)}")

    def finish(self) -> None:
        self._ended(self._episodes.finish())
        if not self._alarms:
            return click.echo(f"No alarm in {_counted(self.rows, 'row')}.")
        episodes = f", in {_counted(self._count, 'episode')}" if self._in_time else ""
        some = f" The {_LISTED} largest:" if self._count > _LISTED and not self.live else ""
        click.echo(f"Alarms in {self._alarms:,} of {_counted(self.rows, 'row')}{episodes}.{some}")
        for _, episode in sorted(self._largest, key=lambda each: each[0]):
            click.echo(f"  {self._line(episode)}")

    def _ended(self, episodes: Iterable[Episode]) -> None:
        for episode in episodes:
            self._count += 1
            self._alarms += episode.alarms
            if self.live:
                click.echo(self._line(episode))
            else:
                self._largest.append((self._count, episode))
        self._largest.sort(key=lambda each: (-each[1].alarms, -each[1].peak))
        del self._largest[_LISTED:]

    def _line(self, episode: Episode) -> str:
        when, size = shown(episode.start), f"score {episode.peak:,.1f}"
        if episode.alarms > 1:
            when, size = (
                f"{when} to {shown(episode.end)}",
                f"{episode.alarms:,} alarms, peak {size}",
            )
        return f"{_group(episode)}{when}: {size}; {self._blamed(episode)}"

    def _blamed(self, episode: Episode) -> str:
        """With the share of the alarms in which each came first."""
        blames, alarms = episode.blames, episode.alarms
        named = [
            shown(self._names[v]) + (f" ({blames[v] / alarms:.0%})" if len(blames) > 1 else "")
            for v in episode.most_blamed()
        ]
        return f"blame {', '.join(named)}" if named else "no single variable is to blame"


def _group(episode: Episode) -> str:
    return f"{shown(episode.group)}, " if episode.group else ""


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
