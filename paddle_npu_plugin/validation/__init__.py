"""Compare a whole model on npu and on the CPU."""
