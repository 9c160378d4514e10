"""The guard: the checks have passed, but did the change weaken them?"""
