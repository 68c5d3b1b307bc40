# Arguments of Lightning's Trainer. Add any other with a plus: +trainer.accumulate_grad_batches=4
accelerator: auto
devices: 1
num_nodes: 1
strategy: auto
# bf16-mixed on a GPU that has it, and otherwise 32-true.
precision: auto
max_epochs: null
max_steps: -1
limit_train_batches: null
gradient_clip_val: 1.0
deterministic: false
enable_progress_bar: true
