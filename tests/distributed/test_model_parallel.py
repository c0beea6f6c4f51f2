from tests.distributed.ranks import RanksTest


class TestModelParallel(RanksTest):
    def test_tensor_parallel(self):
        for size in (2, 4):
            self.launch(size, "training.py", "tensor")

    def test_pipeline(self):
        for size in (2, 4):
            self.launch(size, "training.py", "pipeline")
