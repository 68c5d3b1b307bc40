defaults: [random_document, _self_]
strategy: smallest_spread
