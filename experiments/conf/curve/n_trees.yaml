# Scores by tree count, from one fit of the largest forest.
name: n_trees
points: [1, 2, 5, 10, 20, 50, 100]
