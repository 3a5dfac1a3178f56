"""The page of `bncli monitor`."""

import re

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli.exporting.charts import score_chart, values_chart
from bncli.exporting.monitor_page import monitor_page
from bncli.inference.surprise.episodes import Watched
from tests.exporting.page.reading import boxes_of, is_in_view, on_both_screens

MARKUP = "<img src=x onerror=alert(1)>"


def log(rows, seed):
    random = np.random.default_rng(seed)
    flow = random.normal(10, 1, rows)
    return pd.DataFrame(
        {
            "time": pd.date_range("2025-03-01", periods=rows, freq="min"),
            "flow": flow.round(2),
            MARKUP: random.normal(1000 + 2 * flow, 0.2).round(2),
            "valve": random.choice(["open", "shut"], rows),
        }
    )


@pytest.fixture(scope="module")
def plant():
    return bncli.learn(log(1000, 0), time="time")


@pytest.fixture
def watch(cli, tab, tmp_path):
    def call(model, rows):
        bncli.write_network(model, "model.json")
        rows.to_csv("today.csv", index=False)
        assert cli("monitor", "model.json", "today.csv", "-o", "today.html").status == 0
        tab.goto((tmp_path / "today.html").as_uri())
        return tab

    return call


def cells(page):
    return [line.split("\t") for line in page.inner_text("#episodes").strip().split("\n")[1:]]


def points(path):
    """The corners of a path of straight lines."""
    x = y = None
    for command, numbers in re.findall(r"([MLHV])([-\d.,]+)", path):
        values = [float(number) for number in numbers.split(",")]
        x, y = {"H": (values[0], y), "V": (x, values[0])}.get(command, values)
        yield x, y


@on_both_screens
def test_episodes_show_their_sensors_observed_against_expected(watch, plant):
    today = log(600, 1)
    today.loc[200:259, MARKUP] += 5
    today.loc[500:503, "valve"] = "stuck"
    page, result = watch(plant, today), bncli.monitor(plant, today)
    assert page.inner_text("#summary").startswith(f"Alarms in {result.alarm.sum()} of 600 rows")
    assert sum(int(line[2]) for line in cells(page)) == result.alarm.sum()
    largest = page.locator("section").first
    assert "from 2025-03-01 03:20:00" in largest.inner_text()
    assert largest.locator("h3 bdi").first.inner_text() == MARKUP
    worst = result[result.blame_1 == MARKUP].sort_values("score").iloc[-1]
    shown = [float(text) for text in largest.locator("b").all_inner_texts()[:2]]
    assert shown == pytest.approx([worst.observed, worst.expected], abs=0.06)
    assert largest.locator("path.observed").first.get_attribute("d")
    assert "observed a label never seen" in page.inner_text("body")
    assert (
        max(box["right"] for box in boxes_of(page.locator("figure *")))
        <= page.viewport_size["width"]
    )
    page.locator(".marks a").first.click()
    assert is_in_view(largest.locator("h2"))
    assert page.locator("img").count() == 0


def test_without_time_it_lists_the_oddest_rows(watch):
    asia = bncli.read_network("asia")
    rows = pd.DataFrame({"lung": ["no", "yes", "no"], "either": "no", "xray": "no"})
    page = watch(asia, rows)
    assert [(line[0], *line[2:]) for line in cells(page)] == [("row 2", "lung", "yes", "no")]
    assert watch(asia, rows[:1]).inner_text("#summary") == "No alarm in 1 row."


def test_of_many_groups_and_episodes_it_says_which_are_shown(plant):
    score, values = np.tile([2.0, *[0.5] * 19], 10), np.zeros((200, 3))
    times, blamed = np.arange(200).astype(str), np.tile([[0], [-1]], (100, 3))
    groups = [
        Watched(f"g{k}", times, score * (1 + k / 99), blamed, values, values) for k in range(30)
    ]
    text = monitor_page(plant, groups, "log")
    assert "Of 30 groups, these 20" in text and "the 200 largest of 300" in text
    assert re.findall(r"<h2>Episode (\d+)", text) == [
        str(k) for k in [*range(291, 301), *range(281, 291)]
    ]
    assert "No alarm in 0 rows" in monitor_page(plant, [], "log")


def test_keep_is_refused(cli):
    status, _, err = cli("monitor", "asia", "rows.csv", "-o", "a.html", "--keep", "id")
    assert status and "write a .csv" in err


def test_one_alarm_among_a_million_rows_still_shows():
    score = np.full(1_000_000, 0.1)
    score[750_001] = 100
    chart = score_chart(np.arange(len(score)), score)
    place = {text: y for y, text in chart.ticks}
    peak = min(points(chart.lines["score"]), key=lambda point: point[1])
    assert peak == pytest.approx((0.75, place["100"]), abs=0.002)
    assert {y for _, y in points(chart.lines["threshold"])} == {round(place["1"], 3)}
    assert sorted({x for x, _ in points(chart.shade)}) == pytest.approx([0.75, 0.752])
    assert len(chart.lines["score"]) < 20_000


@pytest.mark.parametrize(
    "values",
    [[1, np.nan, 3], [0, 0], [-5], [1e308, -1e308, np.inf], [1e9, 1e9 + 1e-6], [0, 1e-300]],
)
def test_any_values_lie_within_the_chart_and_a_blank_breaks_the_line(values):
    values = np.array(values, float)
    chart = values_chart(np.arange(len(values)), values > 2, {"observed": values})
    drawn = list(points(chart.lines["observed"]))
    assert len(drawn) == np.count_nonzero(~np.isnan(values))
    assert all(0 < x < 1 and 0 < y < 1 for x, y in drawn)
    assert chart.lines["observed"].count("M") == 1 + np.isnan(values).sum()
    assert len({text for _, text in chart.ticks}) == len(chart.ticks) > 1
