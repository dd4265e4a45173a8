"""A small BERT classifier with random weights, made without a download."""

import string

import torch
import transformers

WORDS = ["revenue", "rose", "fell", "good", "bad", "ebitda", "the", "was", "sharply"]


def save_tiny_model(
    folder, labels=("Neutral", "Positive", "Negative"), network=transformers.BertForSequenceClassification
):
    letters = list(string.ascii_lowercase + string.digits + ".,")
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *WORDS,
        *letters,
        *(f"##{letter}" for letter in letters),
    ]
    config = network.config_class(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=34,
        initializer_range=0.4,
        pad_token_id=0,
        id2label=dict(enumerate(labels)),
    )
    torch.manual_seed(0)
    network(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    return str(folder)
