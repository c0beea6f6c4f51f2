"""The suite is written for Paddle 3.3, but aarch64 has nothing newer than 3.2."""

import unittest
from collections.abc import Callable
from typing import Any

import paddle

BEFORE_3_3 = (int(paddle.version.major), int(paddle.version.minor)) < (3, 3)


def skip_before_3_3(reason: str) -> Callable[[Any], Any]:
    """Marks a test or class that an older Paddle cannot run, for a reason that lies in Paddle."""
    return unittest.skipIf(BEFORE_3_3, f"Paddle {paddle.__version__} {reason}")


def newer_op(name: str) -> Callable[..., Any]:
    """`_C_ops.name`, looked up when called, so that a table still loads where Paddle lacks it."""
    return lambda *args: getattr(paddle._C_ops, name)(*args)
