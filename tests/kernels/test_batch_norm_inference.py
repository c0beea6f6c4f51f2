"""The kernel that programs in the old IR reach for batch_norm in test mode."""

from paddle_npu_plugin.testing import Case, CaseTable, Rand
from tests.kernels.legacy import legacy_op

OUTPUTS = "Y MeanOut=Mean VarianceOut=Variance SavedMean SavedVariance"
RUN = legacy_op("batch_norm", "X Scale Bias Mean Variance", OUTPUTS, fetched=1, is_test=True)
CHANNELS = [Rand([3], 0.5, 2, "float32")] * 4


class TestBatchNormInference(CaseTable):
    cases = [Case("batch_norm_infer", RUN, [Rand([2, 3, 4, 5]), *CHANNELS], static=False)]
