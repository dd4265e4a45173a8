"""What a model is: all that decides the vector that a text gets."""

from dataclasses import dataclass
from typing import Literal

CLASSES = ("positive", "negative", "neutral")

Pooling = Literal["classes", "mean", "first", "words", "numeral"]
"""`classes`: a classifier's probabilities. `mean`: the last layer's mean over all tokens. `first`: its first token.
`words`: for a span of characters, the mean over its word pieces of the top four layers joined.
`numeral`: for a text with one numeral masked, what `NumeralEncoder` gives."""

WORD_LAYERS = 4


@dataclass(frozen=True)
class Model:
    STORED_NAME = "Model"

    name: str
    """A hub name, or the absolute path of a folder."""
    revision: str
    """The hub's commit, or a hash of the folder's files."""
    precision: str
    pooling: Pooling
    window: int
    """The most tokens in one forward pass of a text, special ones included."""
    overlap: int | None = None
    """Tokens that a window shares with the next. With None, a long text is cut into windows of equal length."""
    labels: tuple[str, ...] = ()
    """What each output of a classifier means, in the model's order. For sentiment, each is one of `CLASSES`."""
    is_normalized: bool = False
    """Vectors are scaled to length 1."""


@dataclass(frozen=True)
class MultiLabelModel(Model):
    """A classifier of whose labels any number may hold, so that each has a probability of its own."""

    STORED_NAME = "MultiLabelModel"
