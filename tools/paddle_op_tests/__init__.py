"""Runs the op tests of a Paddle checkout on npu, against the same cases on the CPU."""
