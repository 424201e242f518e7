"""Latin hypercubes beside SMT's ESE: least distance, largest correlation and CPU time, as means over seeds.

python benchmarks/hypercube.py [--sizes 30x6 100x10 500x13 10000x20] [--seeds 3]
"""

import argparse
import time

import numpy as np
from scipy.spatial.distance import pdist
from smt.sampling_methods import LHS

from turbostudy.doe import latin_hypercube

MOST_FOR_ESE = 1000


def ours(runs, factors, seed):
    return latin_hypercube(runs, factors, seed=seed)


def ese(runs, factors, seed):
    return LHS(xlimits=np.array([[0.0, 1.0]] * factors), criterion="ese", seed=seed)(runs)


def measure(make, runs, factors, seed):
    start = time.process_time()
    x = make(runs, factors, seed)
    seconds = time.process_time() - start
    return pdist(x).min(), np.abs(np.corrcoef(x.T) - np.eye(factors)).max(), seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", nargs="+", default=["30x6", "100x10", "500x13", "10000x20"])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    latin_hypercube(5, 2)  # compiles, or loads the compiled code
    for size in options.sizes:
        runs, factors = map(int, size.split("x"))
        for make in (ours, ese) if runs <= MOST_FOR_ESE else (ours,):
            distance, correlation, seconds = np.mean([measure(make, runs, factors, s) for s in range(options.seeds)], 0)
            print(
                f"{size:>9} {make.__name__:>4}: distance {distance:.3f}, correlation {correlation:.3f}, {seconds:.3f} s"
            )
