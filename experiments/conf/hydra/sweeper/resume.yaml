_target_: hydra_plugins.forestlab.ResumeSweeper
params: {}
