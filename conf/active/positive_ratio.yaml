defaults: [random_document, _self_]
strategy: positive_ratio
