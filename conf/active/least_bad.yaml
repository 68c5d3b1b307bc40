defaults: [random_document, _self_]
strategy: least_bad
