"""Tools for the operator's own agent, over the Model Context Protocol."""
