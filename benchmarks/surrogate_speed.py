"""CPU time and test error of single fits, beside the peers: Gaussian processes, the SVR search, MOSM, the sparse form.

Run with OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 RAYON_NUM_THREADS=1.
"""

import argparse
import resource
import time
import warnings
from functools import partial

import numpy as np
from surrogate_cases import piston, split, table
from surrogate_peers import fit_peer

from turbostudy.surrogates import AutoSurrogate, GaussianProcess, MultiOutputGP, SupportVector


def ours(model):
    return lambda x, y: model.fit(x, y).predict


def peer(name, noisy):
    def fit(x, y):
        predict = fit_peer(name, x, y, noisy)
        return lambda new: predict(new)[0]

    return fit


def optuna_svr(x, y, trials=100):
    """The through-flow paper's search, with its ranges, on the same scaling as ours."""
    import optuna
    from sklearn.model_selection import KFold, cross_val_score
    from sklearn.svm import SVR

    def scaled(rows):
        return 2 * (rows - x.min(axis=0)) / np.ptp(x, axis=0) - 1

    def score(trial):
        bounds = {"gamma": (-7, 2), "C": (-4, 4), "epsilon": (-7, 2)}
        model = SVR(**{name: trial.suggest_float(name, *np.exp(ends), log=True) for name, ends in bounds.items()})
        return cross_val_score(model, scaled(x), standard, cv=KFold(5, shuffle=True, random_state=0)).mean()

    standard = (y - y.mean()) / y.std()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(score, trials)
    model = SVR(**study.best_params).fit(scaled(x), standard)
    return lambda new: y.mean() + y.std() * model.predict(scaled(new))


def mogptk_mosm(x, y, steps=500):
    import mogptk
    import torch

    def scaled(rows):
        return (rows - x.min(axis=0)) / np.ptp(x, axis=0)

    torch.manual_seed(0)
    data = mogptk.DataSet([mogptk.Data(scaled(x), (column - column.mean()) / column.std()) for column in y.T])
    model = mogptk.MOSM(data, Q=2)
    model.train(method="Adam", iters=steps, lr=0.1, verbose=False)
    return lambda new: y.mean(axis=0) + y.std(axis=0) * np.column_stack(model.predict([scaled(new)] * 2)[1])


def thirteen(seed, rows=900):
    """Simulated: a loss bucket and smooth terms in 13 inputs, with 5 % noise."""
    rng = np.random.default_rng(seed)
    x = rng.random((rows + 1000, 13))
    y = 4 * (x[:, 0] - 0.3 - 0.3 * x[:, 1]) ** 2 * (1 + x[:, 2]) + np.sin(3 * x[:, 3]) * x[:, 4]
    y += 0.5 * np.tanh(6 * (x[:, 5] + x[:, 6] - 1)) + x[:, 7:] @ np.geomspace(0.5, 0.02, 6)
    y += 0.05 * y.std() * rng.normal(size=len(y))
    return x[:rows], y[:rows], x[rows:], y[rows:]


def two_outputs(seed):
    """Measured loss and deviation of blade elements, from seven inputs."""
    x, frame = table("blades")
    x, y = x[:, [0, 1, 2, 3, 5, 6, 7]], frame[["loss_coeff", "deviation_deg"]].to_numpy()
    order = np.random.default_rng(seed).permutation(len(x))
    return x[order[:250]], y[order[:250]], x[order[250:]], y[order[250:]]


def many(seed):
    """Simulated: the piston function with three idle inputs and 2 % noise; the test rows have none."""
    x, _, new, _ = split("piston", seed, 50_000)
    rng, y = np.random.default_rng(seed), piston(*x.T)
    padded = [np.hstack([each, rng.random((len(each), 3))]) for each in (x, new)]
    return padded[0], y + 0.02 * y.std() * rng.normal(size=len(y)), padded[1], piston(*new.T)


def gaussian_processes(noisy, names):
    return {"GaussianProcess": ours(GaussianProcess()), "AutoSurrogate": ours(AutoSurrogate())} | {
        name: peer(name, noisy) for name in names
    }


CASES = {
    "100x7": (partial(split, "piston", rows=100), gaussian_processes(False, ["scikit_learn", "botorch", "egobox"])),
    "300x7": (partial(split, "piston", rows=300), gaussian_processes(False, ["scikit_learn", "botorch", "egobox"])),
    "900x13": (thirteen, gaussian_processes(True, ["scikit_learn", "botorch"])),
    "svr": (thirteen, {"SupportVector": ours(SupportVector(search="tpe")), "optuna_svr": optuna_svr}),
    "mosm": (two_outputs, {"MultiOutputGP": ours(MultiOutputGP(kernel="ml_mosm")), "mogptk": mogptk_mosm}),
    "50000x10": (many, gaussian_processes(True, [])),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=list(CASES))
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for case in options.cases:
        data, fits = CASES[case]
        for name, fit in fits.items():
            if options.no_peers and name.islower():
                continue
            # A small fit first, since imports and compilation are not part of a fit's time.
            quick = {optuna_svr: {"trials": 1}, mogptk_mosm: {"steps": 1}}.get(fit, {})
            fit(*(each[:20] for each in data(0)[:2]), **quick)
            seconds, errors = [], []
            for seed in range(options.seeds):
                x, y, new, truth = data(seed)
                start = time.process_time()
                predict = fit(x, y)
                seconds.append(time.process_time() - start)
                errors.append(np.sqrt(np.mean((predict(new) - truth) ** 2, axis=0)) / truth.std(axis=0))
            print(f"{case:9} {name:16} {np.mean(seconds):8.3f} s   RMSE {np.mean(errors, axis=0).round(5)}", flush=True)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main()
