"""A callback that keeps each epoch's dev score in a file.

corefnet train +callbacks.scores._target_=own_callback.WriteScores +callbacks.scores.path=scores.txt
"""

import pytorch_lightning as pl


class WriteScores(pl.Callback):
    def __init__(self, path: str) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        score = float(trainer.callback_metrics["dev/conll_f1"])
        if trainer.is_global_zero:
            with open(self.path, "a", encoding="utf-8") as file:
                print(trainer.current_epoch, f"{score:.2f}", file=file)
