import numpy as np

FIRST_SAMPLE = np.random.default_rng(0).normal(0.6, 0.05, 10)


def make_outcomes(success_count, run_count):
    return 1.0 * (np.arange(run_count) < success_count)
