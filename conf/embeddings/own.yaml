# An embedder of your own. Add its arguments with a plus: +embeddings.width=32
kind: own
_target_: ???
