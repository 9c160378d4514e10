"""Reading a change for what no run of the checks can show. All that it finds is a flag."""
