from .journal import Journal as Journal
from .outcome import Outcome as Outcome
from .results import Result as Result
from .study import Study as Study
