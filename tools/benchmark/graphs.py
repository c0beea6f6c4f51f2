"""A function of tensors as a static program, for Paddle's executor and for Paddle Inference."""

import tempfile
from collections.abc import Callable, Sequence
from typing import Any

from tools.benchmark.workload import Framework, Run


def static_mode(paddle: Any) -> Any:
    return paddle.base.framework._dygraph_guard(None)


def build(paddle: Any, function: Callable[..., Any], inputs: Sequence[Any]) -> tuple[Any, Any, Any]:
    """The program, its inputs and its result."""
    program = paddle.static.Program()
    with paddle.static.program_guard(program, paddle.static.Program()):
        data = [paddle.static.data(f"x{i}", x.shape, x.dtype) for i, x in enumerate(inputs)]
        return program, data, function(*data)


def executor(framework: Framework, function: Callable[..., Any], *inputs: Any) -> Run:
    paddle = framework.api
    with static_mode(paddle):
        program, _, result = build(paddle, function, inputs)
        # A fetch would time copies to the host, so the result stays in the scope.
        with paddle.static.program_guard(program):
            paddle._C_ops.set_persistable_value(result, "result")
    engine, scope = paddle.static.Executor(), paddle.static.Scope()

    def run() -> object:
        feed = {f"x{i}": x.get_tensor() for i, x in enumerate(inputs)}
        with static_mode(paddle):
            return engine.run(program, feed, [], scope=scope)

    return run


def predictor(framework: Framework, function: Callable[..., Any], *inputs: Any) -> Run:
    paddle = framework.api
    with tempfile.TemporaryDirectory() as folder:
        with static_mode(paddle):
            program, data, result = build(paddle, function, inputs)
            paddle.static.save_inference_model(
                f"{folder}/op", data, [result], paddle.static.Executor(), program=program
            )
        config = paddle.inference.Config(folder, "op")
        config.disable_glog_info()
        if framework.backend == "npu":
            config.enable_custom_device("npu")
        else:
            config.enable_onednn()
            config.set_cpu_math_library_num_threads(framework.threads)
        run = paddle.inference.create_predictor(config).run
    return lambda: run(list(inputs))
