"""Each module is a suite: a list of `WORKLOADS`."""
