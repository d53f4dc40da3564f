"""What the network is asked, and what it answers. Training and annotation share these tables."""

from rebotica.document import ROLES, STATUS_OF_QUALIFIER, Kind

# A status with its qualifier, where it has one.
OUTCOMES = ("present", "negated", "past", "other_person", *STATUS_OF_QUALIFIER)
STATUS_OF_OUTCOME = {outcome: STATUS_OF_QUALIFIER.get(outcome, outcome) for outcome in OUTCOMES}
# The last is that of a word of which nothing is known, in a sentence that does not tell.
ROLE_ANSWERS = (*ROLES, None)
RELATIONS = ("reason", "adverse_effect")
# A mention of an unknown kind, such as a device, is read as a procedure is: a date does not make it past.
KIND_NUMBERS: dict[Kind, int] = {"substance": 0, "finding": 1, "procedure": 2, "measurement": 3, "other": 2}
