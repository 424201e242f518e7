"""Public optimisers, set as their documentation advises. Each returns its designs."""

import warnings

import numpy as np


def _evaluate(problem, x):
    return problem.evaluate(np.asarray(x, dtype=float), return_values_of=["F", "G"])


def nsga2(problem, budget, seed, front):
    """pymoo's NSGA-II (its GA for one objective); a population of 20 gives a small budget some generations."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.algorithms.soo.nonconvex.ga import GA

    search = (NSGA2 if problem.n_obj > 1 else GA)(pop_size=20 if budget <= 200 else 50)
    search.setup(problem, termination=("n_eval", budget), seed=seed)
    designs = []
    while len(designs) < budget:
        population = search.ask()
        search.evaluator.eval(problem, population)
        search.tell(infills=population)
        designs.extend(population.get("X"))
    return np.array(designs[:budget])


def optuna_gp(problem, budget, seed, front):
    import optuna

    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    designs, whole, noisy = [], getattr(problem, "whole", []), np.any(getattr(problem, "noise", 0))

    def objective(trial):
        designs.append(
            [
                trial.suggest_int(f"x{i}", int(low), int(high))
                if i in whole
                else trial.suggest_float(f"x{i}", low, high)
                for i, (low, high) in enumerate(zip(*problem.bounds(), strict=True))
            ]
        )
        costs, limits = _evaluate(problem, designs[-1])
        trial.set_user_attr("limits", np.nan_to_num(limits, posinf=1e6).tolist())
        return costs.tolist() if np.isfinite(costs).all() else [np.nan] * len(costs)

    limits = (lambda trial: trial.user_attrs["limits"]) if problem.n_ieq_constr else None
    sampler = optuna.samplers.GPSampler(seed=seed, deterministic_objective=not noisy, constraints_func=limits)
    optuna.create_study(directions=["minimize"] * problem.n_obj, sampler=sampler).optimize(objective, budget)
    return np.array(designs)


def botorch_nehvi(problem, budget, seed, front):
    """qLogNEHVI with the settings of BoTorch's multi-objective tutorial, and told the true reference point."""
    import torch
    from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
    from botorch.acquisition.multi_objective.objective import IdentityMCMultiOutputObjective
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from botorch.sampling import SobolQMCNormalSampler
    from gpytorch.mlls import ExactMarginalLogLikelihood

    warnings.simplefilter("ignore")
    torch.manual_seed(seed)
    low, high = problem.bounds()
    unit = torch.quasirandom.SobolEngine(problem.n_var, True, seed).draw(2 * problem.n_var + 2, dtype=torch.double)
    cube = torch.tensor([[0.0], [1.0]], dtype=torch.double).expand(2, problem.n_var)
    limits = [lambda y, i=problem.n_obj + i: y[..., i] for i in range(problem.n_ieq_constr)]
    while len(unit) < budget:
        costs, breaches = _evaluate(problem, low + unit.numpy() * (high - low))
        y = torch.tensor(np.hstack([-costs, breaches]))
        ok = y.isfinite().all(dim=1)
        model = SingleTaskGP(unit[ok], y[ok])
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        acquisition = qLogNoisyExpectedHypervolumeImprovement(
            model,
            ref_point=(-front.max(axis=0) - 0.1 * np.ptp(front, axis=0)).tolist(),
            X_baseline=unit[ok],
            sampler=SobolQMCNormalSampler(torch.Size([128])),
            objective=IdentityMCMultiOutputObjective(list(range(problem.n_obj))),
            constraints=limits or None,
            prune_baseline=True,
        )
        options = {"batch_limit": 5, "maxiter": 200}
        new, _ = optimize_acqf(acquisition, cube, q=1, num_restarts=10, raw_samples=512, options=options)
        unit = torch.cat([unit, new])
    return low + unit.numpy() * (high - low)


def egobox_ego(problem, budget, seed, front):
    import egobox

    def function(x):
        return np.hstack(_evaluate(problem, x))

    start = max(problem.n_var + 1, 5)
    search = egobox.Egor(np.column_stack(problem.bounds()).tolist(), n_cstr=problem.n_ieq_constr, n_doe=start)
    return search.minimize(function, max_iters=budget - start, seed=seed).result.x_doe[:budget]
