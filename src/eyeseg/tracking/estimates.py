"""Running estimates of a constant, in constant memory."""

from dataclasses import dataclass, field

MAX_SAMPLES = 64
MAX_STRIDE = 32  # so that the samples span about two thousand values
MIN_SAMPLES = 5  # before a median is trusted over one frame


@dataclass
class RunningMean:
    """Of all values so far. Once there are `memory` of them, older ones fade."""

    memory: int
    value: float = 0.0
    count: int = 0

    def add(self, value: float) -> None:
        self.count += 1
        self.value += (value - self.value) / min(self.count, self.memory)


@dataclass
class RunningMedian:
    """Of evenly spaced samples. Wrong values do not move it while they are the minority, even if they come first."""

    value: float | None = None  # until there are enough samples
    count: int = 0
    stride: int = 1
    samples: list[float] = field(default_factory=list)

    def add(self, value: float) -> None:
        self.count += 1
        if self.count % self.stride:
            return
        if len(self.samples) == MAX_SAMPLES and self.stride < MAX_STRIDE:
            self.samples, self.stride = self.samples[1::2], 2 * self.stride
        self.samples = [*self.samples[1 - MAX_SAMPLES :], value]
        if self.count >= MIN_SAMPLES:
            self.value = sorted(self.samples)[len(self.samples) // 2]

    def scaled(self, factor: float) -> "RunningMedian":
        samples = [sample * factor for sample in self.samples]
        return RunningMedian(self.value and self.value * factor, self.count, self.stride, samples)
