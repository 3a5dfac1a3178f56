"""How like the real rows synthetic ones are, judged as april-tools/tabpc does."""

import numpy as np
import pandas as pd
from sdmetrics.reports.single_table import QualityReport
from sdmetrics.single_table.detection.sklearn import ScikitLearnClassifierDetectionMetric
from serving import serve
from xgboost import XGBClassifier


class _Detection(ScikitLearnClassifierDetectionMetric):
    """2 - 2 AUC, in three folds."""

    @staticmethod
    def _get_classifier():
        return XGBClassifier(random_state=0)


def judge(real, synthetic):
    """The errors of the columns' shapes and of their pairs in %, and detection."""
    real, synthetic = pd.DataFrame(real), pd.DataFrame(synthetic)
    kinds = {c: "categorical" if real[c].dtype == object else "numerical" for c in real}
    metadata = {"columns": {c: {"sdtype": kind} for c, kind in kinds.items()}}
    np.random.seed(0)  # of the folds
    report = QualityReport()
    report.generate(real, synthetic, metadata, verbose=False)
    shapes, pairs = 100 * (1 - report.get_properties()["Score"])
    return 0.0, (shapes, pairs, float(_Detection.compute(real, synthetic, metadata)))


serve(globals())
