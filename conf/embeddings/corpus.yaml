# word2vec, trained by gensim on the training documents.
kind: corpus
dimensions: 50
epochs: 20
