defaults: [random_document, _self_]
strategy: average_uncertainty
