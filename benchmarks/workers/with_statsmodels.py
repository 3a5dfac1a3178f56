"""statsmodels' vector autoregression."""

import numpy as np
from serving import serve
from statsmodels.tsa.api import VAR


def forecasts(normal, pasts, steps):
    """`[past, step, sensor]`, with the order from 1 to 4 that does best on the last quarter.

    BIC cannot choose it, where sensors copy each other.
    """
    mean, scale = normal.mean(0), normal.std(0)
    standard, cut = (normal - mean) / scale, 3 * len(normal) // 4

    def error(order):
        fit = VAR(standard[:cut]).fit(order, trend="n")
        guesses = [fit.forecast(standard[t - order : t], 1)[0] for t in range(cut, len(normal))]
        return np.sqrt(((guesses - standard[cut:]) ** 2).mean(0)).mean()

    best = VAR(standard).fit(min(range(1, 5), key=error), trend="n")
    ahead = [best.forecast((past[-best.k_ar :] - mean) / scale, steps) for past in pasts]
    return 0.0, np.array(ahead) * scale + mean


serve(globals())
