# Random search inside each training set, judged on the out-of-bag rows.
name: oob
budget: 8  # settings tried, the same for every variant
metric: null  # accuracy or rmse by default
space: {}  # parameter: [values]
