"""Ecosystems: the only code that knows a language's tools.

`ecosystem.py` has the protocol, and each member of `ECOSYSTEMS` has a module. `detect`,
`definitions`, `protected` and `diagnosis` answer one question each by asking all the members.
"""

from collections.abc import Sequence

from midwatch.ecosystems import generic, go, jvm, make, node, python, rust
from midwatch.ecosystems.ecosystem import Ecosystem

# In the order of detection. Every member's file patterns apply to every repository.
ECOSYSTEMS: Sequence[Ecosystem] = (
    node.Node(),
    rust.Rust(),
    go.Go(),
    python.Python(),
    make.Make(),
)

# With those that detect no check, and the patterns of the languages that have no module.
ALL: Sequence[Ecosystem] = (*ECOSYSTEMS, jvm.Jvm(), generic.Generic())


# The names of the files, at any depth, that say what a project needs.
MANIFESTS = [name for each in ALL for name in f"{each.files.manifests} {each.files.mixed}".split()]
