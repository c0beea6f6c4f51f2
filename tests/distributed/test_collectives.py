import os
import textwrap
from concurrent.futures import ThreadPoolExecutor

from tests.distributed.ranks import HERE, RanksTest, free_port
from tests.processes import python, run


class TestCollectives(RanksTest):
    def test_launch_four_ranks(self):
        self.launch(4, "collectives.py")

    def test_the_kernels_of_static_graphs(self):
        self.launch(2, "kernels.py")

    def test_spawn_two_ranks_and_run_check(self):
        script = self.folder / "spawn.py"
        script.write_text(
            textwrap.dedent(f"""
            import sys, paddle
            sys.path.insert(0, {str(HERE)!r})
            import collectives
            if __name__ == "__main__":
                paddle.distributed.spawn(collectives.main, nprocs=2, backend="xccl")
                paddle.utils.run_check()
            """)
        )
        finished = run(script, **self.variables(2, PADDLE_NPU_EMULATOR_MODE="fast"))
        self.assertEqual(finished.returncode, 0, finished.stderr[-3000:])
        self.assertIn("works well on 2 npus", finished.stdout)

    def test_the_others_raise_when_a_rank_dies(self):
        code = """
            import os, paddle, paddle.distributed as dist
            dist.init_parallel_env()
            x = paddle.ones([4])
            dist.all_reduce(x)
            print(x.tolist(), flush=True)
            if dist.get_rank() == 1:
                os._exit(0)
            try:
                dist.all_reduce(x)
                x.tolist()
            except RuntimeError as error:
                print("Hccl" in str(error))
        """
        endpoints = [f"127.0.0.1:{free_port()}" for _ in range(2)]
        shared_memory = set(os.listdir("/dev/shm"))

        def start(rank):
            variables = self.variables(
                2, PADDLE_TRAINER_ID=rank, PADDLE_TRAINERS_NUM=2, FLAGS_selected_npus=rank,
                PADDLE_TRAINER_ENDPOINTS=",".join(endpoints),
                PADDLE_CURRENT_ENDPOINT=endpoints[rank],
                PADDLE_DISTRI_BACKEND="xccl", HCCL_EXEC_TIMEOUT=30,
            )  # fmt: skip
            return python(code, **variables).stdout.splitlines()

        with ThreadPoolExecutor(2) as pool:
            survivor, dead = pool.map(start, range(2))
        self.assertEqual(
            (survivor[-2:], dead[-1]), (["[2.0, 2.0, 2.0, 2.0]", "True"], survivor[-2])
        )
        left = {name for name in os.listdir("/dev/shm") if "hccl" in name.lower()}
        self.assertLessEqual(left, shared_memory)
