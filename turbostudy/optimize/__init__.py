"""Goals, fronts, and the proposers that choose the next runs."""

lazy from turbostudy.optimize.bayesian import SurrogateProposer
lazy from turbostudy.optimize.evolution import EvolutionProposer
lazy from turbostudy.optimize.front import hypervolume
lazy from turbostudy.optimize.goal import Goal
lazy from turbostudy.optimize.problem import SpaceProblem, surrogate_problem
lazy from turbostudy.optimize.proposer import History, Proposer
lazy from turbostudy.optimize.robust import Robustness
lazy from turbostudy.optimize.suggestion import suggest

__all__ = [
    "EvolutionProposer",
    "Goal",
    "History",
    "Proposer",
    "Robustness",
    "SpaceProblem",
    "SurrogateProposer",
    "hypervolume",
    "suggest",
    "surrogate_problem",
]
