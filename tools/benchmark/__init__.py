"""Times the emulator against the CPU back ends of Paddle and PyTorch."""
