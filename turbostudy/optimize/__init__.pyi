from .front import hypervolume as hypervolume
from .goal import Goal as Goal
from .proposer import History as History
from .proposer import Proposer as Proposer
from .surrogate_search import SurrogateProposer as SurrogateProposer
from .surrogate_search import suggest as suggest
