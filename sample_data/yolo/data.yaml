names: [house, tree, car, sun]
