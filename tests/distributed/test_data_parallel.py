from tests.distributed.ranks import RanksTest


class TestDataParallel(RanksTest):
    """DataParallel, SyncBatchNorm and the three stages of sharding."""

    def test_two_ranks(self):
        self.launch(2, "training.py", "data", PADDLE_NPU_EMULATOR_MODE="fast")

    def test_four_ranks(self):
        self.launch(4, "training.py", "data")
