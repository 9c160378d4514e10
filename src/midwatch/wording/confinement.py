"""What a job ran inside, in words."""

from midwatch.core.settings import Confinement, Confiner


def describe_confinement(confinement: Confinement) -> str:
    match confinement.by:
        case Confiner.NONE:
            return "no sandbox"
        case Confiner.WRAPPER:
            return "inside `wrapper`"
        case Confiner.AGENT:
            return "in its own sandbox"
    return f"in the sandbox at level {confinement.level} ({confinement.by})"
