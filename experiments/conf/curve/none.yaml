name: none
points: []
