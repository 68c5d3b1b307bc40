"""Runs in fastcoref's own environment: times FCoref on each text that arrives as a line of JSON."""

import json
import sys
import tempfile
import time

import spacy
from fastcoref import FCoref
from transformers import AutoConfig, AutoModel, AutoTokenizer

# The defaults of fastcoref's own trainer.
HEAD = {"max_span_length": 30, "top_lambda": 0.25, "ffnn_size": 1024, "dropout_prob": 0.3, "max_segment_len": 512}

if __name__ == "__main__":
    encoder, device = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        config = AutoConfig.from_pretrained(encoder)
        config.coref_head = HEAD | {"max_doc_len": None}
        AutoModel.from_pretrained(encoder, config=config).save_pretrained(folder)
        AutoTokenizer.from_pretrained(encoder, add_prefix_space=True).save_pretrained(folder)
        model = FCoref(folder, device=device, nlp=spacy.blank("en"), enable_progress_bar=False)
        for line in sys.stdin:
            begun = time.perf_counter()
            model.predict(texts=[json.loads(line)])
            print(time.perf_counter() - begun, flush=True)
