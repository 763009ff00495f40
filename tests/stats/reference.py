"""Reference values from SciPy: python3 tests/stats/reference.py > tests/stats/reference.json"""
import json

import scipy
from scipy import optimize, stats


def rate(k, n):
    test = stats.binomtest(k, n)
    return {
        "k": k,
        "n": n,
        "wilson": list(test.proportion_ci(0.95, "wilson")),
        "exact_99": list(test.proportion_ci(0.99, "exact")),
    }


def difference(a, b, n):
    """Miettinen-Nurminen, with the restricted rates found by numerical search."""
    observed = (b - a) / n

    def z(shift):
        loss = lambda p: -stats.binom.logpmf(a, n, p) - stats.binom.logpmf(b, n, p + shift)
        bounds = (max(0, -shift), min(1, 1 - shift))
        p = optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-12}).x
        variance = (p * (1 - p) + (p + shift) * (1 - p - shift)) / n * 2 * n / (2 * n - 1)
        return (observed - shift) / variance**0.5

    c = stats.norm.isf(0.025)
    low = optimize.brentq(lambda shift: z(shift) - c, -0.999, observed - 1e-6)
    high = 1 if observed == 1 else optimize.brentq(lambda s: z(s) + c, observed + 1e-6, 0.999)
    return {"a": a, "b": b, "n": n, "interval": [low, high]}


def student(base, candidate):
    interval = stats.ttest_ind(candidate, base).confidence_interval()
    return {"base": base, "candidate": candidate, "interval": list(interval)}


print(json.dumps({
    "scipy": scipy.__version__,
    "rates": [rate(*each) for each in [(0, 1), (0, 5), (5, 5), (7, 40), (19, 20), (3, 1000), (49000, 100000)]],
    "differences": [difference(*each) for each in [(0, 6, 6), (1, 4, 5), (200, 200, 200), (300, 240, 400), (500, 540, 1000)]],
    "counts": [student([i * 7 % 11 for i in range(30)], [i * 5 % 13 + 1 for i in range(30)])],
}))
