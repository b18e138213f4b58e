_target_: hydra_plugins.forestlab.PoolLauncher
