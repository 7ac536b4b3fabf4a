import hashlib

import numpy as np
import pytest
from scipy.stats import ks_2samp

from corpus_assets.models.pareto import pareto_draw
from corpus_assets.store.database import query


def draws(alpha, seed, count=20_000):
    return query(f"SELECT {pareto_draw('range', alpha, seed)} AS draw FROM range({count})")["draw"].to_numpy()


@pytest.mark.parametrize("alpha", [0.5, 9])
def test_draws_are_distributed_as_numpys(alpha):
    assert ks_2samp(draws(alpha, 0), np.random.default_rng(0).pareto(alpha, 20_000)).pvalue > 0.01


def test_a_draw_follows_from_the_md5_of_seed_and_key():
    uniform = [(int(hashlib.md5(b"pareto:-7:%d" % key).hexdigest()[:13], 16) + 0.5) / 2**52 for key in range(50)]
    assert draws(9, -7, 50) == pytest.approx(np.array(uniform) ** (-1 / 9) - 1, rel=1e-12)


def test_seeds_draw_independently():
    assert abs(np.corrcoef(draws(9, 0), draws(9, 1))[0, 1]) < 0.03
