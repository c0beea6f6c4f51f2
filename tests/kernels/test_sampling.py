import paddle
import paddle.nn.functional as F

from paddle_npu_plugin.testing import Case, CaseTable, DeviceTest, Rand

IMAGE, GRID = Rand([2, 3, 7, 6]), Rand([2, 4, 5, 2], -1.4, 1.4)
VOLUME, SPACE = Rand([2, 3, 4, 5, 3]), Rand([2, 2, 3, 4, 3], -1.4, 1.4)
FLOAT32 = {"dtypes": ["float32"], "static": False}


class TestSampling(CaseTable):
    cases = [
        Case("grid_sample", F.grid_sample, [IMAGE, GRID]),
        Case("grid_sample", F.grid_sample, [IMAGE, GRID, "nearest", "border"], **FLOAT32),
        Case(
            "grid_sample", F.grid_sample, [IMAGE, GRID, "bilinear", "reflection", False], **FLOAT32
        ),
        Case("grid_sample", F.grid_sample, [VOLUME, SPACE, "bilinear", "border", False], **FLOAT32),
        Case("affine_grid", F.affine_grid, [Rand([2, 2, 3]), [2, 3, 4, 5]]),
        Case("affine_grid", F.affine_grid, [Rand([2, 3, 4]), [2, 3, 4, 1, 5], False], **FLOAT32),
        Case("unfold", F.unfold, [IMAGE, [3, 2], [2, 1], [1, 2], [1, 2]]),
        Case("unfold", F.unfold, [IMAGE, 3, 2, [0, 1, 2, 0]], **FLOAT32),
        Case("fold", F.fold, [Rand([2, 18, 32]), [7, 6], [3, 2], [2, 1], [1, 2], [1, 2]]),
        Case("fold", F.fold, [Rand([2, 9, 9]), [7, 6], 3, 2, [0, 1, 1, 1]], **FLOAT32),
    ]


class TestDefinition(DeviceTest):
    def test_an_aligned_axis_of_one_point_is_at_the_centre(self):
        """The CPU gives NaN."""
        grid = F.affine_grid(paddle.eye(2, 3)[None], [1, 1, 1, 2], align_corners=True)
        self.assertEqual(grid.tolist(), [[[[-1, 0], [1, 0]]]])
