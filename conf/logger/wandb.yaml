name: wandb
project: corefnet
entity: null
group: null
run_name: null
offline: false
# Texts may be confidential, so each of these must be asked for.
log_text: false
log_console: false
log_system: false
report_errors: false
log_model: false
