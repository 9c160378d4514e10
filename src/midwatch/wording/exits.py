"""How a turn's process ended, in words."""

from midwatch.core.failures import Exit, ExitKind


def describe_exit(exit: Exit) -> str:
    if exit.kind is ExitKind.UNKNOWN:
        return "lost: its keeper died"
    words = [exit.kind.replace("_", " ") + (f" ({exit.stop})" if exit.stop else "")]
    if exit.code is not None:
        words.append(f"exit {exit.code}" if exit.code >= 0 else f"signal {-exit.code}")
    return ", ".join(words)
