# GloVe or word2vec, text or binary, plain or gzipped.
kind: file
path: ???
limit: null
