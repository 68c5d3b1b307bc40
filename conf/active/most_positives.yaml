defaults: [random_document, _self_]
strategy: most_positives
