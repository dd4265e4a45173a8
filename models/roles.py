"""The uses of a model, each as the `Model` that a name and its own files come to."""

from dataclasses import asdict, replace
from typing import Any

from finlake.errors import UsageError
from finlake.models.model import CLASSES, Model, MultiLabelModel, Pooling
from finlake.models.source import Source, locate
from finlake.store.paths import AnyPath

_SHORT_NAMES = {"pos": "positive", "neg": "negative", "neu": "neutral"}
_BERT_WINDOW = 512
_LONGEST_WINDOW = 8192
_SENTENCE_POOLINGS: dict[str, Pooling] = {"mean": "mean", "mean_tokens": "mean", "cls": "first", "cls_token": "first"}


def tuned_encoder(base: Model, folder: AnyPath) -> Model:
    return replace(base, name=str(folder), revision=folder.name)


def classifier(name: str, revision: str = "main", precision: str = "float32", labels: tuple[str, ...] = ()) -> Model:
    advice = (
        "Give a saved copy with --set sentiment.model=FOLDER, try the small model with --profile demo, or go without "
        "one, by --set non_gaap.scorers=lexicons and naming the tables to build, such as non_gaap_tests"
    )
    source = locate(name, revision, advice)
    config = source.read("config.json")
    if (kind := config.get("problem_type")) in ("multi_label_classification", "regression"):
        raise UsageError(f"the model {name} is for {kind.replace('_', ' ')}; sentiment needs one class a sentence")
    return replace(_model(source, precision, "classes"), labels=_labels(name, config, labels))


def labeller(name: str, revision: str, precision: str, setting: str) -> Model:
    """Any classifier of sentences, with its own labels. Its probabilities are those of transformers' pipeline."""
    source = locate(name, revision, _advice(setting))
    config = source.read("config.json")
    labels, kinds = _stated_labels(config), config.get("architectures") or []
    if kinds and not any(each.endswith("ForSequenceClassification") for each in kinds):
        raise UsageError(
            f"the model {name} is a {kinds[0]}, which does not classify sentences. Set {setting} to a model for text "
            "classification, such as ProsusAI/finbert"
        )
    if config.get("problem_type") == "regression":
        raise UsageError(f"the model {name} is for regression; {setting} needs one that gives probabilities of labels")
    model = replace(_model(source, precision, "classes"), labels=labels)
    is_multi_label = config.get("problem_type") == "multi_label_classification" or len(labels) == 1
    return MultiLabelModel(**asdict(model)) if is_multi_label else model


def sentence_encoder(
    name: str, revision: str = "main", precision: str = "float32", setting: str = "sentence_vectors.model"
) -> Model:
    """As sentence-transformers would apply it: with the model's own pooling, or else the mean."""
    source = locate(name, revision, _advice(setting))
    model = _model(source, precision, "mean")
    modules = {each["type"].rsplit(".", 1)[-1]: each["path"] for each in source.read("modules.json")}
    if not modules:
        return model
    stated, options = source.read(f"{modules.get('Pooling')}/config.json"), source.read("sentence_bert_config.json")
    modes = [key.removeprefix("pooling_mode_") for key, on in stated.items() if on is True and "pooling_mode_" in key]
    mode = str(stated.get("pooling_mode") or "+".join(modes))
    unknown = [
        *(f"a {kind} module" for kind in sorted(modules.keys() - {"Transformer", "Pooling", "Normalize"})),
        *[f"{mode or 'unstated'} pooling"] * (mode not in _SENTENCE_POOLINGS),
        *["a prompt"] * bool(source.read("config_sentence_transformers.json").get("default_prompt_name")),
        *["lower-casing before its tokenizer"]
        * bool(options.get("do_lower_case") and not source.read("tokenizer_config.json").get("do_lower_case")),
    ]
    if unknown:
        raise UsageError(f"the model {name} uses {unknown[0]}, which finlake does not apply; choose another")
    window = min(model.window, options.get("max_seq_length") or model.window)
    return replace(model, pooling=_SENTENCE_POOLINGS[mode], window=window, is_normalized="Normalize" in modules)


def word_encoder(
    name: str, revision: str = "main", precision: str = "float32", setting: str = "word_vectors.model"
) -> Model:
    """Windows overlap, so that a word near the end of one has context on both sides in the next."""
    model = _model(locate(name, revision, _advice(setting)), precision, "words")
    return replace(model, overlap=model.window // 4)


def sifi_encoder(
    name: str, revision: str = "main", precision: str = "float32", setting: str = "document_vectors.sifi.model"
) -> Model:
    model = _model(locate(name, revision, _advice(setting)), precision, "mean")
    return replace(model, window=min(model.window, _BERT_WINDOW), overlap=0)


def long_encoder(
    name: str, revision: str = "main", precision: str = "float32", window: int = 4096, overlap: int = 500
) -> Model:
    advice = f"{_advice('document_vectors.long.model')}, such as answerdotai/ModernBERT-base"
    model = _model(locate(name, revision, advice), precision, "first")
    if window > model.window:
        raise UsageError(f"the model {name} takes {model.window} tokens at most; lower document_vectors.long.window")
    if 2 * overlap > window:
        raise UsageError(f"document_vectors.long.overlap is {overlap}, which is over half of the window of {window}")
    return replace(model, window=window, overlap=overlap)


def numeral_encoder(name: str, revision: str = "main", precision: str = "float32") -> Model:
    model = _model(locate(name, revision, _advice("numerals.model")), precision, "numeral")
    return replace(model, window=min(model.window, _BERT_WINDOW))


def _advice(setting: str) -> str:
    return f"Set {setting} to the folder of a saved copy, or to another model"


def _model(source: Source, precision: str, pooling: Pooling) -> Model:
    config = source.read("config.json")
    if config.get("is_encoder_decoder") and pooling != "classes":
        raise UsageError(f"the model {source.name} has a decoder, and vectors need an encoder such as BERT")
    positions = config.get("max_position_embeddings") or config.get("n_positions") or _BERT_WINDOW
    # RoBERTa and its kin count positions from 2, and so have 514 of them for 512 tokens.
    if positions % 64 == 2 or config.get("model_type") in ("roberta", "xlm-roberta", "longformer"):
        positions -= 2
    stated = source.read("tokenizer_config.json").get("model_max_length") or positions
    return Model(source.name, source.revision, precision, pooling, int(min(positions, stated, _LONGEST_WINDOW)))


def _stated_labels(config: dict[str, Any]) -> tuple[str, ...]:
    by_index = config.get("id2label") or {str(n): f"LABEL_{n}" for n in range(config.get("num_labels", 2))}
    return tuple(str(by_index[key]).lower() for key in sorted(by_index, key=int))


def _labels(name: str, config: dict[str, Any], given: tuple[str, ...]) -> tuple[str, ...]:
    """ProsusAI's FinBERT has positive, negative, neutral; Yang's has Neutral, Positive, Negative."""
    stated = tuple(_SHORT_NAMES.get(label, label) for label in _stated_labels(config))
    is_named = {"positive", "negative"} <= set(stated) <= set(CLASSES)
    if not given and not is_named:
        raise UsageError(
            f"the model {name} calls its outputs {', '.join(stated)}, which does not say which is positive. "
            "Name them in that order, as in --set sentiment.labels=negative,neutral,positive"
        )
    if given and (len(given) != len(stated) or not {"positive", "negative"} <= set(given) <= set(CLASSES)):
        raise UsageError(
            f"sentiment.labels must name the {len(stated)} outputs of {name}, each as positive, negative or "
            "neutral, with the first two among them"
        )
    if given and is_named and given != stated:
        raise UsageError(f"sentiment.labels contradicts {name}, whose outputs are {', '.join(stated)}; unset it")
    return given or stated
