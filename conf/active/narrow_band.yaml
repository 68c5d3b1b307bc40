defaults: [random_document, _self_]
strategy: narrow_band
