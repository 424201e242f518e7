"""Other libraries' models, set up as an expert would: inputs in the unit cube, a standardised response, learned noise.

Each takes x and y, fits, and returns a function from new rows to the mean and the standard deviation of an observation.
"""

import numpy as np


def scikit_learn(x, y, noisy):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

    scales = np.ones(x.shape[1]), (1e-2, 1e3)
    shape = Matern(*scales, nu=2.5) if noisy else RBF(*scales)
    model = GaussianProcessRegressor(ConstantKernel() * shape + WhiteKernel(1e-2, (1e-10, 1))).fit(x, y)
    return lambda new: model.predict(new, return_std=True)


def extra_trees(x, y, noisy):
    from sklearn.ensemble import ExtraTreesRegressor

    model = ExtraTreesRegressor(200, random_state=0).fit(x, y)
    return lambda new: (model.predict(new), np.full(len(new), np.nan))


def botorch(x, y, noisy):
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from gpytorch.mlls import ExactMarginalLogLikelihood

    model = SingleTaskGP(torch.tensor(x), torch.tensor(y)[:, None])
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))

    def predict(new):
        with torch.no_grad():
            found = model.posterior(torch.tensor(new), observation_noise=True)
            return found.mean.numpy().ravel(), found.variance.sqrt().numpy().ravel()

    return predict


def smt(x, y, noisy):
    from smt.surrogate_models import KRG

    model = KRG(print_global=False, eval_noise=noisy)
    model.set_training_values(x, y)
    model.train()
    return lambda new: (model.predict_values(new).ravel(), np.sqrt(model.predict_variances(new)).ravel())


def egobox(x, y, noisy):
    from egobox import Gpx

    model = Gpx.builder(seed=0).fit(x, y)
    return lambda new: (model.predict(new).ravel(), np.sqrt(model.predict_var(new)).ravel())


PEERS = {peer.__name__: peer for peer in (scikit_learn, extra_trees, botorch, smt, egobox)}


def fit_peer(name, x, y, noisy):
    """The peer fitted on scaled data, as a function of rows in raw units."""
    low, span = x.min(axis=0), np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
    scaled = PEERS[name]((x - low) / span, (y - y.mean()) / y.std(), noisy)

    def predict(new):
        mean, std = scaled((new - low) / span)
        return y.mean() + y.std() * mean, y.std() * std

    return predict
