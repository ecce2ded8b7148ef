# /// script
# requires-python = ">=3.15"
# dependencies = ["numpy>=2.6", "torch", "transformers>=5"]
# ///
"""Save a language model's word vectors and attention scores, for the experiment `embeddings`.

    uv run scripts/extract_embeddings.py distilbert/distilgpt2 mine.npz
    normlab run embeddings --set extracts=mine.npz --out mine

It takes a model that is an encoder or a decoder, as BERT and GPT-2 are. The file is described in
normlab/datasets/embeddings.py. The bundled files were made with these arguments:

    openai-community/gpt2 gpt2.npz --name GPT-2 --layers 0 4 8 12
    sentence-transformers/all-MiniLM-L6-v2 minilm.npz --name MiniLM --layers 6 --alone
    intfloat/e5-small-v2 e5.npz --name E5 --layers 12 --alone --lead-in query:
"""

import argparse
import os
import re
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
lazy import torch
lazy from transformers import AutoModel, AutoTokenizer

# Model-labelled, and chosen before any vector was seen.
KINDS = {
    "animal": "dog cat horse cow pig sheep lion tiger rabbit monkey",
    "food": "bread cheese rice soup butter pizza pasta cake salad sausage",
    "colour": "red blue green yellow purple pink brown black white grey",
    "body part": "arm leg knee elbow shoulder finger nose ear neck ankle",
    "clothing": "shirt coat hat dress skirt jacket sweater scarf glove shoe",
    "vehicle": "car bus truck train bicycle boat ship airplane taxi tractor",
    "job": "doctor teacher lawyer nurse farmer engineer pilot chef soldier dentist",
    "relative": "mother father sister brother uncle aunt cousin daughter son nephew",
    "feeling": "anger joy fear sadness love shame pride envy hope grief",
    "weather": "rain snow wind fog storm thunder hail frost sunshine cloud",
    "furniture": "chair table sofa bed desk shelf bench stool couch cabinet",
    "number": "two three four five six seven eight nine ten eleven",
}
WORDS = {word: kind for kind, words in KINDS.items() for word in words.split()}
LEAD_IN = "She wrote down the word"  # a text's first token is treated unlike all the others
HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")

# These share no lead-in, and no full stop. Attention uses their first KEY_COUNT tokens.
KEY_COUNT = 16
SENTENCES = [
    "The ferry left the harbour an hour late, and nobody on board seemed to mind very much",
    "When the bread has doubled in size, knock the air out of it and shape it into a loaf",
    "My brother said that he would call on Sunday, but by Monday night I had still not heard",
    "Prices rose faster than wages for a third year, and the bank raised its rate again in May",
    "If you divide every number in a column by two, the mean of that column is halved as well",
    "The team scored twice in the last ten minutes, and the crowd stayed long after the game ended",
    "Why do some birds fly south for the winter, while others stay in the same wood all year",
    "She opened the old box, took out a bundle of letters, and began to read the first one aloud",
]


def compute_hidden_states(model: Any, tokens: Any) -> np.ndarray:
    """Return the hidden states of one text, of shape (n_layers, n_tokens, n_features)."""
    return np.stack(
        [layer[0] for layer in model(**tokens, output_hidden_states=True).hidden_states]
    )


def embed_texts(model: Any, tokenizer: Any, texts: list[str], alone: bool) -> np.ndarray:
    """Average over the tokens of each text's last word, or over all tokens if `alone`.

    The result has shape (n_layers, n_texts, n_features).
    """
    vectors = []
    for text in texts:
        tokens = tokenizer(text, return_tensors="pt", return_offsets_mapping=True)
        in_last_word = tokens.pop("offset_mapping")[0, :, 1].numpy() > text.rfind(" ") + 1
        vectors.append(compute_hidden_states(model, tokens)[:, alone | in_last_word].mean(axis=1))
    return np.stack(vectors, axis=1)


def compute_attention_scores(model: Any, tokenizer: Any) -> tuple[np.ndarray, int]:
    """Return the last token's unscaled scores, of shape (n_sentences, n_heads, n_keys), and d.

    They are recovered from the attention weights, so they include any positional bias.
    """
    config = model.config
    weights = []
    for sentence in SENTENCES:
        tokens = tokenizer(sentence, return_tensors="pt", truncation=True, max_length=KEY_COUNT)
        layers = getattr(model(**tokens, output_attentions=True), "attentions", None)
        if not layers:
            raise ValueError("it has no attention weights. Choose a transformer")
        weights.append(np.concatenate([layer[0, :, -1] for layer in layers]))
    d = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    scores = np.log(np.maximum(weights, np.finfo(np.float32).tiny)) * np.sqrt(d)
    # Softmax is shift-invariant. With the maximum at 0, the largest scores keep most precision.
    return scores - scores.max(axis=-1, keepdims=True), d


def extract_arrays(
    source: str, layers: list[int] | None, alone: bool, lead_in: str
) -> dict[str, Any]:
    """Return the arrays of an extract. `source` is a model's name or directory."""
    model = AutoModel.from_pretrained(
        source, dtype=torch.float32, attn_implementation="eager", trust_remote_code=False
    ).eval()
    tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # the files are missing
        raise ValueError("it has no tokenizer. Save the tokenizer into the same directory")
    if model.config.is_encoder_decoder:
        raise ValueError("it has both an encoder and a decoder. Choose a model with just one")
    last = model.config.num_hidden_layers
    layers = sorted(set(layers or [0, last // 2, last]))
    if not 0 <= layers[0] <= layers[-1] <= last:
        raise ValueError(f"its layers are 0 to {last}")
    with torch.no_grad():
        texts = [f"{lead_in} {word}".strip() for word in WORDS]
        vectors = embed_texts(model, tokenizer, texts, alone)[layers]
        unrelated = embed_texts(model, tokenizer, SENTENCES, alone)[layers]
        scores, head_size = compute_attention_scores(model, tokenizer)
    return {
        "words": list(WORDS),
        "kinds": list(WORDS.values()),
        "layers": layers,
        "vectors": downcast(vectors),
        "unrelated": downcast(unrelated),
        "scores": downcast(scores),
        "head_size": head_size,
    }


def downcast(values: np.ndarray) -> np.ndarray:
    """Convert to float16 if the values are in its range."""
    return values.astype(np.float16) if abs(values).max() <= np.finfo(np.float16).max else values


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("model", help="a model's name on the Hugging Face hub, or its directory")
    add("out", type=Path, help="the .npz file to write")
    add("--name", help="what figures call the model")
    add("--layers", type=int, nargs="+", help="0 is the input (default: input, middle and last)")
    add("--alone", action="store_true", help="each word is a whole text, as for a sentence model")
    add("--lead-in", help=f"goes before each word (default: '{LEAD_IN}', or nothing with --alone)")
    add("--force", action="store_true", help="replace the file if it exists")
    arguments = parser.parse_args()

    def exit_with_error(message: str) -> None:
        parser.exit(2, message + "\n")

    if os.path.lexists(arguments.out) and not (arguments.force and arguments.out.is_file()):
        exit_with_error(
            f"{arguments.out} exists. Choose another name, or replace a file with --force."
        )
    if not arguments.out.parent.is_dir():
        exit_with_error(f"There is no directory {arguments.out.parent}. Make it first.")
    if not (Path(arguments.model).is_dir() or HUB_NAME.fullmatch(arguments.model)):
        exit_with_error(
            f"There is no directory {arguments.model}. Pass a directory, or a name on the hub."
        )
    default_lead_in = "" if arguments.alone else LEAD_IN
    lead_in = default_lead_in if arguments.lead_in is None else arguments.lead_in
    try:
        arrays = extract_arrays(arguments.model, arguments.layers, arguments.alone, lead_in)
    except ImportError as error:
        exit_with_error(f"{error}. Start this script with `uv run`, which installs what it needs.")
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        exit_with_error(f"Cannot use {arguments.model} as a model's name or directory: {reason}")
    buffer = BytesIO()
    np.savez_compressed(
        buffer, name=arguments.name or Path(arguments.model).resolve().name, **arrays
    )
    try:
        with arguments.out.open("wb" if arguments.force else "xb") as file:
            file.write(buffer.getvalue())
    except OSError as error:
        exit_with_error(f"Cannot write {arguments.out}: {error.strerror}. Choose another name.")
    print(
        f"Wrote {arguments.out}. "
        f"Try: normlab run embeddings --set extracts={arguments.out} --out mine"
    )


if __name__ == "__main__":
    main()
