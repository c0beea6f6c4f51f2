"""The folder in which Paddle looks for plugins, under the official plugin's package name."""

from paddle_custom_device import npu

__all__ = ["npu"]
