import numpy as np

from bncli.experiment.config import load_config
from bncli.experiment.trials import rotated_fold, trials_of
from bncli.tables.frames import decode
from tests.experiment.helpers import ASIA, write_config


def trials(folder, text, replicates):
    config = load_config(write_config(folder, text + "\nruns: []"), replicates)
    return [trials_of(config).trial(r) for r in range(replicates)]


def labels(data):
    return sorted(map(int, decode(data)["row"]))


def write_rows(path, rows):
    path.write_text("row,odd\n" + "".join(f"{row},{row % 2}\n" for row in rows))


def test_replicates_are_fresh_samples_whatever_their_number(tmp_path):
    [only], three = trials(tmp_path, ASIA, 1), trials(tmp_path, ASIA, 3)
    assert only.key == three[0].key
    parts = [data.codes[:, :200].tobytes() for t in three for data in (t.train, t.test)]
    assert len(set(parts)) == 6


def test_time_folds_never_train_on_the_future(tmp_path):
    write_rows(tmp_path / "a.csv", range(10))
    text = "dataset: {file: a.csv, split: {train: 4, order: time}}"
    assert [(labels(t.train), labels(t.test)) for t in trials(tmp_path, text, 3)] == [
        ([0, 1, 2, 3], [4, 5]),
        ([2, 3, 4, 5], [6, 7]),
        ([4, 5, 6, 7], [8, 9]),
    ]


def test_rotated_folds_are_cross_validation_where_the_shares_agree():
    order = np.random.default_rng(0).permutation(20)
    folds = [rotated_fold(order, 16, fold, 5) for fold in range(5)]
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(20))
    assert all(sorted([*train, *test]) == list(range(20)) for train, test in folds)


def test_a_given_split_is_the_first_replicate(tmp_path):
    write_rows(tmp_path / "a.csv", range(6))
    write_rows(tmp_path / "b.csv", range(6, 9))
    first, second = trials(tmp_path, "dataset: {train: a.csv, test: b.csv}", 2)
    assert (labels(first.train), labels(first.test)) == ([0, 1, 2, 3, 4, 5], [6, 7, 8])
    assert len(labels(second.test)) == 3 and labels(second.test) != [6, 7, 8]


def test_bins_come_from_the_training_rows_and_states_from_all(tmp_path):
    values = [*(i + 0.5 for i in range(40)), *(i + 1000.5 for i in range(59)), "Bad"]
    (tmp_path / "a.csv").write_text("x;y\n" + "".join(f"{value};a\n" for value in values))
    text = "dataset: {file: a.csv, delimiter: ';', bins: 2, split: {train: 40, order: time}}"
    [trial] = trials(tmp_path, text, 1)
    variable = trial.train.variables[0]
    assert 19 < variable.edges[0] < 21 and variable.states[2:] == ("Bad",)


def test_automatic_bins_keep_a_spike(tmp_path):
    values = [0 if i % 2 else i + 0.5 for i in range(400)]
    (tmp_path / "a.csv").write_text("x,y\n" + "".join(f"{value},a\n" for value in values))
    [trial] = trials(tmp_path, "dataset: {file: a.csv, bins: auto, split: {train: 300}}", 1)
    edges = trial.train.variables[0].edges
    assert len(edges) > 1 and 0 <= edges[0] < 0.5  # below the first number that is not 0


def test_the_plant_data_are_split_as_elsam_was():
    trial = trials_of(load_config("plant")).trial(0)
    assert (len(trial.train.variables), trial.train.rows, trial.test.rows) == (108, 1760, 1409)
