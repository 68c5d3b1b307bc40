# A static table distilled from an encoder's input table. The saved model needs no encoder.
kind: subwords
name: FacebookAI/roberta-base
dimensions: 256
