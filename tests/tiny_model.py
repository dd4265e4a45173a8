"""Small models of real architectures with random weights, made without a download."""

import string

import torch
import transformers

WORDS = ["revenue", "rose", "fell", "good", "bad", "ebitda", "the", "was", "sharply"]
_OWN_OPTIONS = {
    "longformer": {"attention_window": 4, "type_vocab_size": 1},
    "convbert": {"embedding_size": 32},
    "modernbert": {"local_attention": 8, "bos_token_id": 2, "cls_token_id": 2, "eos_token_id": 3, "sep_token_id": 3},
}


def save_tiny_model(
    folder, labels=("Neutral", "Positive", "Negative"), network=transformers.BertForSequenceClassification, layers=2
):
    letters = list(string.ascii_lowercase + string.digits + ".,")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *letters, *(f"##{letter}" for letter in letters)]
    config = network.config_class(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=34,
        initializer_range=0.2,
        pad_token_id=0,
        id2label=dict(enumerate(labels)),
        **_OWN_OPTIONS.get(network.config_class.model_type, {}),
    )
    torch.manual_seed(0)
    made = network(config)
    for name, weight in made.named_parameters():  # biases begin as zeros, which would hide a lost one
        if name.endswith("bias"):
            torch.nn.init.normal_(weight, std=0.1)
    made.save_pretrained(folder)
    transformers.BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    return str(folder)
