"""Values as the reader might give them, for testing what is done with them afterwards."""

from inkdigit import Box, Value
from inkdigit.reading.confidence import HARD_TO_READ, OK_CONFIDENCE

BOX = Box(0, 0, 10, 10)


def value(text, confidence=0.999, alternatives=None, reviewed=None):
    reason = None if confidence >= OK_CONFIDENCE else HARD_TO_READ
    status = "unsure" if reason else "ok" if text else "empty"
    return Value(text, status, confidence, reason, BOX, reviewed=reviewed, alternatives=alternatives or {})
