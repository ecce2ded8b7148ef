"""The experiment harness.

`normlab run` goes through discovery -> parameters -> runner -> pictures -> result -> storage.
"""
