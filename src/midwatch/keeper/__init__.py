"""The keeper: a small detached process that owns a job, and is why a crash costs nothing.

It holds the job's pipes, its deadline and every process that descends from it, and writes what it
sees to a journal. A controller only reads that journal, so it can die and return at any time.

A keeper holds a lock on its job for as long as it lives. When it dies too, a watchdog ends the
job's processes. The executor starts another keeper, which looks in the journal. If the agent was
never launched, it does the job. If it was, it captures the worktree and reports the turn lost.
"""
