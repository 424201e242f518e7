from .errors import InputError as InputError
from .errors import PassingFault as PassingFault
from .errors import RunFailed as RunFailed
from .errors import StudyStopped as StudyStopped
from .studies.results import Result as Result
from .studies.study import Study as Study
from .workflows.analyze import analyze as analyze
from .workflows.run import run as run
