"""Whether a commit may reach a goal's branch. Every way onto the branch passes these, in order.

`gate.py` has the protocol, and `judging.py` turns the gates' findings into a verdict.
"""

from midwatch.gates.checks import Checks
from midwatch.gates.conflicts import Conflicts
from midwatch.gates.credentials import Credentials
from midwatch.gates.gate import Gate
from midwatch.gates.guard.gate import Guard
from midwatch.gates.measuring.gate import Measures
from midwatch.gates.reading.gate import Reading
from midwatch.gates.review import Review
from midwatch.gates.scope import Scope
from midwatch.gates.size import Size

GATES: list[Gate] = [
    Conflicts(),
    Checks(),
    Scope(),
    Size(),
    Credentials(),
    Guard(),
    Reading(),
    Measures(),
    Review(),
]
