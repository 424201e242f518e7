"""What workers have done while no study was there to record it."""

from turbostudy.studies.executors.claims import LOST, Claim
from turbostudy.studies.journal import Journal
from turbostudy.studies.outcome import Record, Task


def recover(journal: Journal) -> list[Record]:
    """Take stored outcomes, and word of runs still under way, into this snapshot. Returns their records."""
    records: list[Record] = []
    for claim in Claim.all(journal.folder):
        live, stored = claim.is_live(), claim.stored()  # in this order, or a worker could finish in between
        key = claim.run, claim.point
        if stored is not None:
            new = [each for each in stored if journal.awaits(each["run"], each["point"], each.get("attempt", 1))]
            new = [{name: value for name, value in each.items() if name != "log"} for each in new]
        elif not journal.awaits(*key, claim.attempt) or journal.job(key):
            new = []
        elif live:
            new = [{"type": "begin", "runs": [claim.run]}]
        else:
            new = [LOST.record(Task(*key, {}, claim.attempt))]
        journal.rehearse(*new)
        records += new
    return records
