# Any vector set of gensim's downloader.
kind: glove
name: glove-wiki-gigaword-50
limit: null
