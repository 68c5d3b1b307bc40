defaults: [none, _self_]
strategy: uncertainty
