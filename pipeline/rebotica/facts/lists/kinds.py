"""Sets of the kinds of direction about a mention, which the stage and the record share."""

# They outweigh the model's status, but never one that a person gave.
OUTWEIGH_STATUS = frozenset(["kept", "ended", "affirmed", "missed", "taken_again", "unsure"])
FEWER_INTAKES = frozenset(["intake_dropped", "intake_alone"])
STEPS = frozenset(["raised_by", "lowered_by"])
REDOSINGS = FEWER_INTAKES | STEPS | {"redosed", "halved", "doubled", "intake_added", "one_intake", "unread_dose"}
