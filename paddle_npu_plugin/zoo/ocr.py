"""An OCR pair: a U-Net that finds text, and a CRNN that reads it."""

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

SYMBOLS = 37  # The blank, letters and digits.
WORD_LENGTH = 5


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Layer:
    return nn.Sequential(
        nn.Conv2D(inputs, outputs, 3, stride, padding=1, bias_attr=False),
        nn.BatchNorm2D(outputs),
        nn.ReLU(),
    )


class Detector(nn.Layer):
    """The probability that each pixel is text."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.to_half = convolution(3, width, stride=2)
        self.to_quarter = convolution(width, 2 * width, stride=2)
        self.to_eighth = convolution(2 * width, 4 * width, stride=2)
        self.merge_quarter = convolution(6 * width, 2 * width)
        self.merge_half = convolution(3 * width, width)
        self.head = nn.Conv2DTranspose(width, 1, 2, stride=2)

    def forward(self, image: Tensor) -> Tensor:
        half = self.to_half(image)
        quarter = self.to_quarter(half)
        x = F.interpolate(self.to_eighth(quarter), scale_factor=2, mode="nearest")
        x = self.merge_quarter(paddle.concat([x.astype(quarter.dtype), quarter], axis=1))
        x = F.interpolate(x, scale_factor=2, mode="bilinear")
        x = self.merge_half(paddle.concat([x.astype(half.dtype), half], axis=1))
        return F.sigmoid(self.head(x))


def detection_loss(probability: Tensor) -> Tensor:
    probability = probability.astype("float32")
    return F.binary_cross_entropy(probability, paddle.triu(paddle.ones_like(probability)))


class Recognizer(nn.Layer):
    """Scores for each symbol at each column of an image 32 pixels high."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.features = nn.Sequential(
            convolution(1, width),
            nn.MaxPool2D(2),
            convolution(width, width),
            nn.MaxPool2D(2),
            convolution(width, width),
            nn.AvgPool2D((8, 1)),
        )
        self.recurrent = nn.LSTM(width, width, direction="bidirect")
        self.head = nn.Linear(2 * width, SYMBOLS)

    def forward(self, image: Tensor) -> Tensor:
        columns = self.features(image).squeeze(2).transpose([0, 2, 1])
        return self.head(self.recurrent(columns)[0])


def recognition_loss(scores: Tensor) -> Tensor:
    batch, columns, _ = scores.shape
    words = paddle.arange(batch * WORD_LENGTH, dtype="int32") % (SYMBOLS - 1) + 1
    return F.ctc_loss(
        scores.astype("float32").transpose([1, 0, 2]),
        words.reshape([batch, WORD_LENGTH]),
        paddle.full([batch], columns, "int64"),
        paddle.full([batch], WORD_LENGTH, "int64"),
    )
