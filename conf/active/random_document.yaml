# One document can hold more pairs than a whole budget, so the document strategies count rounds.
defaults: [none, _self_]
strategy: random_document
budget: null
rounds: 10
