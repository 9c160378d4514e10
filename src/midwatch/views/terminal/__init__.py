"""How each thing looks in a terminal. A view turns an operation's answer into lines."""
