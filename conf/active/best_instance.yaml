defaults: [random_document, _self_]
strategy: best_instance
